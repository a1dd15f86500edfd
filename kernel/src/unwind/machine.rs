//! Where the unwinder meets the machine and the compiler: registers in, registers out, and catching.

#![allow(unsafe_code)]

use core::arch::naked_asm;

use super::ehabi::{self, Memory, Registers};
use crate::arch::PRESERVED_FLOATS;

unsafe extern "C" {
    static __exidx_start: u32;
    static __exidx_end: u32;
}

struct Bus;

impl Memory for Bus {
    #[inline(always)]
    fn word(&self, address: u32) -> u32 {
        // SAFETY: the addresses come from the compiler's tables, and lie in them or in the frames
        // of the current stack that they describe.
        unsafe { core::ptr::with_exposed_provenance::<u32>(address as usize).read() }
    }
}

extern "C-unwind" fn find_landing_pad(registers: &mut Registers<PRESERVED_FLOATS>) {
    let index = &raw const __exidx_start as u32..&raw const __exidx_end as u32;
    if ehabi::advance_to_landing_pad(&Bus, index, registers).is_err() {
        super::give_up();
    }
}

/// Unwinds from the caller to the next landing pad. A panic starts with this, and every pad that
/// does not catch ends with it.
///
/// It pushes the caller's [`Registers`], has them turned into those of the pad, and loads them.
/// The stack pointer moves last, so an exception never overwrites what has yet to be read.
#[cfg(not(armv6m))]
#[unsafe(naked)]
#[unsafe(export_name = "_Unwind_Resume")]
pub(super) extern "C-unwind" fn resume() -> ! {
    naked_asm!(
        "mov r12, sp",
        "push {{r4-r12, lr}}",
        crate::arch::with_fpu!("vpush {{d8-d15}}"),
        "mov r0, sp",
        "bl {}",
        crate::arch::with_fpu!("vpop {{d8-d15}}"),
        "pop {{r4-r12, lr}}",
        "mov sp, r12",
        "bx lr",
        sym find_landing_pad,
    )
}

/// As on ARMv7-M, but the high registers must pass through low ones.
#[cfg(armv6m)]
#[unsafe(naked)]
#[unsafe(export_name = "_Unwind_Resume")]
pub(super) extern "C-unwind" fn resume() -> ! {
    naked_asm!(
        "mov r0, sp",
        "push {{r0, lr}}",
        "mov r0, r8", "mov r1, r9", "mov r2, r10", "mov r3, r11",
        "push {{r0-r3}}",
        "push {{r4-r7}}",
        "mov r0, sp",
        "bl {}",
        "pop {{r4-r7}}",
        "pop {{r0-r3}}",
        "mov r8, r0", "mov r9, r1", "mov r10, r2", "mov r11, r3",
        "pop {{r2, r3}}",
        "mov sp, r2",
        "bx r3",
        sym find_landing_pad,
    )
}

/// The tables name it, but `ehabi` reads them itself.
#[lang = "eh_personality"]
extern "C" fn personality() {}

/// Runs `body` in a frame whose landing pad catches.
#[inline(always)]
pub(super) fn catch<T, F: FnOnce() -> T>(body: F) -> Result<T, ()> {
    struct Call<T, F> {
        body: Option<F>,
        result: Option<T>,
    }

    #[inline(always)]
    fn run<T, F: FnOnce() -> T>(call: *mut u8) {
        // SAFETY: `catch` passes its own `Call`, and does not touch it meanwhile.
        let call = unsafe { &mut *call.cast::<Call<T, F>>() };
        call.result = call.body.take().map(|body| body());
    }

    #[inline(always)]
    fn caught(_call: *mut u8, _exception: *mut u8) {}

    let mut call = Call {
        body: Some(body),
        result: None,
    };
    // SAFETY: `run` gets the type that it expects, and `caught` does not unwind.
    unsafe { core::intrinsics::catch_unwind(run::<T, F>, (&raw mut call).cast(), caught) };
    call.result.ok_or(())
}
