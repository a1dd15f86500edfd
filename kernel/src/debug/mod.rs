//! Seeing what the system does, and why it stopped.

pub mod cpu_load;
pub(crate) mod fault;
pub(crate) mod report;
pub mod semihosting;

pub use fault::Fault;
pub use hopter_kernel_macros::{fault_hook, panic_hook};

pub use crate::heap::get_free_heap_size;

/// Counters of stack extensions. A task's stack is one block, so both are 0.
pub mod segmented_stack {
    /// How many times a task has asked for more stack.
    pub fn get_stack_extend_count() -> usize {
        0
    }

    /// How many extensions are in use.
    pub fn get_active_stacklet_count() -> usize {
        0
    }
}
