//! What a task's failure leads to, as in the paper's section 4.2.2.
//!
//! All instances of a restartable task share one [`Program`]. Each clones the closure for itself,
//! so the panic path runs none of the application's code and needs no type.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};

use portable_atomic::{AtomicPtr, AtomicU8, AtomicU32};

use super::TaskBuildError;
use super::lifecycle::{self, Settings};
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
pub(super) fn spawn<F>(
    settings: &Settings,
    restart: Restart,
    closure: F,
) -> Result<(), TaskBuildError>
where
    F: FnOnce() + Send + Sync + Clone + 'static,
{
    let entry = restartable_task_entry::<F>;
    let lineage = Lineage {
        settings: *settings,
        entry,
        restart,
        instances: AtomicU8::new(1),
        streak: AtomicU8::new(0),
        started: AtomicU32::new(time::get_tick().wrapping_sub(RESTART_CALM_MS)),
    };
    // SAFETY: the entry takes a boxed `Program<F>`, which tasks may share, and counts as one instance.
    unsafe { lifecycle::launch_with(settings, entry, Program { lineage, closure }) }
}

unsafe extern "C" fn restartable_task_entry<F: FnOnce() + Clone>(shared: *mut ()) -> ! {
    // SAFETY: this task is counted in `instances`, which keeps the program alive.
    let program = unsafe { &*shared.cast::<Program<F>>() };
    let live = &LINEAGES[current()];
    live.store(shared.cast(), Relaxed);
    loop {
        program.lineage.pace();
        let failed = unwind::contain(|| program.closure.clone()()).is_err();
        if !failed || live.load(Relaxed).is_null() {
            break;
        }
    }
    live.store(null_mut(), Relaxed);
    if program.lineage.instances.fetch_sub(1, AcqRel) == 1 {
        // SAFETY: this was the last instance, and `spawn` made the box.
        _ = unwind::contain(|| drop(unsafe { Box::from_raw(shared.cast::<Program<F>>()) }));
    }
    lifecycle::exit()
}

impl Lineage {
    /// Makes a task that keeps failing rest for longer than its last instance lived, so that less
    /// urgent tasks get the CPU.
    #[inline(never)]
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

/// Called as the current task begins to unwind. It starts a successor if it can, and steps down
/// unless it is to restart in place.
pub(crate) fn on_failure() {
    let _suspension = Suspension::new();
    let priority = sched::lock(|scheduler| scheduler.base_priority());
    let shared = LINEAGES[current()].load(Relaxed);
    // SAFETY: the pointer is set only while this task is counted in `instances`.
    if let Some(lineage) = unsafe { shared.as_ref() } {
        if lineage.restart == Restart::InPlace || lineage.instances.load(Relaxed) > 1 {
            return;
        }
        let settings = Settings {
            priority,
            ..lineage.settings
        };
        // SAFETY: the entry and the program belong together, and the successor is counted before
        // the suspension lets it run.
        if unsafe { lifecycle::launch(&settings, lineage.entry, shared.cast()) }.is_err() {
            return;
        }
        lineage.instances.store(2, Relaxed);
        LINEAGES[current()].store(null_mut(), Relaxed);
    }
    sched::lock(|scheduler| {
        scheduler.set_base_priority(priority.max(UNWIND_PRIORITY));
        scheduler.give_way();
    });
}
