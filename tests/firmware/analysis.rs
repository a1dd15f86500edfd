//! Runs `analyze --format json` on the test images, and reads the fields that scripts rely on.

use std::{env, process::Command, sync::LazyLock};

use serde::Deserialize;
use testkit::{Expectation, Image, Subject};

#[derive(Deserialize)]
pub(crate) struct Report {
    pub roots: Vec<Root>,
    pub system: Option<Stack>,
    pub functions: Vec<Function>,
}

#[derive(Deserialize)]
pub(crate) struct Root {
    pub name: String,
    pub kind: String,
    pub address: u64,
    pub priority: Option<u64>,
    pub stack: Stack,
    pub deepest_in_drop: Option<bool>,
    pub gaps: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
pub(crate) struct Stack {
    pub status: String,
    pub bytes: u64,
    pub total: Option<u64>,
    pub limit: Option<u64>,
}

impl Stack {
    /// `bytes`, if the report promises that it is enough.
    pub(crate) fn bound(&self) -> Option<u64> {
        (self.status != "unbounded").then_some(self.bytes)
    }
}

#[derive(Deserialize)]
pub(crate) struct Function {
    pub name: String,
    pub address: u64,
    pub frame: Option<u64>,
}

pub(crate) fn tool() -> Command {
    Command::new(env!("CARGO_BIN_EXE_cargo-hopter-stack"))
}

pub(crate) fn analyze<'a>(image: &Image, entries: impl IntoIterator<Item = &'a String>) -> Report {
    let mut command = tool();
    command
        .args(["analyze", "--format", "json"])
        .arg(image.elf());
    for entry in entries {
        command.args(["--entry", entry]);
    }
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{command:?}: {error}"))
}

/// An image with its report, which has a root for each entry that the image declares.
pub(crate) struct Analysis<'a> {
    pub image: &'a Image,
    pub report: Report,
    expectations: Vec<Expectation>,
}

/// One declared entry: what was expected, what was reported, and what it used on QEMU.
pub(crate) struct Entry<'a> {
    pub image: &'a Image,
    pub expected: &'a Expectation,
    pub root: &'a Root,
    pub used: u64,
}

impl<'a> Analysis<'a> {
    pub(crate) fn of(image: &'a Image) -> Self {
        let expectations = image.expectations();
        let entries = expectations.iter().filter(|e| e.subject == Subject::Entry);
        let report = analyze(image, entries.map(|entry| &entry.name));
        Self {
            image,
            report,
            expectations,
        }
    }

    pub(crate) fn expected(&self, subject: Subject) -> impl Iterator<Item = &Expectation> {
        self.expectations
            .iter()
            .filter(move |e| e.subject == subject)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.expected(Subject::Entry).map(|expected| {
            let Self { image, report, .. } = self;
            let name = &expected.name;
            let root = report.roots.iter().find(|root| root.name == *name);
            let root = root.unwrap_or_else(|| panic!("{} has no root {name}", image.name()));
            Entry {
                image,
                expected,
                root,
                used: image.measure()[name],
            }
        })
    }

    pub(crate) fn fault(&self, what: String) -> String {
        format!("{}: {what}", self.image.name())
    }
}

impl Entry<'_> {
    pub(crate) fn fault(&self, what: &str) -> String {
        let Root { name, stack, .. } = self.root;
        let (image, used) = (self.image.name(), self.used);
        format!(
            "{image}: {name} ({} {} B, used {used} B) {what}",
            stack.status, stack.bytes
        )
    }

    pub(crate) fn underestimate(&self) -> Option<String> {
        (self.root.stack.bound()? < self.used).then(|| self.fault("IS UNDERESTIMATED"))
    }
}

/// Every test image, or those whose names contain the variable `IMAGES`.
pub(crate) fn all() -> &'static [Analysis<'static>] {
    static ALL: LazyLock<Vec<Analysis>> = LazyLock::new(|| {
        let filter = env::var("IMAGES").unwrap_or_default();
        let images = testkit::all_images().iter();
        let chosen = images.filter(|image| image.name().contains(&filter));
        chosen.map(Analysis::of).collect()
    });
    assert!(!ALL.is_empty(), "IMAGES matches no image");
    &ALL
}

pub(crate) fn all_entries() -> impl Iterator<Item = Entry<'static>> {
    all().iter().flat_map(Analysis::entries)
}
