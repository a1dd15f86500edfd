//! Synchronization between tasks, and between tasks and handlers.
//!
//! Waiting tasks are served by priority, and among equals in the order in which they came. A woken
//! task tries again, and queues anew if another has been quicker.
//!
//! The calls that wait for a signal are never inlined, so that a delayed stack overflow can panic
//! before them.

mod ceiling;
mod channel;
mod condvar;
mod lock;
mod mailbox;
mod mutex;
mod ring;
mod semaphore;
mod spin;

#[cfg(not(armv6m))]
pub use alloc::sync::Arc;
/// ARMv6-M has no `alloc::sync`.
#[cfg(armv6m)]
pub use portable_atomic_util::Arc;

pub use ceiling::{CeilingMutex, CeilingMutexGuard};
pub use channel::{Consumer, Producer, create_channel};
pub use condvar::CondVar;
pub use lock::{Guard, Lock, Lockable, UnlockableGuard};
pub use mailbox::Mailbox;
pub use mutex::{Mutex, MutexGuard, MutexIrqSafe, MutexIrqSafeGuard};
pub use semaphore::Semaphore;
pub use spin::{
    Spin, SpinGuard, SpinIrqSafe, SpinIrqSafeGuard, SpinSchedIrqSafe, SpinSchedIrqSafeGuard,
    SpinSchedSafe, SpinSchedSafeGuard,
};
