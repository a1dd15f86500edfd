//! The hooks, and the reports that stand in for those that the application does not define.
//!
//! The linker picks each hook, so no call is indirect. The reports go to the host's standard error.
//! They do without `core::fmt`, which could panic in turn and has no bound on its stack.

#![allow(unsafe_code)]

use core::panic::PanicInfo;

use super::Fault;
use crate::arch::{self, host::STDERR, switch::Suspension};
use crate::task;

unsafe extern "Rust" {
    safe fn __hopter_panic_hook(info: &PanicInfo);
    safe fn __hopter_fault_hook(fault: Fault);
}

// The analyzer knows these two by name, as functions that are never on a stack twice.
#[inline(never)]
pub(crate) fn panic(info: &PanicInfo) {
    __hopter_panic_hook(info);
}

#[inline(never)]
pub(super) fn fault(fault: Fault) {
    __hopter_fault_hook(fault);
}

#[cfg(feature = "unwind")]
pub(crate) fn abandonment() {
    Suspension::during(|| {
        name_context();
        write(" cannot be unwound, and is abandoned\n");
    });
}

#[unsafe(export_name = "__hopter_default_panic_hook")]
fn report_panic(info: &PanicInfo) {
    Suspension::during(|| {
        name_context();
        write(" panicked");
        if let Some(location) = info.location() {
            write(" at ");
            write(location.file());
            write_number(":", location.line().cast_signed(), 10);
        }
        if let Some(message) = info.message().as_str() {
            write(": ");
            write(message);
        }
        write("\n");
    });
}

#[unsafe(export_name = "__hopter_default_fault_hook")]
fn report_fault(fault: Fault) {
    write("hopter: halted: ");
    match fault {
        Fault::HardFault { address } => write_number("hard fault at 0x", address.cast_signed(), 16),
        Fault::UnhandledInterrupt { number } => {
            write_number("no handler for interrupt ", number.into(), 10)
        }
        Fault::HandlerNotUnwound { number } => {
            write_number("cannot unwind the handler of interrupt ", number.into(), 10)
        }
        Fault::StackOverflow { task } => write_number("stack overflow in task ", task.into(), 10),
        Fault::SwitchingSuspended { task } => {
            write_number("switching left suspended by task ", task.into(), 10)
        }
        Fault::InterruptStackOverflow => write("overflow of the interrupt stack"),
        Fault::NotInstrumented => write("no stack plan; build with `cargo hopter-stack build`"),
        Fault::Panic => write("panic without the `unwind` feature"),
        Fault::NoMemoryToStart => write("no memory for the main task"),
        Fault::SchedulerReentered => write("scheduler re-entered"),
    }
    write("\n");
}

fn name_context() {
    if arch::in_handler() {
        write_number(
            "hopter: the handler of interrupt ",
            arch::active_interrupt().into(),
            10,
        );
    } else {
        write_number("hopter: task ", task::get_current_id().into(), 10);
    }
}

fn write(text: &str) {
    STDERR.write(text.as_bytes());
}

/// Decimal numbers are signed, and others are not.
#[inline(never)]
fn write_number(label: &str, number: i32, radix: u32) {
    write(label);
    let negative = radix == 10 && number < 0;
    write(if negative { "-" } else { "" });
    let mut rest = if negative {
        number.unsigned_abs()
    } else {
        number.cast_unsigned()
    };
    let mut digits = [0; 10];
    let mut unused = digits.len();
    for (place, digit) in digits.iter_mut().enumerate().rev() {
        *digit = b"0123456789abcdef"[rest.checked_rem(radix).unwrap_or(0) as usize % 16];
        rest = rest.checked_div(radix).unwrap_or(0);
        unused = place;
        if rest == 0 {
            break;
        }
    }
    STDERR.write(digits.get(unused..).unwrap_or_default());
}
