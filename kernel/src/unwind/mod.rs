//! The stack unwinder, for Arm's exception-handling ABI (EHABI).
//!
//! It runs in the context that panicked, holds no lock, allocates nothing and remembers nothing
//! from one landing pad to the next. So it can be preempted anywhere, and any number of tasks and
//! handlers can unwind at once.
//!
//! There is no search phase, because the root of every task and handler catches. A frame that
//! forbids unwinding is found only on reaching it, when the frames above have been cleaned up.

mod ehabi;
mod machine;
mod status;

use core::panic::PanicInfo;

#[cfg(feature = "full")]
pub(crate) use machine::Frames;
pub(crate) use status::is_unwinding;
use status::{CATCHING, REPORTING, Status, UNWINDING};

use crate::debug::fault::{Fault, halt};
use crate::debug::report;
use crate::{arch, task};

#[allow(clippy::module_inception, reason = "Hopter's interface")]
pub mod unwind {
    /// Whether the current task or handler is unwinding.
    pub fn is_unwinding() -> bool {
        super::is_unwinding()
    }
}

pub mod unw_catch {
    use super::{CATCHING, Status, machine};

    /// Runs `body`, and stops a panic in it. The task keeps its priority and does not restart.
    #[allow(clippy::result_unit_err, reason = "Hopter's interface")]
    pub fn catch_unwind<T>(body: impl FnOnce() -> T) -> Result<T, ()> {
        let status = Status::current();
        let before = status.get();
        status.set(before | CATCHING);
        let result = machine::catch(body);
        status.set(before);
        result
    }
}

/// Runs the root of a task or handler, which a panic does not pass.
#[inline(always)]
pub(crate) fn contain(root: impl FnOnce()) -> Result<(), ()> {
    machine::catch(root).inspect_err(|()| recover())
}

#[cold]
#[inline(never)]
fn recover() {
    Status::current().set(0);
    arch::unmask_interrupts();
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    let status = Status::current();
    let before = status.get();
    status.set(before | UNWINDING | REPORTING);
    // The successor starts before anything slow happens, the report included.
    if before & (UNWINDING | CATCHING) == 0 && !arch::in_handler() {
        task::on_failure();
    }
    if before & REPORTING == 0 {
        report::panic(info);
    }
    status.set(before | UNWINDING);
    if info.can_unwind() {
        machine::resume()
    } else {
        give_up()
    }
}

/// Abandons the current task, and starts its successor as a panic would.
#[cfg(feature = "full")]
#[inline(always)]
pub(crate) fn fail_without_unwinding() -> ! {
    task::on_failure();
    give_up()
}

/// Ends a context that cannot be unwound any further.
fn give_up() -> ! {
    if arch::in_handler() {
        // Its frames lie on the stack that all handlers share, so they cannot be kept.
        halt(Fault::HandlerNotUnwound {
            number: arch::active_interrupt(),
        });
    }
    report::abandonment();
    Status::current().set(0);
    task::abandon()
}
