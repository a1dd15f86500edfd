//! Runs QEMU with its input and output passed through this process.
//!
//! With streams of its own, QEMU would lose output, and leave a terminal in raw mode when killed.

use std::io::{self, BufRead, BufReader, ErrorKind, PipeReader, Write};
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::console;

const POLL: Duration = Duration::from_millis(10);

/// Returns how QEMU exited, or `None` if it was stopped because nobody reads its output any more.
pub(crate) fn relay(mut qemu: Command) -> Result<Option<ExitStatus>> {
    let (input, mut keyboard) = io::pipe()?;
    thread::spawn(move || io::copy(&mut io::stdin(), &mut keyboard));
    qemu.stdin(input);
    let (printed, outlet) = console::attach(&mut qemu)?;
    #[cfg(unix)]
    let (emulator, _monitor) = super::monitor::start(qemu, || outlet.make_blocking())?;
    #[cfg(not(unix))]
    let emulator = {
        drop(outlet);
        super::emulator::Emulator::start(qemu)?
    };

    match copy_to_stdout(printed) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(None),
        copied => copied.context("cannot write to standard output")?,
    }
    // The pipe has ended, so QEMU is about to.
    loop {
        if let Some(status) = emulator.exit_status()? {
            return Ok(Some(status));
        }
        thread::sleep(POLL);
    }
}

/// Unlike `io::copy`, it does not hold back a prompt that has no end of line.
fn copy_to_stdout(printed: PipeReader) -> io::Result<()> {
    let (mut printed, mut stdout) = (BufReader::new(printed), io::stdout());
    while let bytes @ [_, ..] = printed.fill_buf()? {
        stdout.write_all(bytes)?;
        stdout.flush()?;
        let length = bytes.len();
        printed.consume(length);
    }
    Ok(())
}
