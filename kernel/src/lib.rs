//! An operating system for Cortex-M whose tasks survive their own panics, and which never makes an
//! interrupt wait.
//!
//! It implements the design of Ma, Chen, Chen and Zhong, "Hopter: a Safe, Robust, and Responsive
//! Embedded Operating System" (MobiSys 2025), on the stock Rust compiler.
//!
//! ```ignore
//! #[hopter::task::main]
//! fn main(_: cortex_m::Peripherals) {
//!     hopter::task::build().set_entry(blink).spawn_restartable().unwrap();
//! }
//! ```
//!
//! A call that *blocks* panics in an interrupt handler, while switching is suspended and while
//! all interrupts are masked. A call whose name ends in `_allow_isr` works everywhere.

#![no_std]
#![warn(missing_docs)]
#![feature(alloc_error_handler)]
#![cfg_attr(panic = "unwind", feature(lang_items), allow(internal_features))]
#![cfg_attr(feature = "unwind", feature(core_intrinsics, panic_can_unwind))]

#[cfg(all(feature = "unwind", not(panic = "unwind")))]
compile_error!(
    "the `unwind` feature needs the kernel's compiler flags: use `cargo hopter-stack build`"
);

extern crate alloc;

#[cfg(board)]
pub mod board;
pub mod config;
pub mod debug;
pub mod interrupt;
pub mod sync;
pub mod task;
pub mod time;
#[cfg(feature = "unwind")]
#[doc(hidden)]
pub mod unwind;
#[cfg(not(feature = "unwind"))]
#[path = "unwind/absent.rs"]
mod unwind;

mod arch;
mod heap;
mod sched;

/// What the macros expand to. Not part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::arch::boot::start;
    pub use crate::interrupt::mask::Masked;
    pub use cortex_m::interrupt::InterruptNumber;
    pub use hopter_kernel_abi::symbol;

    #[inline(always)]
    pub fn run_handler(handler: impl FnOnce()) {
        _ = crate::unwind::contain(handler);
    }
}

#[cfg(not(board))]
#[doc(hidden)]
#[macro_export]
macro_rules! __interrupt_exists {
    ($name:ident) => {};
}
