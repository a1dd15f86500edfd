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

fn index() -> core::ops::Range<u32> {
    &raw const __exidx_start as u32..&raw const __exidx_end as u32
}

/// A walk over the frames of the current stack, which leaves them as they are.
#[cfg(feature = "full")]
pub(crate) struct Frames(Registers<PRESERVED_FLOATS>);

#[cfg(feature = "full")]
impl Frames {
    /// From the frame of a call that is under way, with the registers that it had then.
    pub(crate) fn new(r4_to_r11: [u32; 8], sp: u32, return_address: u32) -> Self {
        Self(Registers {
            floats: [0; PRESERVED_FLOATS],
            r4_to_r11,
            sp,
            pc: return_address,
        })
    }

    /// An address inside the call that the frame is making.
    pub(crate) fn call(&self) -> u32 {
        self.0.call()
    }

    /// Goes on to the caller.
    pub(crate) fn leave(&mut self) -> Result<(), ehabi::CannotUnwind> {
        ehabi::step(&Bus, index(), &mut self.0)
    }
}

extern "C-unwind" fn find_landing_pad(registers: &mut Registers<PRESERVED_FLOATS>) -> ! {
    match ehabi::advance_to_landing_pad(&Bus, index(), registers) {
        // SAFETY: these are the registers of a live frame, and the frames above it have no pad.
        Ok(()) => unsafe { land(registers) },
        Err(_) => super::give_up(),
    }
}

/// Unwinds from the caller to the next landing pad. A panic starts with this, and every pad that
/// does not catch ends with it. It pushes the caller's [`Registers`] for `find_landing_pad`.
#[unsafe(naked)]
#[unsafe(export_name = "_Unwind_Resume")]
pub(super) extern "C-unwind" fn resume() -> ! {
    #[cfg(not(armv6m))]
    naked_asm!(
        "mov r12, sp",
        "push {{r4-r12, lr}}",
        crate::arch::with_fpu!("vpush {{d8-d15}}"),
        "mov r0, sp",
        "bl {}",
        sym find_landing_pad,
    );
    #[cfg(armv6m)]
    naked_asm!(
        "mov r0, sp",
        "push {{r0, lr}}",
        "mov r0, r8", "mov r1, r9", "mov r2, r10", "mov r3, r11",
        "push {{r0-r3}}",
        "push {{r4-r7}}",
        "mov r0, sp",
        "bl {}",
        sym find_landing_pad,
    );
}

/// Loads the registers, and so jumps to a landing pad. The stack pointer moves last, so that an
/// exception never overwrites what has yet to be read.
///
/// It has the name of libgcc's routine for the same job, by which tools know that it jumps to an
/// older frame of the same stack.
#[unsafe(naked)]
#[unsafe(export_name = "__restore_core_regs")]
unsafe extern "C-unwind" fn land(registers: &Registers<PRESERVED_FLOATS>) -> ! {
    #[cfg(not(armv6m))]
    naked_asm!(
        crate::arch::with_fpu!("vldmia r0!, {{d8-d15}}"),
        "ldmia r0, {{r4-r12, lr}}",
        "mov sp, r12",
        "bx lr",
    );
    #[cfg(armv6m)]
    naked_asm!(
        "ldmia r0!, {{r4-r7}}",
        "ldmia r0!, {{r1, r2}}",
        "mov r8, r1",
        "mov r9, r2",
        "ldmia r0!, {{r1, r2}}",
        "mov r10, r1",
        "mov r11, r2",
        "ldmia r0!, {{r1, r2}}",
        "mov sp, r1",
        "bx r2",
    );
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
