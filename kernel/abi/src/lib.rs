//! What the kernel and the host tools agree on: names in the image, and the layout of the *plan*.
//!
//! The plan is a section at the end of flash. The linker leaves it blank, and the tools fill it in
//! with a [`Header`] and a [`Task`] for each entry function. If any task is guarded, the parts in
//! [`guard`] follow.

#![no_std]
#![warn(missing_docs)]

pub mod guard;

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
    // The kernel's record of the running task, which starts as the module `cpu` says.
    (cpu) => {
        "__hopter_cpu"
    };
    // Every spawn calls it with the entry function, the priority and the limit, or 0 for none.
    (declare_task) => {
        "__hopter_declare_task"
    };
    // What every guard calls. Only an image with the guards' runtime has it.
    (check_stack) => {
        "__hopter_check_stack"
    };
    // Runs a guard's function on a stacklet.
    (call_on_stacklet) => {
        "__hopter_call_on_stacklet"
    };
    // Defined if the kernel has the guards' runtime, and the link left it out.
    (lean) => {
        "__hopter_lean"
    };
    // Defined if a guard may raise a panic, which takes a landing pad at every call.
    (overflow_unwinds) => {
        "__hopter_overflow_unwinds"
    };
    // With a crate's name after it: that crate's functions may be where an overflow panics.
    (panics_in) => {
        "__hopter_overflow_panics_in_"
    };
}

/// A section's name as a literal.
#[macro_export]
macro_rules! section {
    (plan) => {
        ".hopter_plan"
    };
}

/// The kernel's linker scripts.
pub mod script {
    /// With the guards' runtime.
    pub const WHOLE: &str = "hopter.ld";
    /// Without it, for an application that needs no guard.
    pub const LEAN: &str = "hopter-lean.ld";
}

/// Offsets in `symbol!(cpu)`, by which a debugger finds the running task's stack.
pub mod cpu {
    /// Holds the lowest address of that stack, or 0 while the task is on a later stacklet.
    pub const STACK_BOTTOM: usize = 0;
    /// Holds the task's first SP.
    pub const STACK_TOP: usize = 4;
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
    /// Every task that ends calls it, and still has its stack on entry.
    pub const TASK_EXIT: &str = "hopter::task::lifecycle::leave";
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
    /// An overflow never panics while this is on the stack.
    pub const NO_PANIC_SECTION: &str = "hopter::task::overflow::section";
    /// A delayed overflow may panic on entry to these, even if the kernel makes the call.
    pub const POLLS: [&str; 2] = ["hopter::time::sleep_until", "hopter::task::overflow::poll"];
    /// Raises the panic of a task that has ended with an overflow still delayed.
    pub const LAST_POLL: &str = "hopter::task::segmented_stack::overflow::panic_at_exit";
    /// The stack cannot be extended in what starts with one of these, or in anything that it calls.
    pub const SEALED: [&str; 3] = ["hopter::heap::", "<hopter::heap::", TASK_EXIT];
}

/// The version of this layout. The linker leaves it in [`Header::version`].
///
/// Version 1 is the same without guards.
pub const VERSION: u32 = 2;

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
    /// [`Task::PROVED`], and the result of [`Task::guarded`].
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
    const GUARDED: u32 = 2;

    /// The flags of a guarded task that takes up to `room` bytes before it meets a guard.
    pub const fn guarded(room: u32) -> u32 {
        room.next_multiple_of(8) | Self::GUARDED
    }

    /// If the task is guarded, what it takes before it meets a guard.
    pub const fn room(self) -> Option<u32> {
        match self.flags & Self::GUARDED {
            0 => None,
            _ => Some(self.flags & !7),
        }
    }

    /// The words in which it is stored.
    pub const fn words(self) -> [u32; 3] {
        [self.entry, self.bytes, self.flags]
    }
}
