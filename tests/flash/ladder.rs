//! The cost of instrumentation that is read from one image, against real builds without it.

use std::path::Path;

use serde_json::Value;

use crate::{assert_contains, bytes, run};

#[test]
fn one_image_tells_what_the_ladder_measures() {
    // The kernel's own tests build `core` with the same flags in this folder.
    let line = "flash --ladder --release --locked -p flight-control --target-dir target/firmware --format json";
    let kernel = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernel");
    let report: Value = serde_json::from_str(&run(&kernel, 0, line.split(' ')).0).unwrap();
    let rungs = report["rungs"].as_array().unwrap();
    let names: Vec<_> = rungs.iter().map(|rung| &rung["name"]).collect();
    assert_eq!(names, ["bare", "soft-lock", "seg-stack", "unwind", "full"]);
    assert!(
        rungs.iter().all(|rung| bytes(&rung["flash"]) > 0),
        "{report}"
    );

    let (soft_lock, full) = (&rungs[1], &rungs[4]);
    assert_eq!(soft_lock["instrumentation"], 0);
    let measured = bytes(&full["flash"]) - bytes(&soft_lock["flash"]);
    let read = bytes(&full["instrumentation"]);
    assert!(read.abs_diff(measured) * 100 <= measured * 15, "{report}");
}

#[test]
fn a_package_that_holds_the_kernel_at_the_top_is_told_how_to_let_go() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), 0, ["new", "app", "--board", "microbit"]);
    let (_, error) = run(&folder.path().join("app"), 2, ["flash", "--ladder"]);
    assert_contains(&error, "`default-features = false`");
}
