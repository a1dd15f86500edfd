//! Tasks: threads with fixed priorities, of which 0 is the most urgent.
//!
//! Only a strictly more urgent task preempts, and there is no time slicing. A task that yields or
//! is preempted queues behind its equals.

mod breathing;
mod builder;
mod lifecycle;
mod overflow;
pub(crate) mod plan;
#[cfg(feature = "unwind")]
mod restart;
#[cfg(feature = "seg-stack")]
pub(crate) mod segmented_stack;
mod stack;

pub use breathing::{BreathingTaskBuilder, build_breathing};
pub use builder::{TaskBuildError, TaskBuilder, build};
pub use hopter_kernel_macros::main;
pub(crate) use lifecycle::spawn_idle_and_main;
pub use overflow::defer_overflow;
#[cfg(feature = "unwind")]
pub(crate) use {lifecycle::abandon, restart::on_failure};

#[doc(inline)]
pub use crate::__overflow_panics_in as overflow_panics_in;
use crate::config::IDLE_TASK_PRIORITY;
use crate::sched;

/// Lets the ready tasks of the same priority run first.
///
/// # Panics
///
/// In a handler.
#[track_caller]
pub fn yield_current() {
    sched::assert_in_task();
    sched::lock(|scheduler| scheduler.give_way());
}

/// Sets the current task's priority, and yields. Fails from [`IDLE_TASK_PRIORITY`] up.
///
/// # Panics
///
/// In a handler.
#[track_caller]
#[allow(clippy::result_unit_err, reason = "Hopter's interface")]
pub fn change_current_priority(priority: u8) -> Result<(), ()> {
    sched::assert_in_task();
    if priority >= IDLE_TASK_PRIORITY {
        return Err(());
    }
    move_to(priority);
    Ok(())
}

/// Puts the current task last among those of `priority`.
fn move_to(priority: u8) {
    sched::lock(|scheduler| {
        scheduler.set_base_priority(priority);
        scheduler.give_way();
    });
}

/// The identifier of the running task or, in a handler, of the interrupted one.
pub fn get_current_id() -> u8 {
    lifecycle::current_id()
}

/// The priority at which that task runs, with what it has from the mutexes that it holds.
pub fn get_current_priority() -> u8 {
    sched::priority(crate::arch::switch::current()).min(IDLE_TASK_PRIORITY)
}
