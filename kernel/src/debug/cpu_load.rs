//! The share of time for which some task other than the idle task is ready.
//!
//! The scheduler reads SysTick whenever it chooses a task, which it does at least once a tick. A
//! handler's time counts as that of the task which it interrupts.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::arch::switch::next;
use crate::arch::systick::{self, CYCLES_PER_TICK};
use crate::config::SYSTICK_FREQUENCY_HZ;
use crate::sched::{self, Slot};
use crate::sync::Arc;

/// 2²⁰ µs.
const WINDOW_CYCLES: u32 = (((SYSTICK_FREQUENCY_HZ as u64) << 20) / 1_000_000) as u32;

/// A clock that counts microseconds.
pub trait MicrosecPrecision {
    /// The microseconds since some fixed moment.
    fn read_clock_us(&self) -> u64;
}

/// Reports the CPU load.
pub struct LoadInspector<C>(PhantomData<fn() -> C>);

impl<C: MicrosecPrecision> LoadInspector<C> {
    /// Starts measuring, for good. Every call into the scheduler then takes a little longer.
    ///
    /// The clock is for source compatibility, and is never read: the scheduler calls none of the
    /// application's code.
    ///
    /// # Panics
    ///
    /// In a handler.
    #[track_caller]
    pub fn new(clock: C) -> Arc<Self> {
        sched::assert_in_task();
        // Dropping it might stop a timer that the application counts on.
        core::mem::forget(clock);
        sched::lock(|_| {
            if !MEASURING.load(Relaxed) {
                METER.phase.store(systick::phase().0, Relaxed);
                MEASURING.store(true, Relaxed);
            }
        });
        Arc::new(Self(PhantomData))
    }

    /// The load in the last whole window of 2²⁰ µs, as percent and tenths. 0 before the first.
    pub fn get_cpu_load(&self) -> (u8, u8) {
        let permille = METER.last_permille.load(Relaxed);
        ((permille / 10) as u8, (permille % 10) as u8)
    }
}

/// Written only with full access to the scheduler.
struct Meter {
    /// SysTick's phase at the last reading.
    phase: AtomicU32,
    idle_since_then: AtomicBool,
    window_cycles: AtomicU32,
    idle_cycles: AtomicU32,
    last_permille: AtomicU32,
}

static MEASURING: AtomicBool = AtomicBool::new(false);
static METER: Meter = Meter {
    phase: AtomicU32::new(0),
    idle_since_then: AtomicBool::new(false),
    window_cycles: AtomicU32::new(0),
    idle_cycles: AtomicU32::new(0),
    last_permille: AtomicU32::new(0),
};

#[inline(always)]
pub(crate) fn follow_scheduler() {
    if MEASURING.load(Relaxed) {
        METER.read();
    }
}

impl Meter {
    #[inline(never)]
    fn read(&self) {
        let (phase, wrapped) = systick::phase();
        let end = if wrapped {
            phase.wrapping_add(CYCLES_PER_TICK)
        } else {
            phase
        };
        let elapsed = end.wrapping_sub(self.phase.load(Relaxed));
        let mut window = self.window_cycles.load(Relaxed).wrapping_add(elapsed);
        let mut idle = self.idle_cycles.load(Relaxed);
        if self.idle_since_then.load(Relaxed) {
            idle = idle.wrapping_add(elapsed);
        }
        if window.cast_signed() >= WINDOW_CYCLES.cast_signed() {
            let permille = window
                .saturating_sub(idle)
                .checked_div(window / 1000)
                .unwrap_or(0);
            self.last_permille.store(permille.min(1000), Relaxed);
            (window, idle) = (0, 0);
        }
        self.phase.store(phase, Relaxed);
        self.idle_since_then.store(next() == Slot::IDLE, Relaxed);
        self.window_cycles.store(window, Relaxed);
        self.idle_cycles.store(idle, Relaxed);
    }
}
