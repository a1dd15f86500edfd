//! Any bytes as the baseline of `check`, and as a saved report for `diff`.

#![no_main]

use hopter_stack_fuzz::{PLAIN_IMAGE, run_everything, scratch_file};
use hopter_stack_linter::{Baseline, Config};
use hopter_stack_reports::diff::{self, Diff, Snapshot};
use hopter_stack_reports::terminal;

const OTHER: &[u8] = br#"{
    "schema": 1, "flash": {"used": 9}, "ram": {"used": 0}, "by_symbol": {"main": 9},
    "roots": [{"name": "main", "stack": {"status": "bounded", "total": 8}}],
    "system": {"status": "bounded", "bytes": 8}}"#;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Ok(baseline) = Baseline::load(&scratch_file(text)) {
        baseline.excuse(&mut run_everything(&PLAIN_IMAGE, &Config::default()).unwrap());
    }
    if let Ok(saved) = Snapshot::parse(text) {
        let other = Snapshot::parse(OTHER).unwrap();
        for change in [Diff::new(&saved, &other), Diff::new(&other, &saved)] {
            terminal::diff(&change, 15);
            diff::json(&change);
            diff::markdown(&change, 15);
        }
    }
});
