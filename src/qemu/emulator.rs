//! A QEMU process that does not outlive its use.

use std::io::ErrorKind;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, bail, ensure};

use crate::interrupt;

/// Ends QEMU when it is dropped, and when this process is interrupted or told to terminate.
pub(super) struct Emulator(());

impl Emulator {
    /// It takes the command, which would hold QEMU's pipes open.
    pub(super) fn start(mut command: Command) -> Result<Self> {
        interrupt::with_child(|child| {
            ensure!(child.is_none(), "QEMU is already running");
            *child = match command.spawn() {
                Err(error) if error.kind() == ErrorKind::NotFound => bail!(
                    "qemu-system-arm is not on PATH; install QEMU \
                     (`apt install qemu-system-arm`, `brew install qemu`)"
                ),
                spawned => Some(spawned.context("cannot start qemu-system-arm")?),
            };
            Ok(Self(()))
        })
    }

    /// How QEMU exited, if it has.
    pub(super) fn exit_status(&self) -> Result<Option<ExitStatus>> {
        interrupt::with_child(|child| Ok(child.as_mut().context("QEMU was stopped")?.try_wait()?))
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        interrupt::with_child(interrupt::stop);
    }
}
