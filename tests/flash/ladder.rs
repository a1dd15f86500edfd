//! The cost of instrumentation that is read from one image, against real builds without it.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::repository;
use crate::{assert_contains, bytes, run};

/// The rungs, which must all have been built.
fn climb(project: &Path, flags: &str) -> Vec<Value> {
    let line = format!("flash --ladder --release --format json {flags}");
    let line = line.split_whitespace();
    let report: Value = serde_json::from_str(&run(project, 0, line).0).unwrap();
    let rungs = report["rungs"].as_array().unwrap();
    let names: Vec<_> = rungs.iter().map(|rung| &rung["name"]).collect();
    assert_eq!(names, ["bare", "soft-lock", "seg-stack", "unwind", "full"]);
    assert!(
        rungs.iter().all(|rung| bytes(&rung["flash"]) > 0),
        "{report}"
    );
    rungs.clone()
}

#[test]
fn one_image_tells_what_the_ladder_measures() {
    let rungs = climb(&repository().join("kernel"), "--locked -p flight-control");
    let (soft_lock, full) = (&rungs[1], &rungs[4]);
    assert_eq!(soft_lock["instrumentation"], 0);
    let measured = bytes(&full["flash"]) - bytes(&soft_lock["flash"]);
    let read = bytes(&full["instrumentation"]);
    assert!(read.abs_diff(measured) * 100 <= measured * 15, "{rungs:?}");
}

#[test]
fn a_new_project_builds_on_every_rung() {
    let folder = tempfile::tempdir().unwrap();
    run(
        folder.path(),
        0,
        ["new", "fresh", "--board", "netduinoplus2"],
    );
    let rungs = climb(&folder.path().join("fresh"), "");
    assert!(bytes(&rungs[3]["instrumentation"]) > 0, "{rungs:?}");
}

#[test]
fn a_package_that_holds_the_kernel_at_the_top_is_told_how_to_let_go() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), 0, ["new", "app", "--board", "microbit"]);
    let manifest = folder.path().join("app/Cargo.toml");
    let text = fs::read_to_string(&manifest).unwrap();
    fs::write(manifest, text.replace("default-features = false, ", "")).unwrap();
    let (_, error) = run(&folder.path().join("app"), 2, ["flash", "--ladder"]);
    assert_contains(&error, "`default-features = false`");
}
