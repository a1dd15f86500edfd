//! The scheduler, and the lock around it.
//!
//! One soft-lock covers the ready queue, the sleep queue, the wait queues and the mailboxes, since
//! nearly every operation on one of them touches the ready queue too. No switch is requested while
//! it is held, so a task always gets full access, and runs to the end of its operation before any
//! other task does. Code under the lock never panics and never calls the application.

#[cfg(not(feature = "soft-lock"))]
mod masking_lock;
mod rank;
mod ready_queue;
mod scheduler;
mod sleep_queue;
mod slot;
#[cfg(feature = "soft-lock")]
mod soft_lock;
mod wait_queue;

use core::sync::atomic;

#[cfg(not(feature = "soft-lock"))]
use masking_lock::MaskingLock as Lock;
pub(crate) use rank::priority;
pub(crate) use scheduler::Scheduler;
pub(crate) use slot::{PerTask, SharedSlotSet, Slot, SlotSet};
#[cfg(feature = "soft-lock")]
use soft_lock::SoftLock as Lock;
pub(crate) use wait_queue::WaitQueue;

use crate::arch::{self, switch};
use crate::debug::cpu_load;
use crate::debug::fault::{Fault, halt};
use crate::interrupt::owned;

static SCHEDULER: Lock<Scheduler> = Lock::new(Scheduler::new());

/// The tasks that handlers with partial access have woken.
static DEFERRED_WAKES: SharedSlotSet = SharedSlotSet::new();

pub(crate) enum Access<'a> {
    Full(&'a mut Scheduler),
    /// A handler has preempted the holder of the lock.
    Partial,
}

impl Access<'_> {
    /// Wakes a task: now, or before the holder of the lock goes on.
    #[inline(always)]
    pub(crate) fn wake(self, slot: Slot) {
        match self {
            Self::Full(scheduler) => scheduler.wake(slot),
            Self::Partial => DEFERRED_WAKES.add(SlotSet::of(slot)),
        }
    }
}

#[cfg(feature = "soft-lock")]
impl soft_lock::Deferred for Scheduler {
    fn catch_up(&mut self) {
        self.wake_in_order(DEFERRED_WAKES.take());
        self.advance(crate::time::get_tick());
        announce_choice();
    }
}

/// Runs `operation` under the lock, from any context, and then switches tasks if it must.
#[inline(always)]
pub(crate) fn enter<R>(operation: impl FnOnce(Access) -> R) -> R {
    let (result, full) = SCHEDULER.with(
        #[inline(always)]
        |scheduler| {
            let full = scheduler.is_some();
            let result = operation(scheduler.map_or(Access::Partial, Access::Full));
            if full {
                announce_choice();
            } else {
                owned::hold_all();
            }
            result
        },
    );
    if full {
        switch::follow_scheduler();
    }
    result
}

/// As [`enter`], for a task.
#[inline(always)]
pub(crate) fn lock<R>(operation: impl FnOnce(&mut Scheduler) -> R) -> R {
    enter(
        #[inline(always)]
        |access| match access {
            Access::Full(scheduler) => operation(scheduler),
            Access::Partial => reentered(),
        },
    )
}

#[cold]
#[inline(never)]
fn reentered() -> ! {
    halt(Fault::SchedulerReentered)
}

/// Tells the optional parts which task is to run. The linker drops those that are not used.
#[inline(always)]
fn announce_choice() {
    owned::follow_scheduler();
    cpu_load::follow_scheduler();
}

/// Keeps the compiler from reordering accesses that a handler must see in order.
#[inline(always)]
pub(crate) fn fence() {
    atomic::compiler_fence(atomic::Ordering::SeqCst);
}

#[inline(always)]
pub(crate) fn may_block() -> bool {
    !(arch::switch_is_masked() || switch::Suspension::is_active())
}

/// Every blocking call starts with this, even if it could go on without waiting.
#[inline(always)]
#[track_caller]
pub(crate) fn assert_may_block() {
    if !may_block() {
        refuse_to_block();
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn refuse_to_block() -> ! {
    if arch::in_handler() {
        panic!("an interrupt handler cannot block");
    }
    panic!("a task cannot block while switching is suspended or all interrupts are masked");
}

#[inline(always)]
#[track_caller]
pub(crate) fn assert_in_task() {
    assert!(
        !arch::in_handler(),
        "only a task can make this call, not an interrupt handler"
    );
}

/// Whether handlers have left work for the holder of the lock.
pub(crate) fn is_behind() -> bool {
    SCHEDULER.is_pending()
}

#[cfg(feature = "seg-stack")]
pub(crate) fn is_locked() -> bool {
    SCHEDULER.is_locked()
}
