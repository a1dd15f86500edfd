//! Starts QEMU halted and then lets it run, through its monitor ("QEMU Machine Protocol").

use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use anyhow::Result;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use super::emulator::Emulator;

/// Starts `qemu`, and calls `prepare` before the firmware's first instruction.
///
/// The caller keeps the connection, since closing it would cancel the request to run.
pub(super) fn start(
    mut qemu: Command,
    prepare: impl FnOnce() -> std::io::Result<()>,
) -> Result<(Emulator, UnixStream)> {
    // An inherited socket needs neither a file nor a network.
    let (ours, theirs) = UnixStream::pair()?;
    fcntl(&theirs, FcntlArg::F_SETFD(FdFlag::empty()))?;
    let socket = format!("socket,id=qmp,fd={}", theirs.as_raw_fd());
    qemu.args(["-S", "-chardev", &socket, "-qmp", "chardev:qmp"]);
    let emulator = Emulator::start(qemu)?;
    drop(theirs);

    // If QEMU ends instead of answering, its exit status says so.
    let send = |name: &str| _ = writeln!(&ours, r#"{{"execute": "{name}"}}"#);
    send("qmp_capabilities");
    BufReader::new(&ours)
        .lines()
        .map_while(Result::ok)
        .find(|reply| reply.contains(r#""return""#) || reply.contains(r#""error""#));
    prepare()?;
    // No waiting for this answer: the firmware may fill its pipe first, which stalls QEMU.
    send("cont");
    Ok((emulator, ours))
}
