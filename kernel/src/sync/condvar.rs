//! The condition variable.

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicU32;

use super::{Lockable, UnlockableGuard};
use crate::arch::switch::current;
use crate::sched::{self, SharedSlotSet, WaitQueue};

/// Lets tasks wait until a condition of their own holds.
///
/// A notification goes to the waiters in turn until one finds its condition true, so tasks that
/// wait for different things can share a `CondVar`.
pub struct CondVar {
    waiters: WaitQueue,
    /// Counts notifications, so that a task can tell if one came while it tested its condition.
    notifications: AtomicU32,
    /// The tasks that have not tested their condition since the last notification.
    untested: SharedSlotSet,
}

/// A notification that a woken task has. Dropping it, also in a panic, passes it on.
struct Turn<'a>(&'a CondVar);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let condvar = self.0;
        sched::enter(|access| condvar.waiters.wake_one_of(condvar.untested.get(), access));
    }
}

impl CondVar {
    /// A condition variable with no waiter.
    pub const fn new() -> Self {
        Self {
            waiters: WaitQueue::new(),
            notifications: AtomicU32::new(0),
            untested: SharedSlotSet::new(),
        }
    }

    /// Blocks until `condition` holds. It is tested with the lock held, at once and after each
    /// wake-up. In between the lock is released.
    #[track_caller]
    pub fn wait_until<'a, G: UnlockableGuard<'a>>(
        &self,
        guard: G,
        condition: impl FnMut(&mut G) -> bool,
    ) -> G {
        self.wait(guard, condition, G::unlock, |lock| lock.relock())
    }

    /// Blocks until `condition` holds. It is tested at once and after each wake-up.
    #[track_caller]
    pub fn wait_without_lock_until(&self, mut condition: impl FnMut() -> bool) {
        self.wait((), |()| condition(), drop, drop);
    }

    /// Lets one waiting task go on, if the condition of any holds.
    pub fn notify_one_allow_isr(&self) {
        sched::enter(|access| {
            self.notifications.fetch_add(1, Relaxed);
            sched::fence();
            self.untested.add(self.waiters.waiters());
            self.waiters.wake_one(access);
        });
    }

    #[track_caller]
    fn wait<G, L>(
        &self,
        mut guard: G,
        mut condition: impl FnMut(&mut G) -> bool,
        unlock: impl Fn(G) -> L,
        lock: impl Fn(L) -> G,
    ) -> G {
        sched::assert_may_block();
        let mut turn = None;
        loop {
            self.untested.remove(current());
            let seen = self.notifications.load(Relaxed);
            sched::fence();
            if condition(&mut guard) {
                core::mem::forget(turn);
                return guard;
            }
            let unlocked = unlock(guard);
            drop(turn);
            sched::assert_may_block();
            let woken = self
                .waiters
                .wait_unless(|| self.notifications.load(Relaxed) != seen);
            turn = woken.then(|| Turn(self));
            guard = lock(unlocked);
        }
    }
}

impl Default for CondVar {
    fn default() -> Self {
        Self::new()
    }
}
