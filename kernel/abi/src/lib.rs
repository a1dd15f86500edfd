//! What the kernel and the host tools agree on: names in the image, and the layout of the *plan*.
//!
//! The plan is a section at the end of flash. The linker leaves it blank, and the tools fill it in
//! with a [`Header`] and a [`Task`] for each entry function.

#![no_std]
#![warn(missing_docs)]

/// A symbol's name as a literal, which is what `export_name` and `link_name` take.
#[macro_export]
macro_rules! symbol {
    // The start of the plan.
    (plan) => {
        "__hopter_plan"
    };
    // The address that the plan must not grow past.
    (flash_end) => {
        "__hopter_flash_end"
    };
    // Every spawn calls it with the entry function, the priority and the limit, or 0 for none.
    (declare_task) => {
        "__hopter_declare_task"
    };
}

/// A section's name as a literal.
#[macro_export]
macro_rules! section {
    (plan) => {
        ".hopter_plan"
    };
}

/// The kernel's functions that the analyzer knows, without their generic arguments.
pub mod function {
    /// Where tasks start. Each has an instance for each type of closure.
    pub const TASK_ENTRIES: [&str; 2] = [
        "hopter::task::lifecycle::task_entry",
        "hopter::task::restart::restartable_task_entry",
    ];
    /// Where the idle task starts.
    pub const IDLE_TASK: &str = "hopter::task::lifecycle::idle_task";
    /// It holds the closure of the main task.
    pub const START: &str = "hopter::arch::boot::start";
    /// The only callers of the hooks. A flag keeps each from being entered while it runs.
    pub const HOOK_CALLERS: [&str; 2] = [
        "hopter::debug::report::panic",
        "hopter::debug::report::fault",
    ];
    /// The symbol of each hook, and that of its default, which cannot panic.
    pub const HOOKS: [(&str, &str); 2] = [
        ("__hopter_panic_hook", "__hopter_default_panic_hook"),
        ("__hopter_fault_hook", "__hopter_default_fault_hook"),
    ];
}

/// The version of this layout. The linker leaves it in [`Header::version`].
pub const VERSION: u32 = 1;

/// The start of the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Header {
    /// The [`VERSION`] that the kernel was built with.
    pub version: u32,
    /// How many [`Task`]s follow. There is always the idle task, so 0 means that the plan is blank.
    pub tasks: u32,
}

/// What the analyzer found for the tasks that start in one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Task {
    /// A pointer to the function.
    pub entry: u32,
    /// The stack that it is known to need, with the panic path and an exception frame.
    pub bytes: u32,
    /// [`Task::PROVED`], or 0.
    pub flags: u32,
}

impl Header {
    /// The words in which it is stored.
    pub const fn words(self) -> [u32; 2] {
        [self.version, self.tasks]
    }
}

impl Task {
    /// The task cannot need more than `bytes`.
    pub const PROVED: u32 = 1;

    /// The words in which it is stored.
    pub const fn words(self) -> [u32; 3] {
        [self.entry, self.bytes, self.flags]
    }
}
