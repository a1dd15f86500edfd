//! The mutex with the immediate priority-ceiling protocol.

use core::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::lock::{Guard, Lock, Nothing, Protocol};
use super::mutex::Inheritance;
use crate::arch::{self, switch::current};
use crate::config::{MAX_TASK_NUMBER, TASK_PRIORITY_LEVELS};
use crate::sched::{self, PerTask};

/// A lock that raises its holder at once to a *ceiling*: the priority of its most urgent user.
///
/// No other user can then start, so tasks that share only ceiling mutexes cannot deadlock, and a
/// task waits for at most one critical section of a less urgent one. Both promises assume that
/// nobody blocks or yields while holding one. If somebody does, it works as a
/// [`Mutex`](super::Mutex).
///
/// `lock` and `try_lock` panic in a task whose own priority is more urgent than the ceiling.
pub type CeilingMutex<T> = Lock<T, Ceiling, Nothing>;
/// Holds a [`CeilingMutex`].
pub type CeilingMutexGuard<'a, T> = Guard<'a, T, Ceiling, Nothing>;

impl<T> CeilingMutex<T> {
    /// An unlocked mutex.
    ///
    /// # Panics
    ///
    /// If `ceiling` is not a task priority.
    pub const fn new(ceiling: u8, value: T) -> Self {
        assert!(
            ceiling < TASK_PRIORITY_LEVELS,
            "a ceiling must be a task priority"
        );
        Self::with_protocol(
            Ceiling {
                level: ceiling,
                mutex: Inheritance::new(),
            },
            value,
        )
    }
}

impl<T: ?Sized> CeilingMutex<T> {
    /// Whether a holder has ever released it while unwinding. It can be locked all the same.
    pub fn is_poisoned(&self) -> bool {
        self.protocol.mutex.is_poisoned()
    }
}

const LEVELS: usize = TASK_PRIORITY_LEVELS as usize;

/// How many mutexes each task holds at each level, so that it can release them in any order. A
/// count is valid while the scheduler has the task's bit for that level.
static HELD: PerTask<[AtomicU16; LEVELS]> =
    PerTask::new([const { [const { AtomicU16::new(0) }; LEVELS] }; MAX_TASK_NUMBER]);

pub struct Ceiling {
    level: u8,
    mutex: Inheritance,
}

impl Ceiling {
    /// Counts one mutex more or less. Returns false, and does nothing, if the ceiling is too low.
    #[inline(never)]
    fn count(&self, change: i16) -> bool {
        // A handler runs above every ceiling.
        if arch::in_handler() {
            return true;
        }
        let level = usize::from(self.level) % LEVELS;
        sched::lock(|scheduler| {
            if change > 0 && scheduler.base_priority() < self.level {
                return false;
            }
            let (held, levels) = (&HELD[current()][level], scheduler.ceilings());
            let before = if levels & 1 << level == 0 {
                0
            } else {
                held.load(Relaxed)
            };
            let after = before.saturating_add_signed(change);
            held.store(after, Relaxed);
            scheduler.set_ceilings(levels & !(1 << level) | u32::from(after > 0) << level);
            true
        })
    }

    #[track_caller]
    fn raise(&self) -> Raised<'_> {
        assert!(
            self.count(1),
            "a task is more urgent than the ceiling of a mutex that it locks"
        );
        Raised(self)
    }
}

/// Lowers the task again if it does not get the mutex after all.
struct Raised<'a>(&'a Ceiling);

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        self.0.count(-1);
    }
}

impl Protocol for Ceiling {
    fn acquire(&self) {
        let raised = self.raise();
        self.mutex.acquire();
        core::mem::forget(raised);
    }

    fn try_acquire(&self) -> bool {
        let raised = self.raise();
        let acquired = self.mutex.try_acquire();
        if acquired {
            core::mem::forget(raised);
        }
        acquired
    }

    fn release(&self) {
        self.mutex.release();
        self.count(-1);
    }
}
