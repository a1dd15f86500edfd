//! Stops the motors for good if any other task has been silent for a second.

use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use glam::Vec4;
use hopter::time::{IntervalBarrier, get_tick};

use crate::{Part, simulator};

const PATIENCE_MS: u32 = 1000;

/// The tick at which each task was last heard from.
static LAST_FED: [AtomicU32; Part::Watchdog as usize] = [const { AtomicU32::new(0) }; _];
static TRIPPED: AtomicBool = AtomicBool::new(false);

pub(crate) fn feed(task: Part) {
    let last = LAST_FED[task as usize].swap(get_tick(), Relaxed);
    #[cfg(feature = "faults")]
    crate::faults::note_silence(task, get_tick().wrapping_sub(last));
    #[cfg(not(feature = "faults"))]
    let _ = last;
}

pub(crate) fn has_tripped() -> bool {
    TRIPPED.load(Relaxed)
}

pub(crate) fn run() {
    let mut period = IntervalBarrier::new(100).unwrap();
    loop {
        period.wait();
        Part::Watchdog.may_fail();
        if LAST_FED
            .iter()
            .any(|fed| get_tick().wrapping_sub(fed.load(Relaxed)) > PATIENCE_MS)
        {
            TRIPPED.store(true, Relaxed);
            *simulator::MOTORS.lock() = Vec4::ZERO;
        }
    }
}
