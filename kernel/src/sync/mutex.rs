//! The mutex with priority inheritance.
//!
//! Without contention, locking and unlocking are one compare-and-swap each. With it, every waiter
//! lends its priority to the owner or, from an unlock until the next lock, to the waiter that was
//! woken.

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::{AtomicBool, AtomicU32};

use super::lock::{Guard, HoldOff, Interrupts, Lock, Nothing, Protocol};
use crate::arch::{self, switch::current};
use crate::sched::{self, Scheduler, Slot, SlotSet, WaitQueue};
use crate::unwind;

/// A lock whose owner inherits the priority of the tasks that wait for it, also through a chain of
/// other mutexes. Locking one that the task already holds panics.
///
/// Only values that may move between tasks can be shared through it.
pub type Mutex<T> = Lock<T, Inheritance, Nothing>;
/// Holds a [`Mutex`].
pub type MutexGuard<'a, T> = Guard<'a, T, Inheritance, Nothing>;

/// A [`Mutex`] that masks the interrupts `I` while it is held or waited for.
pub type MutexIrqSafe<T, I> = Lock<T, Inheritance, Interrupts<I>>;
/// Holds a [`MutexIrqSafe`].
pub type MutexIrqSafeGuard<'a, T, I> = Guard<'a, T, Inheritance, Interrupts<I>>;

impl<T, H: HoldOff> Lock<T, Inheritance, H> {
    /// An unlocked mutex.
    pub const fn new(value: T) -> Self {
        Self::with_protocol(Inheritance::new(), value)
    }
}

impl<T: ?Sized, H> Lock<T, Inheritance, H> {
    /// Whether a holder has ever released it while unwinding. It can be locked all the same.
    pub fn is_poisoned(&self) -> bool {
        self.protocol.is_poisoned()
    }
}

const FREE: u32 = 0;
/// The owner is the task whose slot is in the low byte.
const TASK: u32 = 1 << 8;
const HANDLER: u32 = 1 << 9;
/// Tasks wait, so the next lock or unlock must go through the scheduler.
const CONTENDED: u32 = 1 << 10;

enum Attempt {
    Acquired,
    Held,
    HeldByCaller,
}

pub struct Inheritance {
    state: AtomicU32,
    waiters: WaitQueue,
    poisoned: AtomicBool,
}

#[inline(always)]
fn owned_by(slot: Slot) -> u32 {
    TASK | u32::from(slot.number())
}

fn owner(state: u32) -> Option<Slot> {
    (state & TASK != 0).then_some(Slot::new(state as u8))
}

impl Inheritance {
    pub(super) const fn new() -> Self {
        Self {
            state: AtomicU32::new(FREE),
            waiters: WaitQueue::new(),
            poisoned: AtomicBool::new(false),
        }
    }

    pub(super) fn is_poisoned(&self) -> bool {
        self.poisoned.load(Relaxed)
    }

    #[inline(always)]
    fn replace(&self, old: u32, new: u32) -> bool {
        sched::fence();
        let replaced = self
            .state
            .compare_exchange(old, new, Relaxed, Relaxed)
            .is_ok();
        sched::fence();
        replaced
    }

    #[inline(always)]
    fn acquire_uncontended(&self) -> bool {
        !arch::in_handler() && self.replace(FREE, owned_by(current()))
    }

    #[inline(never)]
    fn attempt(&self, wait: bool) -> Attempt {
        if !arch::in_handler() {
            return sched::lock(|scheduler| self.attempt_as_task(scheduler, wait));
        }
        // No task runs before the handler unlocks, so the waiters are none of its business.
        let free = self.state.load(Relaxed) & CONTENDED;
        if self.replace(free, free | HANDLER) {
            Attempt::Acquired
        } else {
            Attempt::Held
        }
    }

    fn attempt_as_task(&self, scheduler: &mut Scheduler, wait: bool) -> Attempt {
        let me = current();
        // A task that was woken because the owner was abandoned is still in the queue.
        if self.waiters.leave() {
            scheduler.lend(SlotSet::of(me), None);
        }
        let state = self.state.load(Relaxed);
        let orphaned = owner(state).is_some_and(|owner| scheduler.is_abandoned(owner));
        if state & (TASK | HANDLER) == 0 || orphaned {
            let waiters = self.waiters.waiters();
            if self.replace(state, owned_by(me) | contention(waiters)) {
                self.poisoned.store(self.is_poisoned() || orphaned, Relaxed);
                scheduler.lend(waiters, Some(me));
                return Attempt::Acquired;
            }
        } else if owner(state) == Some(me) {
            return Attempt::HeldByCaller;
        } else if wait && self.replace(state, state | CONTENDED) {
            self.waiters.join(scheduler);
            scheduler.block();
            scheduler.lend(SlotSet::of(me), owner(state));
        }
        Attempt::Held
    }

    #[inline(never)]
    #[track_caller]
    fn acquire_contended(&self) {
        loop {
            match self.attempt(sched::may_block()) {
                Attempt::Acquired => return,
                Attempt::Held => sched::assert_may_block(),
                Attempt::HeldByCaller => panic!("a task has locked a mutex that it already holds"),
            }
        }
    }

    #[inline(never)]
    fn release_contended(&self) {
        sched::fence();
        if self.state.load(Relaxed) & HANDLER != 0 {
            self.state.fetch_and(!HANDLER, Relaxed);
            return;
        }
        sched::lock(|scheduler| {
            let heir = self.waiters.pop(SlotSet::ALL);
            let others = self.waiters.waiters();
            self.state.store(contention(others), Relaxed);
            if let Some(heir) = heir {
                scheduler.wake_in_order(SlotSet::of(heir));
                scheduler.lend(SlotSet::of(heir), None);
                scheduler.lend(others, Some(heir));
            }
        });
    }
}

fn contention(waiters: SlotSet) -> u32 {
    if waiters.is_empty() { FREE } else { CONTENDED }
}

impl Protocol for Inheritance {
    #[inline]
    fn acquire(&self) {
        if !self.acquire_uncontended() {
            self.acquire_contended();
        }
    }

    #[inline]
    fn try_acquire(&self) -> bool {
        self.acquire_uncontended() || matches!(self.attempt(false), Attempt::Acquired)
    }

    #[inline(never)]
    fn release(&self) {
        if unwind::is_unwinding() {
            self.poisoned.store(true, Relaxed);
        }
        if !self.replace(owned_by(current()), FREE) {
            self.release_contended();
        }
    }
}
