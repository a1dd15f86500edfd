//! Runs the tool in a folder of its own, and builds the firmware that the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;
use testkit::Twin;

pub(crate) use crate::common::{Outcome, repository};
use crate::common::{Scratch, tool};

pub(crate) fn run(folder: &Path, arguments: &[&str]) -> Outcome {
    Outcome::of(&mut tool(folder, arguments))
}

/// A folder with a configuration in it.
pub(crate) struct Project(Scratch);

impl Project {
    pub(crate) fn empty() -> Self {
        Self(Scratch::new())
    }

    pub(crate) fn with(configuration: &str) -> Self {
        let project = Self::empty();
        project.0.write("hopter-stack.toml", configuration);
        project
    }

    pub(crate) fn for_cxx() -> Self {
        Self::with(&fs::read_to_string(cxx_runtime()).unwrap())
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    pub(crate) fn run(&self, arguments: &[&str], elf: &Path) -> Outcome {
        run(
            self.0.top(),
            &[arguments, &[elf.to_str().unwrap()]].concat(),
        )
    }

    pub(crate) fn check(&self, elf: &Path) -> Report {
        Report::new(&self.run(&["check", "--format=json"], elf))
    }
}

/// The JSON of `check`.
#[derive(Debug)]
pub(crate) struct Report(pub Value);

impl Report {
    pub(crate) fn new(outcome: &Outcome) -> Self {
        assert!(outcome.status < 2, "{}", outcome.stderr);
        let report = Self(serde_json::from_str(&outcome.stdout).unwrap());
        let is_denied = report.findings().any(|finding| finding["level"] == "deny");
        assert_eq!(outcome.status, i32::from(is_denied));
        report
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &Value> {
        self.0["findings"].as_array().unwrap().iter()
    }

    pub(crate) fn of(&self, rule: &str) -> Vec<&Value> {
        self.findings().filter(|own| own["rule"] == rule).collect()
    }

    #[track_caller]
    pub(crate) fn only(&self, rule: &str) -> &Value {
        let found = self.of(rule);
        assert_eq!(found.len(), 1, "{rule}: {:#}", self.0["findings"]);
        found[0]
    }

    /// The errors and warnings, each as `LEVEL RULE`.
    pub(crate) fn objections(&self) -> Vec<String> {
        let shown = self.findings().filter(|own| own["level"] != "allow");
        shown
            .map(|own| format!("{} {}", text(&own["level"]), text(&own["rule"])))
            .collect()
    }

    #[track_caller]
    pub(crate) fn assert_quiet(&self) {
        assert!(self.objections().is_empty(), "{:#}", self.0["findings"]);
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub(crate) fn assert_says(value: &Value, words: &str) {
    assert!(
        value.to_string().contains(words),
        "no `{words}` in {value:#}"
    );
}

pub(crate) fn logger(macros: &[&str]) -> PathBuf {
    let flags = [&["-O1"], macros].concat();
    Twin::new(&["logger.c"], "v7m", &flags).elf().to_owned()
}

/// The ways in which g++ builds `exceptions.cpp`.
pub(crate) const CXX_BUILDS: [(&str, &str); 3] = [("v7emf", "-O2"), ("v7m", "-O0"), ("v6m", "-Os")];

pub(crate) fn exceptions(core: &str, flags: &[&str]) -> Twin {
    Twin::new(&["exceptions.cpp", "call_back.S"], core, flags)
}

/// The configuration for `exceptions.cpp`.
pub(crate) fn cxx_runtime() -> PathBuf {
    testkit::testdata().join("check/exceptions.toml")
}

/// Runs a subcommand that builds one of the two applications in `kernel/tests/twins`.
pub(crate) fn on_kernel_twin(subcommand: &str, name: &str) -> Outcome {
    let folder = repository().join("kernel/tests/twins");
    run(
        &folder,
        &[subcommand, "--release", "--locked", "--bin", name],
    )
}

fn kernel_twin(name: &str) -> PathBuf {
    let outcome = on_kernel_twin("build", name);
    let built = outcome
        .stderr
        .lines()
        .find_map(|line| line.strip_prefix("Built "));
    // A copy, because cargo links the file anew each time that it runs.
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("twin-{name}.elf"));
    fs::copy(built.unwrap_or_else(|| panic!("{}", outcome.stderr)), &copy).unwrap();
    copy
}

pub(crate) static FAULTY: LazyLock<PathBuf> = LazyLock::new(|| kernel_twin("faulty"));
pub(crate) static SOUND: LazyLock<PathBuf> = LazyLock::new(|| kernel_twin("sound"));
