//! `run` and `measure` lose no output, and leave no QEMU behind however they end.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;
use wait_timeout::ChildExt;

use crate::{application, ends_with, tool};

const PROGRAM: &str = r#"
    #![no_std]
    #![no_main]
    use hopter::debug::semihosting::{dbg_println, terminate};

    #[hopter::task::main]
    fn main(_: cortex_m::Peripherals) {
        for _ in RANGE {
            dbg_println!("LINE");
        }
        terminate(true);
    }
"#;

/// Far longer than any run takes, so that a busy machine cannot cut one short.
const MEASURE: [&str; 2] = ["measure", "--time-limit=600"];

fn line() -> String {
    "x".repeat(1000)
}

/// An application that prints a long line for each number of `range`.
fn chatterer(name: &str, range: &str) -> (TempDir, PathBuf) {
    let source = PROGRAM.replace("RANGE", range).replace("LINE", &line());
    let (root, project) = application(name, &source);
    ends_with(0, &project, &["build"]);
    (root, project)
}

/// The tool in a process group of its own, as a shell starts it.
struct Job(Child);

impl Job {
    fn start(mut command: Command) -> Self {
        Self(command.process_group(0).spawn().unwrap())
    }

    /// Returns once the firmware has printed its first line, with the rest of both streams.
    fn printing(mut command: Command) -> (Self, impl BufRead) {
        let (reader, writer) = io::pipe().unwrap();
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let (job, mut reader) = (Self::start(command), BufReader::new(reader));
        let mut lines = reader.by_ref().lines();
        assert!(lines.any(|own| own.unwrap() == line()));
        (job, reader)
    }

    fn id(&self) -> Pid {
        Pid::from_raw(self.0.id().cast_signed())
    }

    /// The exit status, after which nothing of the job may be left.
    #[track_caller]
    fn end(mut self) -> Option<i32> {
        let status = self.0.wait_timeout(Duration::from_secs(300)).unwrap();
        let status = status.expect("it does not end");
        assert!(killpg(self.id(), None).is_err(), "a process is left");
        status.code()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if std::thread::panicking() {
            _ = killpg(self.id(), Signal::SIGKILL);
        }
    }
}

#[test]
fn a_slow_reader_loses_nothing() {
    let (_root, project) = chatterer("finite", "0..300");
    for arguments in [&["run"][..], &MEASURE] {
        let (job, rest) = Job::printing(tool(&project, arguments));
        std::thread::sleep(Duration::from_secs(2));
        let rest = rest.lines().filter(|own| *own.as_ref().unwrap() == line());
        assert_eq!((rest.count(), job.end()), (299, Some(0)), "{arguments:?}");
    }
}

#[test]
fn no_ending_leaves_qemu_running() {
    let (_root, project) = chatterer("endless", "0u64..");
    for arguments in [&["run"][..], &MEASURE] {
        // Nobody reads on, so the tool may well be stuck in a write.
        for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
            let (job, _unread) = Job::printing(tool(&project, arguments));
            kill(job.id(), signal).unwrap();
            assert_eq!(job.end(), Some(130), "{arguments:?} after {signal}");
        }
        // A terminal's Ctrl-C goes to QEMU too.
        let (job, _unread) = Job::printing(tool(&project, arguments));
        killpg(job.id(), Signal::SIGINT).unwrap();
        job.end();
    }

    let (job, closed) = Job::printing(tool(&project, &["run"]));
    drop(closed);
    assert_eq!(job.end(), Some(0));

    let (mut measure, (_, closed)) = (
        tool(&project, &["measure", "--time-limit=1"]),
        io::pipe().unwrap(),
    );
    measure.stdout(Stdio::null()).stderr(closed);
    assert_eq!(Job::start(measure).end(), Some(0));

    #[cfg(target_os = "linux")]
    for arguments in [&["run"][..], &["measure", "--time-limit=1"]] {
        let full = std::fs::File::options()
            .write(true)
            .open("/dev/full")
            .unwrap();
        let mut command = tool(&project, arguments);
        command.stdout(full).stderr(Stdio::null());
        assert_eq!(Job::start(command).end(), Some(2), "{arguments:?}");
    }

    let mut with_runner = tool(&project, &["run"]);
    with_runner.env(
        "CARGO_TARGET_THUMBV6M_NONE_EABI_RUNNER",
        "qemu-system-arm -machine microbit -display none -semihosting -kernel",
    );
    let (job, unread) = Job::printing(with_runner);
    kill(job.id(), Signal::SIGTERM).unwrap();
    drop(unread);
    job.end();
}
