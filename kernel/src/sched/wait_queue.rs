//! The tasks that wait for one condition.

use super::{Access, Scheduler, SharedSlotSet, Slot, SlotSet, rank};
use crate::arch::switch::current;

/// A task joins with full access. Any access can take one out, and whoever does must wake it.
pub(crate) struct WaitQueue(SharedSlotSet);

impl WaitQueue {
    pub(crate) const fn new() -> Self {
        Self(SharedSlotSet::new())
    }

    #[inline(always)]
    pub(crate) fn waiters(&self) -> SlotSet {
        self.0.get()
    }

    /// Adds the current task.
    #[inline(always)]
    pub(crate) fn join(&self, _: &mut Scheduler) {
        rank::draw_ticket(current());
        self.0.add(SlotSet::of(current()));
    }

    /// Takes the current task out. Returns false if it was not there.
    #[inline(always)]
    pub(crate) fn leave(&self) -> bool {
        self.0.remove(current())
    }

    /// Blocks the current task unless `happened()`, and returns whether it did.
    ///
    /// The task joins before it looks, so a handler either is seen or sees the task.
    #[inline(always)]
    pub(crate) fn wait_unless(&self, happened: impl FnOnce() -> bool) -> bool {
        super::lock(|scheduler| {
            self.join(scheduler);
            super::fence();
            // If a handler has taken the task out, its deferred wake-up ends the block at once.
            let blocks = !(happened() && self.leave());
            if blocks {
                scheduler.block();
            }
            blocks
        })
    }

    /// Takes out the task whose turn it is, of those in `among`.
    #[inline]
    pub(crate) fn pop(&self, among: SlotSet) -> Option<Slot> {
        loop {
            let first = rank::first(self.waiters() & among)?;
            if self.0.remove(first) {
                return Some(first);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn wake_one(&self, access: Access) {
        super::fence();
        if !self.waiters().is_empty() {
            self.wake_one_of(SlotSet::ALL, access);
        }
    }

    #[inline(never)]
    pub(crate) fn wake_one_of(&self, among: SlotSet, access: Access) {
        if let Some(slot) = self.pop(among) {
            access.wake(slot);
        }
    }
}
