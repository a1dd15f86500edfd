//! The soft-lock of the paper's section 4.3: exclusion between contexts that nest, with no waiting
//! and no masking.
//!
//! Whoever finds the lock free gets *full* access. A handler that preempts the holder gets
//! *partial* access: it may only leave a note, in atomics of its own, and the holder acts on the
//! note before it goes on.
//!
//! Plain loads and stores are enough, because contexts nest: whatever preempts the code below runs
//! to its end first, and leaves `locked` as it found it. The user of the lock must therefore never
//! switch tasks while it is held.
//!
//! The host tests compile this file against atomics that preempt it at every step.

#![allow(unsafe_code)]

use core::cell::UnsafeCell;

use super::atomic::Ordering::{Relaxed, SeqCst};
use super::atomic::{AtomicBool, compiler_fence};

/// Data whose updates can be left to the holder of the lock.
pub(crate) trait Deferred {
    /// Acts on every note that partial accesses have left.
    fn catch_up(&mut self);
}

#[repr(C)]
pub(crate) struct SoftLock<T> {
    locked: AtomicBool,
    /// A partial access has happened since the last `catch_up` began.
    pending: AtomicBool,
    data: UnsafeCell<T>,
}

// SAFETY: on one core, `with` lends the data to one context at a time.
unsafe impl<T: Send> Sync for SoftLock<T> {}

impl<T: Deferred> SoftLock<T> {
    pub(crate) const fn new(data: T) -> Self {
        Self {
            locked: AtomicBool::new(false),
            pending: AtomicBool::new(false),
            data: UnsafeCell::new(data),
        }
    }

    /// Runs `operation` with the data, or with `None` if a preempted context holds the lock. The
    /// flag beside the result is true if the access was full.
    #[inline(always)]
    pub(crate) fn with<R>(&self, operation: impl FnOnce(Option<&mut T>) -> R) -> (R, bool) {
        if self.locked.load(Relaxed) {
            core::hint::cold_path();
            self.pending.store(true, Relaxed);
            return (operation(None), false);
        }
        let result = self.hold(|data| operation(Some(data)));
        if self.is_pending() {
            self.run_deferred();
        }
        (result, true)
    }

    #[allow(dead_code, reason = "only guards ask")]
    pub(crate) fn is_locked(&self) -> bool {
        self.locked.load(Relaxed)
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.pending.load(Relaxed)
    }

    #[cold]
    #[inline(never)]
    fn run_deferred(&self) {
        loop {
            self.hold(|data| {
                self.pending.store(false, Relaxed);
                compiler_fence(SeqCst);
                data.catch_up();
            });
            // The re-check: a note may have come after `catch_up` looked for it.
            if !self.is_pending() {
                break;
            }
        }
    }

    /// The caller has seen that no context below it holds the lock.
    #[inline(always)]
    fn hold<R>(&self, operation: impl FnOnce(&mut T) -> R) -> R {
        self.locked.store(true, Relaxed);
        compiler_fence(SeqCst);
        // SAFETY: no context below holds the lock, and any that preempts finds it locked.
        let result = operation(unsafe { &mut *self.data.get() });
        compiler_fence(SeqCst);
        self.locked.store(false, Relaxed);
        compiler_fence(SeqCst);
        result
    }
}
