//! Seeing what the system does, and why it stopped.

pub mod cpu_load;
pub(crate) mod fault;
pub(crate) mod report;
pub mod semihosting;

pub use fault::Fault;
pub use hopter_kernel_macros::{fault_hook, panic_hook};

pub use crate::heap::get_free_heap_size;

/// Counters of stack extensions, over all tasks. A task's first stacklet does not count.
pub mod segmented_stack {
    #[cfg(feature = "seg-stack")]
    use {crate::task::segmented_stack as runtime, core::sync::atomic::Ordering::Relaxed};

    /// How many stacklets have been allocated.
    pub fn get_stack_extend_count() -> usize {
        cfg_select! {
            feature = "seg-stack" => runtime::ALLOCATED.load(Relaxed),
            _ => 0,
        }
    }

    /// How many stacklets hold frames.
    pub fn get_active_stacklet_count() -> usize {
        cfg_select! {
            feature = "seg-stack" => runtime::IN_USE.load(Relaxed),
            _ => 0,
        }
    }
}
