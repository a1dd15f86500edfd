//! Makes a copy of the soft-lock without its re-check loop, which the model check must reject.

use std::path::Path;
use std::{env, fs};

const SOURCE: &str = "../src/sched/soft_lock.rs";
const RECHECK: &str = "if !self.is_pending() {";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let source = fs::read_to_string(SOURCE).unwrap();
    assert_eq!(
        source.matches(RECHECK).count(),
        1,
        "the re-check has changed"
    );
    // `include!` takes no inner attributes.
    let items: Vec<_> = source
        .lines()
        .filter(|line| !line.starts_with("//!") && !line.starts_with("#!"))
        .collect();
    let broken = items.join("\n").replace(RECHECK, "if true {");
    fs::write(
        Path::new(&env::var("OUT_DIR").unwrap()).join("without_recheck.rs"),
        broken,
    )
    .unwrap();
}
