//! The manual and `--help` are true: their commands run, their configuration loads, and their links
//! lead somewhere. See docs/testing.md.

mod commands;
mod links;
mod pages;
mod sample;
mod snippets;

/// Fails with all the faults at once, so that one pass mends a page.
#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
