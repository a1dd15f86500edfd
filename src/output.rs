//! Standard output and standard error. Colour follows the terminal and `NO_COLOR`.

use std::io::{ErrorKind, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::styling::AnsiColor;
use hopter_stack_reports::terminal::printable;
use indicatif::ProgressBar;

/// Writes a result to standard output. A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let write = |out: &mut dyn Write| out.write_all(text.as_bytes()).and_then(|()| out.flush());
    let written = if text.contains('\x1b') {
        write(&mut anstream::stdout())
    } else {
        write(&mut std::io::stdout())
    };
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub(crate) fn note(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub(crate) fn warning(message: &str) {
    let style = AnsiColor::Yellow.on_default().bold();
    note(&format!(
        "{style}warning{style:#}: {}\n",
        printable(message)
    ));
}

pub(crate) fn error(error: &anyhow::Error) {
    let style = AnsiColor::Red.on_default().bold();
    let lines: Vec<_> = format!("{error:#}").lines().map(printable).collect();
    note(&format!("{style}error{style:#}: {}\n", lines.join("\n")));
}

/// Runs `work`. If it takes a while and standard error is a terminal, a spinner shows meanwhile.
pub(crate) fn with_progress<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
    const PATIENCE: Duration = Duration::from_millis(300);
    const TICK: Duration = Duration::from_millis(80);
    let (working, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (spinner, mut wait) = (ProgressBar::new_spinner(), PATIENCE);
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                spinner.set_message(message);
                spinner.tick();
                wait = TICK;
            }
            spinner.finish_and_clear();
        });
        let _working = working;
        work()
    })
}
