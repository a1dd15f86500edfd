//! The exceptions that the kernel handles, apart from the context switch.

use core::arch::naked_asm;

use super::host;
use super::switch::ExceptionFrame;
use crate::debug::fault::{Fault, halt};

#[unsafe(export_name = "SysTick")]
extern "C-unwind" fn tick() {
    crate::time::advance();
}

#[unsafe(export_name = "DefaultHandler")]
extern "C-unwind" fn unhandled() -> ! {
    halt(Fault::UnhandledInterrupt {
        number: super::active_interrupt(),
    })
}

/// Finds the exception frame, on the stack that bit 2 of EXC_RETURN names.
///
/// If handlers have run off their stack, there is no frame and no room to report that. None of them
/// will continue, so the report takes their place.
#[unsafe(naked)]
#[unsafe(export_name = "HardFault")]
unsafe extern "C" fn hard_fault_entry() {
    naked_asm!(
        "mrs r0, msp",
        "ldr r1, =_stack_end",
        "cmp r0, r1",
        "bls 2f",
        "mov r1, lr",
        "lsls r1, r1, #29",
        "bpl 1f",
        "mrs r0, psp",
        "1: push {{r0, lr}}",
        "bl {}",
        "pop {{r0, pc}}",
        "2: ldr r0, =_stack_start",
        "msr msp, r0",
        "bl {}",
        "udf #0",
        ".ltorg",
        sym hard_fault,
        sym interrupt_stack_overflowed,
    )
}

extern "C-unwind" fn interrupt_stack_overflowed() -> ! {
    halt(Fault::InterruptStackOverflow)
}

extern "C-unwind" fn hard_fault(frame: &mut ExceptionFrame) {
    if frame.pc != host::call as *const () as usize & !1 {
        halt(Fault::HardFault {
            address: frame.pc as u32,
        });
    }
    // A semihosting call with no debugger attached: make it fail, and carry on.
    frame.r0 = host::FAILED;
    frame.pc = frame.pc.wrapping_add(2);
}
