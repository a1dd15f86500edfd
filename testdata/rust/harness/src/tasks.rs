//! Measures tasks that share the main stack: first each one alone, then all of them nested.

use core::{
    ffi::CStr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

static NESTING: AtomicBool = AtomicBool::new(false);

/// Does the work of the task `name`, and measures it while tasks still run alone.
#[inline(always)]
pub fn measured(name: &'static CStr, work: impl FnOnce()) {
    let alone = !NESTING.load(Relaxed);
    if alone {
        // SAFETY: the name is a static C string, and nothing lives below SP.
        unsafe { crate::probe_begin(name.as_ptr()) };
    }
    in_own_frame(work);
    if alone {
        crate::probe_end();
    }
}

#[inline(never)]
fn in_own_frame(work: impl FnOnce()) {
    work();
}

/// From now on, tasks preempt each other and only the stack as a whole is measured.
pub fn start_nesting() {
    NESTING.store(true, Relaxed);
    crate::begin_system();
}

/// Runs `preempt` unless tasks still run alone.
#[inline(always)]
pub fn when_nesting(preempt: impl FnOnce()) {
    if NESTING.load(Relaxed) {
        preempt();
    }
}
