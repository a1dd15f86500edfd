//! The quickest way to wake a task.

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::{AtomicU8, AtomicUsize};

use crate::arch::switch::current;
use crate::sched::{self, Slot};
use crate::time;

/// The idle task never waits, so its slot can stand for none.
const NOBODY: u8 = Slot::IDLE.number();

/// Counts notifications, for one task at a time to wait for.
#[derive(Default)]
pub struct Mailbox {
    count: AtomicUsize,
    /// The waiting task sets it, with full access, and clears it when it has run again.
    waiter: AtomicU8,
}

impl Mailbox {
    /// A mailbox with no notification in it.
    pub const fn new() -> Self {
        Self {
            count: AtomicUsize::new(0),
            waiter: AtomicU8::new(NOBODY),
        }
    }

    /// Blocks until there is a notification, and takes it.
    ///
    /// # Panics
    ///
    /// If another task is waiting.
    #[track_caller]
    #[inline(never)]
    pub fn wait(&self) {
        self.receive(None);
    }

    /// As [`Self::wait`], but gives up after `ms` ticks, and returns whether it was notified.
    /// With 0 it gives up at the next tick, and it waits for `i32::MAX` at most.
    #[track_caller]
    #[inline(never)]
    pub fn wait_until_timeout(&self, ms: u32) -> bool {
        self.receive(Some(
            time::get_tick().wrapping_add(ms.clamp(1, time::LONGEST_MS)),
        ))
    }

    /// Leaves a notification, and wakes the waiting task.
    pub fn notify_allow_isr(&self) {
        sched::enter(|access| {
            self.count.fetch_add(1, Relaxed);
            sched::fence();
            match self.waiter.load(Relaxed) {
                NOBODY => {}
                waiter => access.wake(Slot::new(waiter)),
            }
        });
    }

    #[inline(always)]
    #[track_caller]
    fn receive(&self, deadline: Option<u32>) -> bool {
        sched::assert_may_block();
        let vacant = sched::lock(|scheduler| {
            if self.waiter.load(Relaxed) != NOBODY {
                return false;
            }
            // The task moves in before it looks, so a handler either is seen or sees the task.
            self.waiter.store(current().number(), Relaxed);
            sched::fence();
            if self.count.load(Relaxed) == 0 {
                match deadline {
                    Some(deadline) => scheduler.block_until(deadline),
                    None => scheduler.block(),
                }
            }
            true
        });
        assert!(vacant, "two tasks wait on one mailbox");
        // Only the waiter takes notifications, so one that it has seen stays.
        let notified = deadline.is_none() || self.count.load(Relaxed) > 0;
        if notified {
            self.count.fetch_sub(1, Relaxed);
        }
        sched::fence();
        self.waiter.store(NOBODY, Relaxed);
        notified
    }
}
