//! Time, in ticks of one millisecond. The count wraps after 49.7 days, which no call here minds.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::config::INITIAL_TICK;
use crate::sched::{self, Access};

/// Only the SysTick handler writes it.
static TICK: AtomicU32 = AtomicU32::new(INITIAL_TICK);

/// The furthest that a deadline can lie ahead and still be told from one that has passed.
pub(crate) const LONGEST_MS: u32 = i32::MAX as u32;

/// Why a sleep was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SleepError {
    /// It is longer than `i32::MAX` milliseconds.
    TooLong,
}

/// The milliseconds since start-up, modulo 2³². Works in a handler.
#[inline]
pub fn get_tick() -> u32 {
    TICK.load(Relaxed)
}

/// Blocks until the tick count has gone up by `ms`. With 0 it returns at once.
#[track_caller]
pub fn sleep_ms(ms: u32) -> Result<(), SleepError> {
    let ms = checked(ms)?;
    sched::assert_may_block();
    sleep_until(get_tick().wrapping_add(ms));
    Ok(())
}

/// Paces a periodic task on a fixed grid, so that its own run time causes no drift.
#[derive(Debug)]
pub struct IntervalBarrier {
    interval_ms: u32,
    last: u32,
}

impl IntervalBarrier {
    /// A grid of points `interval_ms` apart, from now.
    pub fn new(interval_ms: u32) -> Result<Self, SleepError> {
        Ok(Self {
            interval_ms: checked(interval_ms)?,
            last: get_tick(),
        })
    }

    /// Blocks until the next point of the grid. For each point that was missed, one call returns
    /// at once.
    #[track_caller]
    pub fn wait(&mut self) {
        sched::assert_may_block();
        self.last = self.last.wrapping_add(self.interval_ms);
        sleep_until(self.last);
    }
}

fn checked(ms: u32) -> Result<u32, SleepError> {
    if ms <= LONGEST_MS {
        Ok(ms)
    } else {
        Err(SleepError::TooLong)
    }
}

/// The caller has made sure that it may block.
#[inline(never)]
pub(crate) fn sleep_until(deadline: u32) {
    sched::lock(|scheduler| scheduler.block_until(deadline));
}

/// Counts a tick. With partial access, the holder of the lock wakes the sleepers.
pub(crate) fn advance() {
    let now = get_tick().wrapping_add(1);
    TICK.store(now, Relaxed);
    sched::fence();
    sched::enter(|access| {
        if let Access::Full(scheduler) = access {
            scheduler.advance(now);
        }
    });
}
