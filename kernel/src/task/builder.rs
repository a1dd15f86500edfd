//! Describing a task, and spawning it.
//!
//! All of it is inlined, so that the analyzer finds the priority and the limit as constants.

use super::lifecycle::{self, Settings};
#[cfg(feature = "unwind")]
use super::restart::{self, Restart};
use super::stack::StackRequest;
use crate::config::{
    ALLOW_DYNAMIC_STACK, DEFAULT_TASK_ID, DEFAULT_TASK_PRIORITY, TASK_PRIORITY_LEVELS,
};
use crate::sched;

/// Why a task was not spawned. If several reasons hold, it is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskBuildError {
    /// The stack is fixed and has no limit, or the heap has no room for it.
    NoStack,
    /// A closure has not been set.
    NoEntry,
    /// There are `MAX_TASK_NUMBER` tasks already.
    NoMoreTask,
    /// The priority is not below `TASK_PRIORITY_LEVELS`.
    PriorityNotAllowed,
}

/// What both builders collect.
#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) settings: Settings,
}

impl Options {
    pub(super) const DEFAULT: Self = Self {
        settings: Settings {
            id: DEFAULT_TASK_ID,
            priority: DEFAULT_TASK_PRIORITY,
            is_dynamic: ALLOW_DYNAMIC_STACK,
            stack: StackRequest {
                limit: 0,
                initial_size: 0,
            },
        },
    };

    #[track_caller]
    #[inline(always)]
    fn check<F>(&self, entry: Option<F>) -> Result<F, TaskBuildError> {
        sched::assert_in_task();
        if !self.settings.is_dynamic && self.settings.stack.limit == 0 {
            return Err(TaskBuildError::NoStack);
        }
        let entry = entry.ok_or(TaskBuildError::NoEntry)?;
        if self.settings.priority >= TASK_PRIORITY_LEVELS {
            sched::lock(|scheduler| scheduler.free_slot()).ok_or(TaskBuildError::NoMoreTask)?;
            return Err(TaskBuildError::PriorityNotAllowed);
        }
        Ok(entry)
    }
}

/// The setters that both builders have.
macro_rules! setters {
    () => {
        /// Sets a number by which the task is reported. It need not be unique.
        #[inline(always)]
        pub fn set_id(mut self, id: u8) -> Self {
            self.options.settings.id = id;
            self
        }

        /// Sets the priority. 0 is the most urgent.
        #[inline(always)]
        pub fn set_priority(mut self, priority: u8) -> Self {
            self.options.settings.priority = priority;
            self
        }

        /// Sets the most stack that the task may use, in bytes. Past that, it panics. A task that
        /// is proved to stay within it gets just what it needs.
        #[inline(always)]
        pub fn set_stack_limit(mut self, bytes: usize) -> Self {
            self.options.settings.stack.limit = bytes;
            self
        }

        /// Sets the least stack that the task starts with, in bytes.
        #[inline(always)]
        pub fn set_stack_init_size(mut self, bytes: usize) -> Self {
            self.options.settings.stack.initial_size = bytes;
            self
        }
    };
}
pub(super) use setters;

/// A task that has yet to be spawned. Spawning allocates, and panics in a handler.
#[must_use = "a task does nothing until it is spawned"]
pub struct TaskBuilder<F> {
    pub(super) options: Options,
    pub(super) entry: Option<F>,
}

/// Begins to describe a task.
#[inline(always)]
pub fn build<F: FnOnce() + Send + 'static>() -> TaskBuilder<F> {
    TaskBuilder {
        options: Options::DEFAULT,
        entry: None,
    }
}

impl<F: FnOnce() + Send + 'static> TaskBuilder<F> {
    setters!();

    /// Sets what the task runs.
    #[inline(always)]
    pub fn set_entry(mut self, entry: F) -> Self {
        self.entry = Some(entry);
        self
    }

    /// Allocates the whole stack at the start, which makes it an error to set no limit.
    #[inline(always)]
    pub fn disable_dynamic_stack(mut self) -> Self {
        self.options.settings.is_dynamic = false;
        self
    }

    /// Spawns a task that ends when it returns or panics.
    #[track_caller]
    #[inline(always)]
    pub fn spawn(self) -> Result<(), TaskBuildError> {
        lifecycle::spawn(&self.options.settings, self.options.check(self.entry)?)
    }
}

#[cfg(feature = "unwind")]
impl<F: FnOnce() + Send + Sync + Clone + 'static> TaskBuilder<F> {
    /// Spawns a task that starts again as soon as it panics, while the failed instance unwinds at
    /// `UNWIND_PRIORITY`.
    ///
    /// If there is no slot or memory for a second instance, or an earlier one is still unwinding,
    /// that restart is as with [`Self::spawn_restartable_no_concur`].
    #[track_caller]
    #[inline(always)]
    pub fn spawn_restartable(self) -> Result<(), TaskBuildError> {
        restart::spawn(
            &self.options.settings,
            Restart::Concurrent,
            self.options.check(self.entry)?,
        )
    }

    /// Spawns a task that, when it panics, unwinds at its own priority and then starts again.
    #[track_caller]
    #[inline(always)]
    pub fn spawn_restartable_no_concur(self) -> Result<(), TaskBuildError> {
        restart::spawn(
            &self.options.settings,
            Restart::InPlace,
            self.options.check(self.entry)?,
        )
    }
}
