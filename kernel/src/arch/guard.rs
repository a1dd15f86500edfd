//! What a guard runs: the check of the stack, and the call on another stacklet.
//!
//! A guard comes between a call and its function, so it must keep every argument and every result.
//! Only r12 and the flags are free. It runs as part of the task, and masks nothing.

use core::arch::global_asm;
use core::mem::offset_of;

use hopter_kernel_abi::guard::Guard;
use hopter_kernel_abi::symbol;

use super::PRESERVED_FLOATS;
use super::switch::{CPU, Context, Cpu};
use crate::task::segmented_stack::{Floors, on_guard};

/// A call that a guard holds up, as it lies on the stack.
#[repr(C)]
pub(crate) struct Call {
    /// s0 to s15: arguments, and later results.
    floats: [u32; PRESERVED_FLOATS],
    pub(crate) r4_to_r11: [u32; 8],
    /// The caller's, so any further arguments are here.
    pub(crate) sp: u32,
    pub(crate) return_address: u32,
    /// Arguments, and later results.
    r0_to_r3: [u32; 4],
}

unsafe extern "C-unwind" {
    /// Makes the call to `target` with the stack pointer at `sp`, and leaves its results in `call`.
    #[link_name = symbol!(call_on_stacklet)]
    pub(crate) fn call_on_stacklet(call: &mut Call, sp: usize, target: u32);
}

#[cfg(target_abi = "eabihf")]
use super::with_fpu;
#[cfg(not(target_abi = "eabihf"))]
macro_rules! with_fpu {
    ($($line:literal),*) => {
        ""
    };
}

/// A function with an entry in the unwind tables and one for debuggers, in a section of its own.
macro_rules! function {
    ($name:expr, [$($line:expr),* $(,)?]) => {
        concat!(
            ".pushsection .text.", $name, ", \"ax\", %progbits\n",
            ".balign 4\n.global ", $name, "\n.thumb_func\n", $name, ":\n",
            ".fnstart\n.cfi_sections .debug_frame\n.cfi_startproc\n",
            $($line, "\n",)*
            ".ltorg\n.cfi_endproc\n.fnend\n",
            ".size ", $name, ", . - ", $name, "\n.popsection\n",
        )
    };
}

// The guard has put its caller's return address in r12, and its own is in lr.
global_asm!(
    function!(symbol!(check_stack), [
        ".cfi_register lr, r12",
        ".pad #16",
        "push {{r0-r3}}",
        ".cfi_def_cfa_offset 16",
        "mov r3, lr",
        "subs r3, #{after_code}",
        // Handlers and start-up are on the main stack, which has no guard.
        "mrs r0, CONTROL",
        "lsls r0, r0, #30",
        "bpl 1f",
        "ldr r0, ={cpu}",
        "ldr r0, [r0, #{running}]",
        "ldr r1, [r0, #{memory_floor}]",
        "ldrh r2, [r3, #{room}]",
        "lsls r2, r2, #{unit}",
        "adds r1, r1, r2",
        "cmp sp, r1",
        "blo 3f",
        "ldr r1, [r0, #{limit_floor}]",
        "ldrh r2, [r3, #{frame}]",
        "lsls r2, r2, #{unit}",
        "adds r1, r1, r2",
        "cmp sp, r1",
        "blo 3f",
        "1: ldr r0, [r3, #{target}]",
        "mov lr, r12",
        "2: mov r12, r0",
        "pop {{r0-r3}}",
        "bx r12",
        // Complete the `Call`.
        "3: mov r0, r3",
        "add r2, sp, #16",
        "mov r3, r12",
        ".save {{lr}}",
        ".pad #({before_sp} + 4)",
        "push {{r2, r3}}",
        "mov r2, r10", "mov r3, r11", "push {{r2, r3}}",
        "mov r2, r8", "mov r3, r9", "push {{r2, r3}}",
        "push {{r4-r7}}",
        with_fpu!("vpush {{d0-d7}}"),
        ".cfi_def_cfa_offset {call}",
        ".cfi_offset lr, -20",
        "mov r1, sp",
        "bl {on_guard}",
        with_fpu!("vpop {{d0-d7}}"),
        "add sp, #36",
        "pop {{r1}}",
        "mov lr, r1",
        "b 2b",
    ]),
    after_code = const offset_of!(Guard, details) + 1,
    room = const offset_of!(Guard, room),
    frame = const offset_of!(Guard, frame),
    target = const offset_of!(Guard, target),
    unit = const Guard::UNIT.ilog2(),
    cpu = sym CPU,
    running = const offset_of!(Cpu, running),
    memory_floor = const size_of::<Context>() + offset_of!(Floors, memory),
    limit_floor = const size_of::<Context>() + offset_of!(Floors, limit),
    before_sp = const offset_of!(Call, sp),
    call = const size_of::<Call>(),
    on_guard = sym on_guard,
);

// The frame stays on the old stacklet, and r7 points at it. That is all that the unwinder needs.
global_asm!(
    function!(symbol!(call_on_stacklet), [
        ".save {{r4, r5, r7, lr}}",
        "push {{r4, r5, r7, lr}}",
        ".setfp r7, sp",
        "mov r7, sp",
        ".cfi_def_cfa r7, 16",
        ".cfi_offset lr, -4", ".cfi_offset r7, -8", ".cfi_offset r5, -12", ".cfi_offset r4, -16",
        "mov r4, r0",
        "mov r5, r2",
        "mov sp, r1",
        with_fpu!("vldmia r0, {{d0-d7}}"),
        "adds r0, #{r0_to_r3}",
        "ldmia r0, {{r0-r3}}",
        // gdb ends a backtrace where the caller's frame lies below the callee's, except at this name.
        "__morestack: blx r5",
        ".size __morestack, . - __morestack",
        "mov sp, r7",
        with_fpu!("vstmia r4, {{d0-d7}}"),
        "adds r4, #{r0_to_r3}",
        "stmia r4!, {{r0-r3}}",
        "pop {{r4, r5, r7, pc}}",
    ]),
    r0_to_r3 = const offset_of!(Call, r0_to_r3),
);
