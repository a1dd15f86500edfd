//! Holds the tool's reports against the firmware in `testdata/`. See docs/testing.md.

mod analysis;
mod bounds;
mod frames;
mod generated;
mod measure;
mod tasks;

/// Fails with all the faults at once, as the pattern among them says more than the first does.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n")
    );
}
