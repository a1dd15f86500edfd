//! The tasks that can run: a ring for each priority, and a word that says which rings have any.
//! Every operation takes constant time. The running task stays in its ring.

use super::{PerTask, Slot};
use crate::config::MAX_TASK_NUMBER;

const LEVELS: usize = u32::BITS as usize;

#[derive(Clone, Copy)]
struct Links {
    behind: Slot,
    ahead: Slot,
}

#[repr(C)]
pub(super) struct ReadyQueue {
    occupied: u32,
    fronts: [Slot; LEVELS],
    links: PerTask<Links>,
}

#[inline(always)]
fn level(priority: u8) -> usize {
    usize::from(priority) % LEVELS
}

impl ReadyQueue {
    pub(super) const fn new() -> Self {
        let unused = Links {
            behind: Slot::IDLE,
            ahead: Slot::IDLE,
        };
        Self {
            occupied: 0,
            fronts: [Slot::IDLE; LEVELS],
            links: PerTask::new([unused; MAX_TASK_NUMBER]),
        }
    }

    /// The front of the most urgent ring. The idle task is always there.
    #[inline(always)]
    pub(super) fn first(&self) -> Slot {
        self.fronts[level(self.occupied.trailing_zeros() as u8)]
    }

    #[inline(always)]
    pub(super) fn push_back(&mut self, slot: Slot, priority: u8) {
        let level = level(priority);
        if self.occupied & 1 << level == 0 {
            self.occupied |= 1 << level;
            self.fronts[level] = slot;
            self.links[slot] = Links {
                behind: slot,
                ahead: slot,
            };
        } else {
            let front = self.fronts[level];
            let back = self.links[front].ahead;
            self.links[slot] = Links {
                behind: front,
                ahead: back,
            };
            self.links[back].behind = slot;
            self.links[front].ahead = slot;
        }
    }

    pub(super) fn push_front(&mut self, slot: Slot, priority: u8) {
        self.push_back(slot, priority);
        self.fronts[level(priority)] = slot;
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, slot: Slot, priority: u8) {
        let Links { behind, ahead } = self.links[slot];
        if behind == slot {
            self.occupied &= !(1 << level(priority));
        } else {
            self.links[ahead].behind = behind;
            self.links[behind].ahead = ahead;
            self.step_back(slot, priority);
        }
    }

    #[inline(always)]
    pub(super) fn has_equals(&self, slot: Slot) -> bool {
        self.links[slot].behind != slot
    }

    /// If the task is at the front of its ring, makes it the last.
    #[inline(always)]
    pub(super) fn step_back(&mut self, slot: Slot, priority: u8) {
        if self.fronts[level(priority)] == slot {
            self.fronts[level(priority)] = self.links[slot].behind;
        }
    }
}
