//! The tasks that wait for a tick.
//!
//! Falling asleep and being woken early take constant time, as does a tick at which nothing is
//! due. Deadlines are compared by their distance from `now`, which makes the wrap harmless.

use super::{PerTask, Slot, SlotSet};
use crate::config::{INITIAL_TICK, MAX_TASK_NUMBER};

pub(super) struct SleepQueue {
    sleepers: SlotSet,
    /// The last tick that the queue has dealt with.
    now: u32,
    /// No deadline is fewer ticks than this after `now`.
    quiet: u32,
    deadlines: PerTask<u32>,
}

impl SleepQueue {
    pub(super) const fn new() -> Self {
        Self {
            sleepers: SlotSet::EMPTY,
            now: INITIAL_TICK,
            quiet: 0,
            deadlines: PerTask::new([0; MAX_TASK_NUMBER]),
        }
    }

    /// Returns false, and does nothing, if the deadline has come already.
    pub(super) fn insert(&mut self, slot: Slot, deadline: u32) -> bool {
        let distance = deadline.wrapping_sub(self.now);
        let ahead = distance.cast_signed() > 0;
        if ahead {
            self.sleepers.insert(slot);
            self.deadlines[slot] = deadline;
            self.quiet = self.quiet.min(distance);
        }
        ahead
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, slot: Slot) {
        self.sleepers.remove(slot);
    }

    /// Moves on to the tick `now`, and returns the sleepers whose time has come.
    pub(super) fn advance(&mut self, now: u32) -> SlotSet {
        let elapsed = now.wrapping_sub(self.now);
        let mut due = SlotSet::EMPTY;
        self.now = now;
        if elapsed < self.quiet {
            self.quiet -= elapsed;
            return due;
        }
        self.quiet = u32::MAX;
        for slot in self.sleepers.iter() {
            let distance = self.deadlines[slot].wrapping_sub(now);
            if distance.cast_signed() > 0 {
                self.quiet = self.quiet.min(distance);
            } else {
                due.insert(slot);
            }
        }
        due
    }
}
