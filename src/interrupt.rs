//! Ctrl-C, and being told to terminate: neither leaves a half-written file or a running child.

use std::process::{self, Child};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

static CHILD: Mutex<Option<Child>> = Mutex::new(None);

/// Runs `work` to its end, and only then obeys an interrupt. It must be short, and must not nest.
pub(crate) fn defer<T>(work: impl FnOnce() -> T) -> T {
    with_child(|_| work())
}

/// Like [`defer`], with the place for the one process that an interrupt must end too.
pub(crate) fn with_child<T>(work: impl FnOnce(&mut Option<Child>) -> T) -> T {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without the handler, a terminal's Ctrl-C still reaches the child.
        _ = ctrlc::set_handler(|| {
            // The lock is held to the end, so that no new work can start.
            let mut child = lock();
            stop(&mut child);
            process::exit(INTERRUPTED);
        });
    });
    work(&mut lock())
}

pub(crate) fn stop(child: &mut Option<Child>) {
    if let Some(mut child) = child.take() {
        // These fail only if it is gone already.
        _ = child.kill();
        _ = child.wait();
    }
}

fn lock() -> MutexGuard<'static, Option<Child>> {
    CHILD.lock().unwrap_or_else(PoisonError::into_inner)
}
