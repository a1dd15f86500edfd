//! What a task's failure leads to, as in the paper's section 4.2.2.
//!
//! All instances of a restartable task share one [`Program`]. Each clones the closure for itself,
//! so the panic path runs none of the application's code and needs no type.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::{AtomicPtr, AtomicU8, AtomicU32};

use super::lifecycle::{self, Settings};
use super::{TaskBuildError, stack};
use crate::arch::switch::{Entry, Suspension, current};
use crate::config::{MAX_TASK_NUMBER, RESTART_BURST, RESTART_CALM_MS, UNWIND_PRIORITY};
use crate::sched::{self, PerTask};
use crate::{time, unwind};

/// When the new instance starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Restart {
    /// At once, while the old one unwinds.
    Concurrent,
    /// When the old one has unwound, in its place.
    InPlace,
}

struct Lineage {
    settings: Settings,
    entry: Entry,
    restart: Restart,
    /// The instances that point here: the live one, and at most one that is unwinding.
    instances: AtomicU8,
    /// How many instances in a row have been short-lived.
    streak: AtomicU8,
    /// The tick at which the last instance started.
    started: AtomicU32,
}

/// A pointer to the program is one to its lineage too.
#[repr(C)]
struct Program<F> {
    lineage: Lineage,
    closure: F,
}

/// For each task, the lineage that it is the live instance of. Only the task itself uses its entry.
static LINEAGES: PerTask<AtomicPtr<Lineage>> =
    PerTask::new([const { AtomicPtr::new(null_mut()) }; MAX_TASK_NUMBER]);

/// The caller is not a handler.
#[inline(always)]
pub(super) fn spawn<F>(
    settings: &Settings,
    restart: Restart,
    closure: F,
) -> Result<(), TaskBuildError>
where
    F: FnOnce() + Send + Sync + Clone + 'static,
{
    let entry = restartable_task_entry::<F>;
    settings.declare(entry);
    let lineage = Lineage::new(settings, entry, restart);
    // SAFETY: the entry takes a boxed `Program<F>`, which tasks may share, and counts as one instance.
    unsafe { lifecycle::launch_with(settings, entry, Program { lineage, closure }) }
}

unsafe extern "C-unwind" fn restartable_task_entry<F: FnOnce() + Clone>(shared: *mut ()) -> ! {
    // SAFETY: this task is counted in `instances`, which keeps the program alive.
    let program = unsafe { &*shared.cast::<Program<F>>() };
    loop {
        program.lineage.go_live(shared);
        let failed = unwind::contain(|| program.closure.clone()()).is_err();
        if !runs_again(failed) {
            break;
        }
    }
    if program.lineage.instances.fetch_sub(1, Relaxed) == 1 {
        sched::fence();
        // SAFETY: this was the last instance, and `spawn` made the box.
        _ = unwind::contain(|| drop(unsafe { Box::from_raw(shared.cast::<Program<F>>()) }));
    }
    lifecycle::exit(false)
}

/// Whether the instance that has just ended is to restart in place.
#[inline(never)]
fn runs_again(has_failed: bool) -> bool {
    let has_failed = stack::settle(has_failed);
    step_down() && has_failed
}

/// Returns whether the current task was still the live instance, and so has no successor.
fn step_down() -> bool {
    sched::fence();
    !LINEAGES[current()].swap(null_mut(), Relaxed).is_null()
}

impl Lineage {
    #[inline(never)]
    fn new(settings: &Settings, entry: Entry, restart: Restart) -> Self {
        Self {
            settings: *settings,
            entry,
            restart,
            instances: AtomicU8::new(1),
            streak: AtomicU8::new(0),
            started: AtomicU32::new(time::get_tick().wrapping_sub(RESTART_CALM_MS)),
        }
    }

    /// Makes the current task the live instance of `program`, whose lineage this is.
    #[inline(never)]
    fn go_live(&self, program: *mut ()) {
        LINEAGES[current()].store(program.cast(), Relaxed);
        self.pace();
    }

    /// Makes a task that keeps failing rest for longer than its last instance lived, so that less
    /// urgent tasks get the CPU.
    fn pace(&self) {
        let now = time::get_tick();
        let lived = now.wrapping_sub(self.started.load(Relaxed));
        let streak = self.streak.load(Relaxed);
        if lived >= RESTART_CALM_MS {
            self.streak.store(0, Relaxed);
        } else if streak < RESTART_BURST {
            self.streak.store(streak.wrapping_add(1), Relaxed);
        } else if sched::may_block() {
            time::sleep_until(now.wrapping_add(lived).wrapping_add(1));
        }
        self.started.store(time::get_tick(), Relaxed);
    }
}

/// Called as the current task begins to unwind. It starts a successor if it can, and falls to
/// `UNWIND_PRIORITY` unless it is to restart in place.
pub(crate) fn on_failure() {
    Suspension::during(|| {
        let priority = sched::lock(|scheduler| scheduler.base_priority());
        if hand_over(priority) {
            super::move_to(priority.max(UNWIND_PRIORITY));
        }
    });
}

/// Returns false if the task is to restart in place. Switching is suspended.
fn hand_over(priority: u8) -> bool {
    let shared = LINEAGES[current()].load(Relaxed);
    // SAFETY: the pointer is set only while this task is counted in `instances`.
    let Some(lineage) = (unsafe { shared.as_ref() }) else {
        return true;
    };
    let settings = Settings {
        priority,
        ..lineage.settings
    };
    let succeeded = lineage.restart == Restart::Concurrent
        && lineage.instances.load(Relaxed) == 1
        // SAFETY: the entry and the program belong together, and the successor is counted before
        // the suspension lets it run.
        && unsafe { lifecycle::launch(&settings, lineage.entry, shared.cast()) }.is_ok();
    if succeeded {
        lineage.instances.store(2, Relaxed);
        step_down();
    }
    succeeded
}
