//! Everything that knows the Cortex-M: its registers, the context switch, start-up and faults.
//!
//! The kernel's entry points are `extern "C-unwind"`, though nothing unwinds out of them. With
//! `extern "C"` each would get a landing pad that panics, and the panic path would be a cycle.

#![allow(unsafe_code)]

pub(crate) mod boot;
mod exceptions;
#[cfg(feature = "seg-stack")]
pub(crate) mod guard;
pub(crate) mod host;
pub(crate) mod nvic;
pub(crate) mod switch;
pub(crate) mod systick;

use core::arch::asm;

/// Keeps an assembly template only where there are floating-point registers.
#[cfg(target_abi = "eabihf")]
macro_rules! with_fpu {
    ($($line:literal),*) => { concat!(".fpu fpv4-sp-d16\n", $($line, "\n"),*) };
}
#[cfg(not(any(target_abi = "eabihf", armv6m)))]
macro_rules! with_fpu {
    ($($line:literal),*) => {
        ""
    };
}
#[cfg(not(armv6m))]
pub(crate) use with_fpu;

/// How many floating-point registers a call preserves: s16 to s31, or none.
pub(crate) const PRESERVED_FLOATS: usize = if cfg!(target_abi = "eabihf") { 16 } else { 0 };

/// The most that an exception pushes on the stack that it interrupts, alignment included.
pub(crate) const EXCEPTION_FRAME: usize = if cfg!(target_abi = "eabihf") { 108 } else { 36 };

/// How many exception numbers come before the first interrupt's.
pub(crate) const CORE_EXCEPTIONS: usize = 16;

/// How many interrupts the architecture allows.
pub(crate) const INTERRUPTS: usize = if cfg!(armv6m) { 32 } else { 240 };

macro_rules! read_special {
    ($register:literal) => {{
        let value: u32;
        // SAFETY: reading a special register has no effect.
        unsafe { asm!(concat!("mrs {}, ", $register), out(reg) value, options(nomem, nostack, preserves_flags)) };
        value
    }};
}

/// The number of the exception being handled, or 0 in a task.
#[inline(always)]
pub(crate) fn active_exception() -> u32 {
    read_special!("IPSR")
}

/// The number of the interrupt being handled. The core's own exceptions are negative.
pub(crate) fn active_interrupt() -> i16 {
    (active_exception() as i16).wrapping_sub(CORE_EXCEPTIONS as i16)
}

#[inline(always)]
pub(crate) fn in_handler() -> bool {
    active_exception() != 0
}

/// Whether the context switch could not run now, because of a handler or a mask.
#[inline(always)]
pub(crate) fn switch_is_masked() -> bool {
    #[cfg(not(armv6m))]
    let mask = read_special!("PRIMASK") | read_special!("BASEPRI");
    #[cfg(armv6m)]
    let mask = read_special!("PRIMASK");
    active_exception() | mask != 0
}

/// Ends a critical section that its owner can no longer end. `cortex_m::interrupt::free` has no
/// guard, so a panic inside it leaves interrupts masked.
#[inline(always)]
pub(crate) fn unmask_interrupts() {
    // SAFETY: called only at the root of a task or handler, which began with interrupts unmasked,
    // or for a task that will never run again.
    unsafe { cortex_m::interrupt::enable() }
}

/// Masks every interrupt that is no more urgent than `priority`, or none if that is 0.
#[cfg(not(armv6m))]
pub(crate) fn set_mask(priority: u8) {
    // SAFETY: the one caller counts its masks, and lowers BASEPRI only when the last has ended.
    unsafe {
        asm!("msr BASEPRI, {}", "isb", in(reg) u32::from(priority), options(nostack, preserves_flags))
    };
}

/// Waits until an earlier write to the interrupt controller has taken effect.
#[inline(always)]
fn synchronize() {
    // SAFETY: barriers change no state.
    unsafe { asm!("dsb", "isb", options(nostack, preserves_flags)) };
}
