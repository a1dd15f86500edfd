//! The guards' runtime: stacks that grow by stacklets, and overflows that become panics (section
//! 4.1 of the paper).
//!
//! The step after the link puts a guard before some functions. It compares the stack pointer with
//! two [`Floors`], and comes here if the function would pass one. Memory is a matter of safety: the
//! function gets room for its worst path up to the next guards, which it may never take. The limit
//! is policy, and only frames that exist count towards it.
//!
//! The linker leaves all this out of an image that has no guard. Each function here therefore hangs
//! on a name that `build.rs` puts in the linker script, and no other part of the kernel calls it.

mod overflow;
mod sizes;
mod stacklet;
mod state;

use hopter_kernel_abi::guard::{Guard, Reluctance};

pub(crate) use stacklet::ALLOCATED;
use state::{Extension, Stack};
pub(crate) use state::{Floors, IN_USE};

use crate::arch::guard::Call;
use crate::config::OVERFLOW_ALLOWANCE;
use crate::debug::fault;
use crate::unwind;

/// How far past its limit a task goes in the hope of a panic that leaks nothing.
const PATIENCE: usize = 256;

/// Decides on a call that a guard has held up. Returns where to go on: in the function, or in its
/// caller if the function has run.
pub(crate) extern "C-unwind" fn on_guard(guard: &Guard, call: &mut Call) -> u32 {
    let stack = Stack::current();
    let in_bytes = |units| usize::from(units) * Guard::UNIT as usize;
    let (sp, room) = (call.sp as usize, in_bytes(guard.room));
    let excess = stack.excess(sp, in_bytes(guard.frame));
    let is_unwinding = unwind::is_unwinding() || fault::is_halting();
    if excess > 0 && !is_unwinding {
        stack.set_overflowed(true);
    }
    // The drops that a last resort leads to need an allowance of their own.
    let mut is_cornered = excess > OVERFLOW_ALLOWANCE << usize::from(is_unwinding);
    loop {
        let tolerated = match excess {
            _ if is_cornered => Reluctance::LastResort,
            0..=PATIENCE => Reluctance::None,
            _ => Reluctance::LeaksArguments,
        };
        if (is_cornered || stack.has_overflowed())
            && !is_unwinding
            && overflow::is_within(tolerated, stack, guard, call)
        {
            overflow::raise(stack);
        }
        if is_cornered {
            overflow::give_up();
        }
        if stack.has_room(sp, room) {
            return guard.target;
        }
        match Extension::new(stack, sp, room, guard.argument_bytes().into()) {
            Some(extension) => return extension.run(guard.target, call),
            None => is_cornered = true,
        }
    }
}
