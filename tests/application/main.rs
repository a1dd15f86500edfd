//! `new`, `build`, `run` and `measure`, as a newcomer uses them.

#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod emulation;
mod measure;
mod response_file;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Outcome, repository};
use tempfile::TempDir;

/// Between runs of the tests, so that `core` is built once.
fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("application")
}

fn tool(folder: &Path, arguments: &[&str]) -> Command {
    let mut tool = common::tool(folder, arguments);
    tool.env("CARGO_TARGET_DIR", target_dir())
        // Plain cargo would take these in place of the kernel's flags.
        .env(
            "RUSTFLAGS",
            "--cfg=from_the_user --check-cfg=cfg(from_the_user)",
        );
    tool
}

#[track_caller]
fn ends_with(status: i32, folder: &Path, arguments: &[&str]) -> Outcome {
    Outcome::expecting(status, &mut tool(folder, arguments))
}

/// A new application with this `main.rs`, and the temporary folder that holds it.
fn application(name: &str, source: &str) -> (TempDir, PathBuf) {
    let root = tempfile::tempdir().unwrap();
    ends_with(0, root.path(), &["new", name, "--board", "microbit"]);
    let project = root.path().join(name);
    fs::write(project.join("src/main.rs"), source).unwrap();
    (root, project)
}

fn edit(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old));
    fs::write(file, text.replace(old, new)).unwrap();
}

#[test]
fn a_new_application_builds_runs_and_recovers() {
    const OUTPUT: &str = "the worker starts\n100 / 2 = 50\nthe worker starts\n100 / 5 = 20\n";
    let root = tempfile::tempdir().unwrap();
    ends_with(
        0,
        root.path(),
        &["new", "my apps/first", "--board", "microbit"],
    );
    let project = &root.path().join("my apps/first");

    ends_with(0, project, &["build"]);
    let elf = target_dir().join("thumbv6m-none-eabi/debug/first");
    assert!(elf.is_file());
    let run = ends_with(0, project, &["run"]);
    assert_eq!(run.stdout, OUTPUT);
    assert!(
        run.stderr.contains("attempt to divide by zero") && !run.stderr.contains("warning"),
        "{}",
        run.stderr
    );
    let analysis = ends_with(0, project, &["analyze"]).stdout;
    assert!(analysis.contains("first::worker"), "{analysis}");

    // From outside, cargo does not read the project's configuration, and the board gives the target.
    let elsewhere = ["run", "--manifest-path", "my apps/first/Cargo.toml"];
    assert_eq!(ends_with(0, root.path(), &elsewhere).stdout, OUTPUT);

    let (source, config) = (
        project.join("src/main.rs"),
        project.join(".cargo/config.toml"),
    );
    edit(
        &source,
        "terminate(true)",
        "terminate(!cfg!(from_the_user))",
    );
    ends_with(1, project, &["run"]);

    edit(&config, "# [target", "[target");
    edit(&config, "# runner = \"probe-rs run", "runner = \"echo");
    assert_eq!(
        ends_with(0, project, &["run"]).stdout,
        format!("--chip NAME {}\n", elf.display())
    );
    assert_eq!(ends_with(1, project, &["run", "--qemu"]).stdout, OUTPUT);

    edit(
        &source,
        "/// Dividing",
        "#[hopter::interrupt::declare::handler(TIMER9)]\nfn misspelt() {}\n///",
    );
    assert!(ends_with(2, project, &["build"]).stderr.contains("TIMER9"));

    edit(&project.join("Cargo.toml"), "\"microbit\"", "");
    assert!(
        ends_with(2, root.path(), &elsewhere)
            .stderr
            .contains("select a board, or pass `--target`")
    );
}

#[test]
fn the_kernel_can_come_from_git() {
    let root = tempfile::tempdir().unwrap();
    ends_with(
        0,
        root.path(),
        &[
            "new",
            "app",
            "--board",
            "mps2-an386",
            "--kernel",
            "file:///a/repository",
        ],
    );
    let manifest = fs::read_to_string(root.path().join("app/Cargo.toml")).unwrap();
    assert!(manifest.contains(r#"{ git = "file:///a/repository", "#));
}

#[test]
fn new_refuses_bad_input_and_leaves_nothing_behind() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("used/src")).unwrap();
    for (arguments, message) in [
        (&["used", "--board", "microbit"][..], "exists already"),
        (&["1st", "--board", "microbit"], "must be a letter"),
        (&["core", "--board", "microbit"], "is taken"),
        (&["app", "--board", "pdp-11"], "netduinoplus2"),
        (
            &["app", "--board", "microbit", "--kernel", "used"],
            "used is not the kernel",
        ),
    ] {
        let stderr = ends_with(2, root.path(), &[&["new"], arguments].concat()).stderr;
        assert!(stderr.contains(message), "{stderr}");
    }
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
}

#[test]
fn the_kernels_applications_pass_check() {
    for name in ["blinky", "serial-server", "gateway", "flight-control"] {
        let folder = repository().join("kernel/apps").join(name);
        let mut check = common::tool(&folder, ["check", "--release", "--locked"]);
        Outcome::expecting(0, &mut check);
    }
}
