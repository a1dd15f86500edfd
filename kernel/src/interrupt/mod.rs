//! Interrupt handlers, and the ways in which an application can make them wait.
//!
//! The application sets each interrupt's priority and enables it in the NVIC. The kernel delays
//! none unless it is asked to, through [`mask`] or [`owned`].

mod line;
pub mod mask;
pub mod owned;

/// Declaring handlers and maskable interrupts.
pub mod declare {
    pub use hopter_kernel_macros::handler;

    pub use crate::__irq as irq;
}
