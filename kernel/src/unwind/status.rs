//! How far each task and handler is into a panic.
//!
//! The compiler may believe that a call which unwinds writes no memory, so the reads are volatile.

#![allow(unsafe_code)]

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::{AtomicU8, AtomicUsize};

use crate::arch::{self, CORE_EXCEPTIONS, INTERRUPTS, switch::current};
use crate::config::MAX_TASK_NUMBER;
use crate::sched::{PerTask, fence};

pub(super) const UNWINDING: u8 = 1 << 0;
/// Inside the panic hook.
pub(super) const REPORTING: u8 = 1 << 1;
/// Inside the application's own `catch_unwind`.
pub(super) const CATCHING: u8 = 1 << 2;

const EXCEPTIONS: usize = CORE_EXCEPTIONS + INTERRUPTS;

static TASKS: PerTask<AtomicU8> = PerTask::new([const { AtomicU8::new(0) }; MAX_TASK_NUMBER]);
static HANDLERS: [AtomicU8; EXCEPTIONS] = [const { AtomicU8::new(0) }; EXCEPTIONS];
/// How many contexts are unwinding. Nearly always 0, which spares every unlock the look-up.
static UNWINDING_CONTEXTS: AtomicUsize = AtomicUsize::new(0);

/// The flags of one context, which only that context uses.
#[derive(Clone, Copy)]
pub(super) struct Status(&'static AtomicU8);

impl Status {
    #[inline(never)]
    pub(super) fn current() -> Self {
        Self(match arch::active_exception() {
            0 => &TASKS[current()],
            exception => &HANDLERS[exception as usize % EXCEPTIONS],
        })
    }

    pub(super) fn get(self) -> u8 {
        // SAFETY: no other context writes this byte.
        unsafe { self.0.as_ptr().read_volatile() }
    }

    #[inline(never)]
    pub(super) fn set(self, flags: u8) {
        let change =
            usize::from(flags & UNWINDING).wrapping_sub(usize::from(self.get() & UNWINDING));
        UNWINDING_CONTEXTS.fetch_add(change, Relaxed);
        self.0.store(flags, Relaxed);
        fence();
    }
}

#[inline(always)]
pub(crate) fn is_unwinding() -> bool {
    // SAFETY: an aligned word is read in one access, so a preempting update cannot tear it.
    let any = unsafe { UNWINDING_CONTEXTS.as_ptr().read_volatile() } != 0;
    any && {
        core::hint::cold_path();
        Status::current().get() & UNWINDING != 0
    }
}
