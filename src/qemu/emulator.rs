//! A QEMU process that does not outlive its use.

use std::io::ErrorKind;
use std::process::{self, Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use anyhow::{Context, Result, bail, ensure};

/// Kept here, where the signal handler can reach it.
static RUNNING: Mutex<Option<Child>> = Mutex::new(None);

/// Ends QEMU when it is dropped, and when this process is interrupted or told to terminate.
pub(crate) struct Emulator(());

impl Emulator {
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(|| {
            // Without the handler, QEMU still gets a terminal's Ctrl-C.
            _ = ctrlc::set_handler(|| {
                // The lock is held to the end, so that no QEMU can start in between.
                let mut running = running();
                stop(&mut running);
                process::exit(130);
            });
        });

        let mut running = running();
        ensure!(running.is_none(), "QEMU is already running");
        *running = match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(
                "qemu-system-arm is not on PATH; install QEMU \
                 (`apt install qemu-system-arm`, `brew install qemu`)"
            ),
            spawned => Some(spawned.context("cannot start qemu-system-arm")?),
        };
        Ok(Self(()))
    }

    /// How QEMU exited, if it has.
    pub(crate) fn exit_status(&self) -> Result<Option<ExitStatus>> {
        Ok(running().as_mut().context("QEMU was stopped")?.try_wait()?)
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        stop(&mut running());
    }
}

fn running() -> MutexGuard<'static, Option<Child>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn stop(running: &mut Option<Child>) {
    if let Some(mut child) = running.take() {
        // These fail only if it is gone already.
        _ = child.kill();
        _ = child.wait();
    }
}
