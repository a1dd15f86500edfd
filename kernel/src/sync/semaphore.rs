//! The counting semaphore.

#![allow(clippy::result_unit_err, reason = "Hopter's interface")]

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicUsize;

use crate::sched::{self, WaitQueue};

/// A count between 0 and a maximum, at either end of which a task can wait.
pub struct Semaphore {
    count: AtomicUsize,
    max: usize,
    waiting_up: WaitQueue,
    waiting_down: WaitQueue,
}

impl Semaphore {
    /// A semaphore whose count is `initial`.
    ///
    /// # Panics
    ///
    /// If that is more than `max`.
    pub const fn new(max: usize, initial: usize) -> Self {
        assert!(
            initial <= max,
            "a semaphore's count cannot start above its maximum"
        );
        Self {
            count: AtomicUsize::new(initial),
            max,
            waiting_up: WaitQueue::new(),
            waiting_down: WaitQueue::new(),
        }
    }

    /// The count at this moment.
    pub fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    /// The most that the count can be.
    pub fn max_count(&self) -> usize {
        self.max
    }

    /// Adds one, and blocks while the count is at its maximum.
    #[track_caller]
    #[inline(never)]
    pub fn up(&self) {
        sched::assert_may_block();
        while self.try_up_allow_isr().is_err() {
            self.waiting_up.wait_unless(|| self.count() < self.max);
        }
    }

    /// Takes one away, and blocks while the count is 0.
    #[track_caller]
    #[inline(never)]
    pub fn down(&self) {
        sched::assert_may_block();
        while self.try_down_allow_isr().is_err() {
            self.waiting_down.wait_unless(|| self.count() > 0);
        }
    }

    /// Adds one, or fails if the count is at its maximum.
    pub fn try_up_allow_isr(&self) -> Result<(), ()> {
        self.step(1, self.max, &self.waiting_down)
    }

    /// Takes one away, or fails if the count is 0.
    pub fn try_down_allow_isr(&self) -> Result<(), ()> {
        self.step(-1, 0, &self.waiting_up)
    }

    /// Under the lock, so that no task comes between the step and the wake-up that it earns.
    #[inline]
    fn step(&self, by: isize, end: usize, waiting: &WaitQueue) -> Result<(), ()> {
        sched::enter(|access| {
            let step = |count: usize| (count != end).then(|| count.wrapping_add_signed(by));
            self.count
                .fetch_update(Relaxed, Relaxed, step)
                .map_err(drop)?;
            waiting.wake_one(access);
            Ok(())
        })
    }
}
