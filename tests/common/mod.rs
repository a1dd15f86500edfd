//! Runs the tool, for every test program.

#![allow(dead_code, reason = "each test program uses only a part")]

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub(crate) const TOOL: &str = env!("CARGO_BIN_EXE_cargo-hopter-stack");

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// One folder for all, so that `core` is built once. The kernel's own tests run at the same time and
/// with another linker, so theirs will not do.
pub(crate) fn kernel_builds() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernel")
}

pub(crate) fn tool(folder: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut tool = Command::new(TOOL);
    tool.current_dir(folder)
        .args(arguments)
        .stdin(Stdio::null())
        .env("CARGO_TARGET_DIR", kernel_builds())
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("CLICOLOR_FORCE");
    tool
}

pub(crate) struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let Some(status) = output.status.code() else {
            panic!("{command:?}: {}\n{stderr}", output.status);
        };
        Self {
            status,
            stdout,
            stderr,
        }
    }

    /// Of a command that must end with this status.
    #[track_caller]
    pub(crate) fn expecting(status: i32, command: &mut Command) -> Self {
        let outcome = Self::of(command);
        let Self { stdout, stderr, .. } = &outcome;
        assert_eq!(outcome.status, status, "{command:?}\n{stdout}{stderr}");
        outcome
    }
}

/// A folder to run the tool in, which no configuration above it reaches.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        // The search for a configuration ends at the top of a repository.
        scratch.write(".git/HEAD", "");
        scratch
    }

    pub(crate) fn top(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.top().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }
}

/// Fails with all the faults at once, as the pattern among them says more than the first does.
#[track_caller]
pub(crate) fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n")
    );
}
