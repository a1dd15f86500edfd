//! How a task begins and ends.
//!
//! Each closure type has an entry function of its own, whose address goes straight into the task's
//! first exception frame. No call is indirect, and a stack analyzer finds one root for each.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::{AtomicPtr, AtomicU8, Ordering::Relaxed};

use super::stack::{self, StackRequest};
use super::{TaskBuildError, plan};
use crate::arch::switch::{self, Entry, Suspension, current};
use crate::config::{
    IDLE_TASK_ID, MAIN_TASK_ID, MAIN_TASK_INITIAL_STACK_SIZE, MAIN_TASK_PRIORITY, MAX_TASK_NUMBER,
    TASK_PRIORITY_LEVELS,
};
use crate::debug::fault::{Fault, halt};
use crate::interrupt::owned;
use crate::sched::{self, PerTask};
use crate::{arch, heap, unwind};

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub(super) id: u8,
    pub(super) priority: u8,
    /// Whether a stack without a proved bound starts small.
    pub(super) is_dynamic: bool,
    pub(super) stack: StackRequest,
}

impl Settings {
    /// Shows the analyzer these settings. Every function from the application's spawn down to here
    /// is inlined, so that they are constants.
    #[inline(always)]
    pub(super) fn declare(&self, entry: Entry) {
        plan::declare(entry, self.priority, self.stack.limit);
    }
}

static IDS: PerTask<AtomicU8> = PerTask::new([const { AtomicU8::new(0) }; MAX_TASK_NUMBER]);
static STACKS: PerTask<AtomicPtr<u8>> =
    PerTask::new([const { AtomicPtr::new(null_mut()) }; MAX_TASK_NUMBER]);

pub(super) fn current_id() -> u8 {
    IDS[current()].load(Relaxed)
}

/// Creates a task that calls `entry(argument)`.
///
/// # Safety
///
/// The caller is not a handler, and that call is sound in another task.
#[inline(never)]
pub(super) unsafe fn launch(
    settings: &Settings,
    entry: Entry,
    argument: *mut (),
) -> Result<(), TaskBuildError> {
    let memory = stack::allocate(settings, entry).ok_or(TaskBuildError::NoStack)?;
    sched::lock(|scheduler| {
        let Some(slot) = scheduler.free_slot() else {
            // SAFETY: no task has been given the stack.
            unsafe { stack::retire(memory.cast()) };
            return Err(TaskBuildError::NoMoreTask);
        };
        IDS[slot].store(settings.id, Relaxed);
        STACKS[slot].store(memory.as_ptr().cast(), Relaxed);
        // SAFETY: the slot is free, the stack is new, and the caller vouches for the call.
        unsafe { switch::prepare(slot, memory, entry, argument) };
        scheduler.admit(slot, settings.priority);
        Ok(())
    })
}

/// Creates a task that owns `value`, and drops the value if that fails.
///
/// # Safety
///
/// As [`launch`], where the argument is a `Box<T>`.
pub(super) unsafe fn launch_with<T>(
    settings: &Settings,
    entry: Entry,
    value: T,
) -> Result<(), TaskBuildError> {
    let argument = Box::into_raw(heap::try_box(value).ok_or(TaskBuildError::NoStack)?);
    // SAFETY: passed on from the caller. After a failure, no task has the box.
    unsafe {
        launch(settings, entry, argument.cast()).inspect_err(|_| drop(Box::from_raw(argument)))
    }
}

/// The caller is not a handler.
#[inline(always)]
pub(super) fn spawn<F: FnOnce() + Send + 'static>(
    settings: &Settings,
    entry: F,
) -> Result<(), TaskBuildError> {
    settings.declare(task_entry::<F>);
    // SAFETY: `task_entry::<F>` takes a `Box<F>`, which may go to another task.
    unsafe { launch_with(settings, task_entry::<F>, entry) }
}

unsafe extern "C-unwind" fn task_entry<F: FnOnce()>(entry: *mut ()) -> ! {
    // SAFETY: `spawn` made the box for this task alone.
    let outcome = unwind::contain(unsafe { Box::from_raw(entry.cast::<F>()) });
    exit(outcome.is_err())
}

pub(crate) fn spawn_idle_and_main(
    main: impl FnOnce() + Send + 'static,
) -> Result<(), TaskBuildError> {
    let idle = Settings {
        id: IDLE_TASK_ID,
        // Below every level that an application can ask for.
        priority: TASK_PRIORITY_LEVELS,
        is_dynamic: true,
        stack: StackRequest {
            limit: 0,
            initial_size: 0,
        },
    };
    // SAFETY: start-up is not a handler, and `idle_task` ignores its argument.
    unsafe { launch(&idle, idle_task, null_mut()) }?;
    let stack = StackRequest {
        limit: 0,
        initial_size: MAIN_TASK_INITIAL_STACK_SIZE,
    };
    spawn(
        &Settings {
            id: MAIN_TASK_ID,
            priority: MAIN_TASK_PRIORITY,
            is_dynamic: true,
            stack,
        },
        main,
    )
}

extern "C-unwind" fn idle_task(_: *mut ()) -> ! {
    loop {
        cortex_m::asm::wfi();
    }
}

/// Ends the current task and frees its stack.
pub(super) fn exit(has_failed: bool) -> ! {
    stack::settle(has_failed);
    leave(false)
}

/// Stops the current task, which cannot be unwound. Its stack stays, since the values on it have
/// not been dropped and may be pinned or lent.
#[cfg(feature = "unwind")]
pub(crate) fn abandon() -> ! {
    super::breathing::give_up_work();
    leave(true)
}

#[inline(never)]
fn leave(abandoned: bool) -> ! {
    if !Suspension::is_active() {
        arch::unmask_interrupts();
        sched::lock(|scheduler| {
            owned::disown_all(scheduler);
            if abandoned {
                return scheduler.abandon();
            }
            if let Some(bottom) = NonNull::new(STACKS[current()].load(Relaxed)) {
                // SAFETY: the switch follows this lock, and the task is at the top of its stack.
                unsafe { stack::retire(bottom) };
            }
            scheduler.end();
        });
    }
    // Only a guard that was never dropped can have held the switch back.
    halt(Fault::SwitchingSuspended { task: current_id() })
}
