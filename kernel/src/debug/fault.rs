//! The failures from which the system cannot recover.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::arch::{host, switch::Suspension};

/// Why the kernel halts the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The processor could not carry out an instruction.
    HardFault {
        /// Where the instruction is.
        address: u32,
    },
    /// An interrupt was enabled without a handler.
    UnhandledInterrupt {
        /// Its number. The core's own exceptions are negative.
        number: i16,
    },
    /// A handler panicked while it was unwinding, or in a function that cannot unwind.
    HandlerNotUnwound {
        /// The number of its interrupt.
        number: i16,
    },
    /// A task has overflowed its stack, below the `full` rung or in code that no guard can bound.
    StackOverflow {
        /// The task's identifier.
        task: u8,
    },
    /// Handlers ran past the end of the stack that they share, which is the start of RAM.
    InterruptStackOverflow,
    /// The image has skipped the step after the link that sizes its stacks.
    NotInstrumented,
    /// A task ended without dropping a guard that suspends switching.
    SwitchingSuspended {
        /// The task's identifier.
        task: u8,
    },
    /// Something panicked, and the kernel was built without the `unwind` feature.
    Panic,
    /// The heap cannot hold the idle task and the main task.
    NoMemoryToStart,
    /// The scheduler was entered from inside itself, by a fault or by misuse of `force_unlock`.
    SchedulerReentered,
}

static HALTED: AtomicBool = AtomicBool::new(false);

#[cfg(feature = "seg-stack")]
pub(crate) fn is_halting() -> bool {
    HALTED.load(Relaxed)
}

/// Runs the fault hook, once, and then stops every task. On an emulator the run ends in failure.
#[cold]
#[inline(never)]
pub(crate) fn halt(fault: Fault) -> ! {
    Suspension::for_ever();
    if !HALTED.load(Relaxed) {
        HALTED.store(true, Relaxed);
        super::report::fault(fault);
    }
    host::exit(false);
    loop {
        cortex_m::asm::wfi();
    }
}
