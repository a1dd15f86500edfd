//! Runs QEMU with its input and output passed through this process.
//!
//! QEMU makes the streams that it is given non-blocking, and then drops the semihosting output
//! that a slow reader has no room for. If it is killed, it also leaves a terminal in raw mode.

use std::io::{self, ErrorKind, Write};
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::emulator::Emulator;

const POLL: Duration = Duration::from_millis(10);

/// Returns how QEMU exited, or `None` if it was stopped because nobody reads its output any more.
pub(crate) fn relay(qemu: &mut Command) -> Result<Option<ExitStatus>> {
    let (input, mut keyboard) = io::pipe()?;
    thread::spawn(move || io::copy(&mut io::stdin(), &mut keyboard));
    let mut output = Output::of(qemu.stdin(input))?;
    let emulator = Emulator::start(qemu)?;
    let mut buffer = [0; 4096];
    loop {
        // What it printed before it ended is still to be read.
        let status = emulator.exit_status()?;
        let length = output.read(&mut buffer)?;
        if length == 0 && status.is_some() {
            return Ok(status);
        }
        let mut stdout = io::stdout();
        match stdout
            .write_all(&buffer[..length])
            .and_then(|()| stdout.flush())
        {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(None),
            written => written.context("cannot write to standard output")?,
        }
    }
}

/// QEMU's standard output: a socket, since the standard library can make that blocking again.
#[cfg(unix)]
struct Output {
    ours: std::os::unix::net::UnixStream,
    theirs: std::os::unix::net::UnixStream,
}

#[cfg(unix)]
impl Output {
    fn of(qemu: &mut Command) -> io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_read_timeout(Some(POLL))?;
        qemu.stdout(std::os::fd::OwnedFd::from(theirs.try_clone()?));
        Ok(Self { ours, theirs })
    }

    /// Returns 0 if nothing comes for a moment.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = io::Read::read(&mut self.ours, buffer);
        self.theirs.set_nonblocking(false)?;
        match read {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                Ok(0)
            }
            read => read,
        }
    }
}

/// Elsewhere QEMU's writes block, so it can have this process's standard output.
#[cfg(not(unix))]
struct Output;

#[cfg(not(unix))]
impl Output {
    fn of(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        thread::sleep(POLL);
        Ok(0)
    }
}
