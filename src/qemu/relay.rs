//! Runs QEMU with its input and output passed through this process.
//!
//! With streams of its own, QEMU would lose output, and leave a terminal in raw mode when killed.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::panic::resume_unwind;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::console::{self, Printed};
use super::emulator::Emulator;

const POLL: Duration = Duration::from_millis(10);

/// Returns how QEMU exited, or `None` if it was stopped because nobody reads its output any more.
pub(crate) fn relay(mut qemu: Command) -> Result<Option<ExitStatus>> {
    let (input, mut keyboard) = io::pipe()?;
    thread::spawn(move || io::copy(&mut io::stdin(), &mut keyboard));
    qemu.stdin(input);
    let (printed, outlet) = console::pipe()?;
    let emulator = Emulator::start(qemu, outlet)?;
    let copying = thread::spawn(|| copy_to_stdout(printed));

    let mut status = None;
    while status.is_none() && !copying.is_finished() {
        thread::sleep(POLL);
        status = emulator.exit_status()?;
    }
    drop(emulator);
    match copying.join().unwrap_or_else(|panic| resume_unwind(panic)) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(None),
        copied => copied
            .map(|()| status)
            .context("cannot write to standard output"),
    }
}

/// Unlike `io::copy`, it does not hold back a prompt that has no end of line.
fn copy_to_stdout(printed: Printed) -> io::Result<()> {
    let (mut printed, mut stdout) = (BufReader::new(printed), io::stdout());
    while let bytes @ [_, ..] = printed.fill_buf()? {
        stdout.write_all(bytes)?;
        stdout.flush()?;
        let length = bytes.len();
        printed.consume(length);
    }
    Ok(())
}
