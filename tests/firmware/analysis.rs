//! Runs `analyze --format json` on the test images, and reads the fields that scripts rely on.

use std::{env, fs, process::Command, sync::LazyLock, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tempfile::NamedTempFile;
use testkit::{Expectation, Image, Subject};
use wait_timeout::ChildExt;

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

/// This only turns a runaway analysis into a failure, before it takes all the memory.
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub(crate) fn analyze<'a>(
    image: &Image,
    entries: impl IntoIterator<Item = &'a String>,
) -> Result<Report> {
    let mut command = tool();
    command
        .args(["analyze", "--format", "json"])
        .arg(image.elf());
    for entry in entries {
        command.args(["--entry", entry]);
    }
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    let mut child = command
        .stdout(stdout.reopen()?)
        .stderr(stderr.reopen()?)
        .spawn()?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill()?;
        child.wait()?;
        bail!("{command:?} is still running after {TIME_LIMIT:?}");
    };
    ensure!(
        status.success(),
        "{command:?} failed:\n{}",
        fs::read_to_string(stderr)?
    );
    serde_json::from_slice(&fs::read(stdout)?).with_context(|| format!("{command:?}"))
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
    pub(crate) fn of(image: &'a Image) -> Result<Self> {
        let expectations = image.expectations();
        let entries = expectations.iter().filter(|e| e.subject == Subject::Entry);
        let report = analyze(image, entries.map(|entry| &entry.name))?;
        Ok(Self {
            image,
            report,
            expectations,
        })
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
            let root = report
                .roots
                .iter()
                .find(|root| root.kind == "entry" && root.name == *name);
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
pub(crate) fn attempts() -> &'static [Result<Analysis<'static>>] {
    static ALL: LazyLock<Vec<Result<Analysis>>> = LazyLock::new(|| {
        let filter = env::var("IMAGES").unwrap_or_default();
        let images = testkit::all_images().iter();
        let chosen = images.filter(|image| image.name().contains(&filter));
        chosen.map(Analysis::of).collect()
    });
    assert!(!ALL.is_empty(), "IMAGES matches no image");
    &ALL
}

/// An image that cannot be analyzed fails one test, and hides nothing about the others.
pub(crate) fn all() -> impl Iterator<Item = &'static Analysis<'static>> {
    attempts().iter().flatten()
}

pub(crate) fn all_entries() -> impl Iterator<Item = Entry<'static>> {
    all().flat_map(Analysis::entries)
}
