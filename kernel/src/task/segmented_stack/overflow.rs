//! When an overflow may panic, and what becomes of it.
//!
//! No drop handler is instrumented. The plan says which calls are part of one, and the unwind tables
//! say which calls are on the stack.

use hopter_kernel_abi::guard::{Guard, Reluctance};

use super::state::Stack;
use crate::arch::guard::Call;

/// Whether neither the guard nor any call on the stack is more reluctant than `tolerated`.
#[cfg(feature = "full")]
#[inline(always)]
pub(super) fn is_within(tolerated: Reluctance, stack: &Stack, guard: &Guard, call: &Call) -> bool {
    if guard.reluctance() > tolerated {
        return false;
    }
    if !guard.has(Guard::ASKS_CALLERS) {
        return true;
    }
    // A recursion below a drop would otherwise walk the whole stack again at each level. A short
    // walk is always repeated, since the next call may as well come after the drop as inside it.
    const LONG_WALK: usize = 8;
    let used = stack.used(call.sp as usize);
    let (target, shallower) = stack.refusal.replace((guard.target, used));
    if target == guard.target && shallower < used && tolerated != Reluctance::LastResort {
        return false;
    }
    let objector = first_objector(tolerated, guard, call);
    if objector < Some(LONG_WALK) {
        stack.refusal.take();
    }
    objector.is_none()
}

/// How many frames up the first call is that is more reluctant than `tolerated`.
///
/// Its frame is large, and must not stay on the stack while a stacklet is in use.
#[cfg(feature = "full")]
#[inline(never)]
fn first_objector(tolerated: Reluctance, guard: &Guard, call: &Call) -> Option<usize> {
    use hopter_kernel_abi::guard::Span;

    let mut frames = crate::unwind::Frames::new(call.r4_to_r11, call.sp, call.return_address);
    let mut may_be_drop = guard.has(Guard::FOLLOWS_TAIL_DROP);
    let mut walked = 0;
    loop {
        let span = crate::task::plan::span(frames.call());
        let is_in_drop = may_be_drop && span.has(Span::LEADS_TO_TAIL_DROP);
        if span.reluctance() > tolerated || is_in_drop && tolerated < Reluctance::LastResort {
            return Some(walked);
        }
        if span.has(Span::CATCHES) {
            return None;
        }
        if !span.has(Span::IS_GUARD) {
            may_be_drop = span.has(Span::FOLLOWS_TAIL_DROP);
        }
        if frames.leave().is_err() {
            return Some(walked);
        }
        walked += 1;
    }
}

#[cfg(feature = "full")]
#[inline(never)]
pub(super) fn raise(stack: &Stack) -> ! {
    stack.set_overflowed(false);
    panic!("stack overflow")
}

/// Ends a task that can get no more stack and cannot panic.
#[cfg(feature = "full")]
#[inline(always)]
pub(super) fn give_up() -> ! {
    crate::unwind::fail_without_unwinding()
}

/// Below the `full` rung a call may lack its landing pad, so an overflow halts the system.
#[cfg(not(feature = "full"))]
mod without_landing_pads {
    use super::{Call, Guard, Reluctance, Stack};
    use crate::debug::fault::{Fault, halt};

    pub(in super::super) fn is_within(_: Reluctance, _: &Stack, _: &Guard, _: &Call) -> bool {
        true
    }

    pub(in super::super) fn raise(_: &Stack) -> ! {
        give_up()
    }

    pub(in super::super) fn give_up() -> ! {
        halt(Fault::StackOverflow {
            task: crate::task::get_current_id(),
        })
    }
}
#[cfg(not(feature = "full"))]
pub(super) use without_landing_pads::{give_up, is_within, raise};

/// The analyzer knows it by name, and charges only guarded tasks for it.
#[inline(never)]
pub(super) fn panic_at_exit(stack: &Stack) {
    _ = crate::unwind::contain(|| raise(stack));
}
