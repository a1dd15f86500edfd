//! `flash`, `diff`, `report` and the `flash-budget` rule, as a user runs them. See docs/flash.md.

mod budgets;
mod causes;
#[path = "../common/mod.rs"]
mod common;
mod diff;
mod ladder;
mod memory;
mod page;
mod totals;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use common::{Outcome, Scratch, tool};

/// The names that `names.c` gets, in place of its own.
const HOSTILE_NAMES: [(&str, &str); 3] = [
    ("script", "</script><img src=x>"),
    ("bar", "a|b"),
    ("quotes", "<!--\"`&amp;/* data */\\"),
];

/// An empty folder to run the tool in, with an image named `app.elf`.
struct Project(Scratch);

impl Project {
    fn with(elf: &Path) -> Self {
        let project = Self(Scratch::new());
        fs::copy(elf, project.path("app.elf")).unwrap();
        project
    }

    fn with_causes() -> Self {
        Self::with(testkit::flash_image("causes-gcc").elf())
    }

    /// `plain.elf` is the same image before it was given its names.
    fn with_hostile_names() -> Self {
        let project = Self::with(testkit::flash_image("names").elf());
        fs::copy(project.path("app.elf"), project.path("plain.elf")).unwrap();
        let renames = HOSTILE_NAMES.map(|(old, new)| format!("--redefine-sym={old}={new}"));
        llvm("llvm-objcopy", &renames, &project.path("app.elf"));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.0.write(name, contents);
    }

    /// Standard output and standard error, of a run that must end with this status.
    #[track_caller]
    fn ends_with(&self, status: i32, line: &str) -> (String, String) {
        run(self.0.top(), status, line.split(' '))
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        self.ends_with(0, line).0
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --format json"))).unwrap()
    }
}

#[track_caller]
fn run(
    folder: &Path,
    status: i32,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
) -> (String, String) {
    let outcome = Outcome::expecting(status, &mut tool(folder, arguments));
    (outcome.stdout, outcome.stderr)
}

fn llvm(tool: &str, arguments: &[impl AsRef<OsStr>], elf: &Path) -> String {
    let mut command = Command::new(testkit::llvm_tool(tool));
    let output = command.args(arguments).arg(elf).output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A figure that a view leaves out is 0.
fn bytes(figure: &Value) -> u64 {
    figure.as_u64().unwrap_or(0)
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

/// `sensor.rs` before and after its change. The packages' names give one crate name and two hashes.
fn sensors(variant: &str) -> [PathBuf; 2] {
    let source = fs::read_to_string(testkit::testdata().join("flash/sensor.rs")).unwrap();
    let changed = source.replace("LONG: bool = false", "LONG: bool = true");
    let name = variant.replace('-', "_");
    [
        testkit::rust_elf(&format!("sensor_{name}"), &source, variant),
        testkit::rust_elf(&format!("sensor-{name}"), &changed, variant),
    ]
}
