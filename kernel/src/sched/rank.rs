//! The order in which waiting tasks are served: by priority, then first come, first served.
//!
//! It is kept outside the scheduler's lock, so that a handler with partial access can read it.
//! Only the holder of the lock writes it.

use core::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use super::{PerTask, Slot, SlotSet};
use crate::config::MAX_TASK_NUMBER;

static PRIORITIES: PerTask<AtomicU8> = PerTask::new([const { AtomicU8::new(0) }; MAX_TASK_NUMBER]);
static TICKETS: PerTask<AtomicU32> = PerTask::new([const { AtomicU32::new(0) }; MAX_TASK_NUMBER]);
static LAST_TICKET: AtomicU32 = AtomicU32::new(0);

/// The priority that the task runs at, with whatever it has inherited.
#[inline(always)]
pub(crate) fn priority(slot: Slot) -> u8 {
    PRIORITIES[slot].load(Relaxed)
}

pub(super) fn set_priority(slot: Slot, priority: u8) {
    PRIORITIES[slot].store(priority, Relaxed);
}

/// Puts the task behind all that already wait.
#[inline(always)]
pub(super) fn draw_ticket(slot: Slot) {
    let ticket = LAST_TICKET.load(Relaxed).wrapping_add(1);
    LAST_TICKET.store(ticket, Relaxed);
    TICKETS[slot].store(ticket, Relaxed);
}

/// The task among `slots` whose turn it is.
#[inline]
pub(super) fn first(slots: SlotSet) -> Option<Slot> {
    let age = |slot| {
        LAST_TICKET
            .load(Relaxed)
            .wrapping_sub(TICKETS[slot].load(Relaxed))
    };
    slots.iter().reduce(|best, other| {
        let ahead = priority(other) < priority(best)
            || priority(other) == priority(best) && age(other) > age(best);
        if ahead { other } else { best }
    })
}
