//! A closed pipe, a full disk, a read-only folder and Ctrl-C leave every file whole, and no other.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::Outcome;
use crate::project::{Project, assert_mentions};

const TOOL: &str = env!("CARGO_BIN_EXE_cargo-hopter-stack");

/// Each way to write to standard output.
const PRINTERS: [&str; 11] = [
    "analyze app.elf",
    "why Reset app.elf",
    "check app.elf",
    "check app.elf --format json -o -",
    "flash app.elf",
    "diff app.elf app.elf",
    "report app.elf -o -",
    "init app.elf -o -",
    "init --schema",
    "explain",
    "completions bash",
];

/// Each way to write a file, and its name. `out/old` exists already.
const WRITERS: [(&str, &str); 5] = [
    ("report app.elf -o out/old", "out/old"),
    ("check app.elf --format json -o out/old", "out/old"),
    (
        "check app.elf --update-baseline --baseline out/old",
        "out/old",
    ),
    ("init app.elf -o out/new", "out/new"),
    (
        "new out/new --board microbit --kernel file:///kernel",
        "out/new",
    ),
];

fn project() -> Project {
    let project =
        Project::from_c("KEEP void Reset(void) { HOLD(24); } VECTORS(Reset, [15] = Reset)");
    project.write("out/old", "old");
    project
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// What is in `out/`. A folder has no bytes.
fn contents(project: &Project) -> BTreeMap<OsString, Option<Vec<u8>>> {
    let entries = fs::read_dir(project.path("out")).unwrap().flatten();
    entries
        .map(|entry| (entry.file_name(), fs::read(entry.path()).ok()))
        .collect()
}

/// Runs each writer through the command that `start` gives, in which none can succeed.
fn assert_writers_fail(project: &Project, cause: &str, start: impl Fn() -> Command) {
    let before = contents(project);
    for (line, file) in WRITERS {
        let mut command = start();
        command.current_dir(project.path("")).args(words(line));
        let run = Outcome::of(&mut command);
        assert_eq!(run.status, 2, "{line}: {}", run.stderr);
        assert_mentions(&run.stderr.to_lowercase(), &[file, cause]);
        assert_eq!(contents(project), before, "{line}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = project();
    let lines = PRINTERS.into_iter().chain(WRITERS.map(|(line, _)| line));
    for line in lines.chain(["--help"]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(&words(line));
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(0), "{line}");
        _ = fs::remove_file(project.path("out/new"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_standard_output_is_an_error() {
    let project = project();
    for line in PRINTERS {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let run = Outcome::of(project.command(&words(line)).stdout(full));
        assert_eq!(run.status, 2, "{line}");
        assert_mentions(&run.stderr, &["standard output", "No space left"]);
    }
}

#[test]
fn a_full_disk_leaves_the_old_files() {
    // Unlike a small file system, this limit needs no privileges.
    assert_writers_fail(&project(), "too large", || {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -f 0 && exec "$0" "$@""#, TOOL]);
        shell
    });
}

#[test]
fn a_read_only_folder_is_left_as_it_is() {
    const NOBODY: u32 = 65534;
    let project = project();
    let set_mode = |name, mode| {
        fs::set_permissions(project.path(name), Permissions::from_mode(mode)).unwrap();
    };
    // Root may write anywhere. Another user may not be able to reach the tool where it was built.
    let is_root = project.path("out").metadata().unwrap().uid() == 0;
    project.must_run(Command::new("cp").args([TOOL, "tool"]));
    for name in ["", "tool", "app.elf"] {
        set_mode(name, 0o755);
    }
    set_mode("out", 0o555);
    assert_writers_fail(&project, "permission denied", || {
        let mut tool = Command::new(project.path("tool"));
        if is_root {
            tool.uid(NOBODY).gid(NOBODY);
        }
        tool
    });
    set_mode("out", 0o755);
}

#[test]
fn ctrl_c_during_a_write_leaves_a_whole_file() {
    let (project, line) = (project(), words(WRITERS[0].0));
    project.print(&line);
    let whole = contents(&project);
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP].repeat(4) {
        let mut tool = project
            .command(&line)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while tool.try_wait().unwrap().is_none() {
            if fs::read_dir(project.path("out")).unwrap().count() > whole.len() {
                kill(Pid::from_raw(tool.id().cast_signed()), signal).unwrap();
                tool.wait().unwrap();
            }
        }
        assert!(contents(&project) == whole, "after {signal}");
    }
}

#[test]
fn no_output_replaces_the_firmware() {
    let project = project();
    for line in [
        "check app.elf -o ./app.elf",
        "check app.elf --update-baseline --baseline app.elf",
    ] {
        assert_mentions(&project.refusal(&words(line)), &["would replace app.elf"]);
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_symbolic_link() {
    let project = project();
    let (old, link) = (project.path("out/old"), project.path("link"));
    fs::set_permissions(&old, Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&old, &link).unwrap();
    project.print(&words("report app.elf -o link"));
    assert!(link.is_symlink() && fs::read(&old).unwrap().starts_with(b"<!doctype"));
    assert_eq!(old.metadata().unwrap().mode() & 0o777, 0o640);
}
