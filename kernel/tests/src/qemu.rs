use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use tempfile::{NamedTempFile, TempPath};
use wait_timeout::ChildExt;

use crate::Board;

/// An ELF file, and the board that it is for.
pub struct Image {
    file: TempPath,
    board: Board,
}

/// How to run an image.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// The firmware's command line. With `None` it has no host at all.
    pub argument: Option<&'a str>,
    /// An instruction takes two to this power in nanoseconds, however busy the host is.
    pub shift: u8,
    pub time_out: Duration,
}

impl<'a> Run<'a> {
    /// At about 16 million instructions a second, where a timer's cycle is shorter than one.
    pub fn with(argument: &'a str) -> Self {
        Self {
            argument: Some(argument),
            shift: 6,
            time_out: Duration::from_secs(
                std::env::var("TIME_OUT").map_or(300, |seconds| seconds.parse().unwrap()),
            ),
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` if the time ran out.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub serial: String,
}

impl Outcome {
    /// # Panics
    ///
    /// With all the output so far, unless the firmware ended in success.
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.status == Some(0), "{self}");
        self
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.status {
            Some(status) => writeln!(formatter, "status {status}")?,
            None => writeln!(formatter, "timed out")?,
        }
        write!(formatter, "{}{}{}", self.stdout, self.stderr, self.serial)
    }
}

impl Image {
    pub fn copy_of(path: &Path, board: Board) -> Self {
        let file = NamedTempFile::new().unwrap().into_temp_path();
        fs::copy(path, &file).unwrap();
        Self { file, board }
    }

    pub fn run(&self, run: Run) -> Outcome {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let mut qemu = Command::new("qemu-system-arm");
        qemu.args([
            "-machine",
            self.board.name(),
            "-display",
            "none",
            "-monitor",
            "none",
        ]);
        qemu.args(["-icount", &format!("shift={},sleep=off", run.shift)]);
        qemu.arg("-serial")
            .arg(format!("file:{}", path("serial").display()));
        qemu.arg("-kernel").arg(&self.file);
        if let Some(argument) = run.argument {
            qemu.args([
                "-semihosting-config",
                &format!("enable=on,target=native,arg={argument}"),
            ]);
        }
        qemu.stdin(Stdio::null());
        qemu.stdout(File::create(path("stdout")).unwrap());
        qemu.stderr(File::create(path("stderr")).unwrap());

        let mut child = qemu.spawn().expect("cannot run qemu-system-arm");
        let status = child.wait_timeout(run.time_out).unwrap();
        if status.is_none() {
            child.kill().unwrap();
        }
        child.wait().unwrap();
        let text =
            |name| String::from_utf8_lossy(&fs::read(path(name)).unwrap_or_default()).into_owned();
        Outcome {
            status: status.map(|status| status.code().unwrap_or(-1)),
            stdout: text("stdout"),
            stderr: text("stderr"),
            serial: text("serial"),
        }
    }

    /// Changes the bytes of the file.
    pub fn edit<R>(&self, change: impl FnOnce(&mut [u8]) -> R) -> R {
        let mut bytes = fs::read(&self.file).unwrap();
        let result = change(&mut bytes);
        fs::write(&self.file, bytes).unwrap();
        result
    }

    /// Runs this repository's `cargo hopter-stack` on the image.
    pub fn tool_output(&self, arguments: &[&str]) -> Output {
        let mut tool = Command::new(crate::tool());
        tool.args(arguments).arg(&self.file).output().unwrap()
    }

    /// The same. Returns its output, or its error.
    pub fn tool(&self, arguments: &[&str]) -> Result<String, String> {
        let output = self.tool_output(arguments);
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(text(&output.stderr))
        }
    }

    /// The output of one of GNU's binary tools.
    pub fn inspect(&self, tool: &str, options: &[&str]) -> String {
        let tool = format!("arm-none-eabi-{tool}");
        let output = Command::new(&tool).args(options).arg(&self.file).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
        assert!(output.status.success(), "{tool} failed");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}
