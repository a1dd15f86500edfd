//! The bound of each entry function: safe first, then useful.

use testkit::Status;

use crate::{
    analysis::{Analysis, Entry, all_entries, attempts},
    assert_none,
};

#[test]
fn every_image_is_analyzed() {
    let failures = attempts()
        .iter()
        .filter_map(|attempt| attempt.as_ref().err());
    assert_none(failures.map(|error| format!("{error:#}")));
}

#[test]
fn no_bound_is_below_the_measured_use() {
    assert_none(all_entries().filter_map(|entry| entry.underestimate()));
}

fn assert_statuses(chosen: impl Fn(&Entry) -> bool) {
    let wrong = all_entries()
        .filter(chosen)
        .filter(|entry| !entry.expected.status.admits(&entry.root.stack.status));
    assert_none(wrong.map(|entry| {
        let gap = entry
            .root
            .gaps
            .first()
            .map(ToString::to_string)
            .unwrap_or_default();
        entry.fault(&format!("should be {:?} {gap:.300}", entry.expected.status))
    }));
}

#[test]
fn use_that_grows_with_the_input_is_unbounded() {
    assert_statuses(|entry| entry.expected.status == Status::Unbounded);
}

#[test]
fn direct_calls_are_bounded() {
    assert_statuses(|entry| entry.expected.status != Status::Unbounded && !entry.expected.indirect);
}

#[test]
fn indirect_calls_and_library_recursion_get_a_number() {
    assert_statuses(
        |Entry {
             expected, image, ..
         }| {
            expected.status != Status::Unbounded && expected.indirect && image.has_dwarf()
        },
    );
}

#[test]
fn what_is_not_proved_says_why() {
    let unproved = all_entries().filter(|entry| entry.root.stack.status != "bounded");
    let silent = unproved.filter(|entry| entry.root.gaps.is_empty());
    assert_none(silent.map(|entry| entry.fault("lists no gap")));
}

#[test]
fn assembly_is_bounded_to_the_byte() {
    let exact = all_entries().filter(|entry| entry.expected.exact);
    let wrong = exact.filter(|entry| entry.root.stack.bytes != entry.used);
    assert_none(wrong.map(|entry| entry.fault("should be exact")));
}

#[test]
fn the_drop_verdicts_are_right() {
    assert_none(all_entries().filter_map(|entry| {
        let expected = entry.expected.deepest_in_drop?;
        let verdict = entry.root.deepest_in_drop;
        // Only DWARF shows an inlined drop.
        let excused = expected && !entry.image.has_dwarf();
        (verdict != Some(expected) && !excused)
            .then(|| entry.fault(&format!("has deepest_in_drop {verdict:?}")))
    }));
}

#[test]
fn no_entry_pays_for_code_that_it_never_runs() {
    assert_none(all_entries().filter_map(|entry| {
        let deeper = entry.expected.below.as_ref()?;
        let charged = entry.root.stack.bound()? >= entry.image.measure()[deeper];
        (charged && entry.image.has_dwarf())
            .then(|| entry.fault(&format!("is charged as much as {deeper} uses")))
    }));
}

#[test]
fn two_traits_with_one_signature_in_one_slot_keep_separate_bounds() {
    let analysis = Analysis::of(testkit::image("rust-dispatch-v7emf-o3-lto")).unwrap();
    let bound = |name: &str| {
        let entry = analysis.entries().find(|entry| entry.root.name == name);
        entry
            .and_then(|entry| entry.root.stack.bound())
            .expect(name)
    };
    // `Gauge` has frames of 16 and 64 bytes, and `Cipher` of 900 and 2000.
    assert!((64..900).contains(&bound("light_trait")));
    assert!(bound("heavy_trait") >= 2000);
}

fn assert_median_ratio(most: f64, chosen: impl Fn(&Entry) -> bool) {
    let mut ratios: Vec<_> = all_entries()
        .filter(chosen)
        .filter_map(|entry| Some(entry.root.stack.bound()? as f64 / entry.used as f64))
        .collect();
    ratios.sort_by(f64::total_cmp);
    let median = ratios.get(ratios.len() / 2).expect("nothing has a bound");
    println!(
        "median of bound / measured: {median:.3}, over {} entries",
        ratios.len()
    );
    assert!(*median <= most);
}

#[test]
fn direct_calls_are_typically_within_5_percent() {
    assert_median_ratio(1.05, |entry| !entry.expected.indirect);
}

#[test]
fn optimised_indirect_calls_are_typically_within_25_percent() {
    assert_median_ratio(1.25, |entry| {
        entry.expected.indirect && entry.image.is_optimised()
    });
}
