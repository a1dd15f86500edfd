//! Our own kernel. Each type of closure that is spawned has an entry function of its own.

mod naming;

use hopter_kernel_abi::{function, symbol};

use super::{EXCEPTION_FRAME, Seed};
use crate::functions::{Function, FunctionId};
use crate::names;
use crate::pointers::{Argument, Pointers, lift};
use crate::program::Program;

pub(crate) fn is_present(program: &Program<'_>) -> bool {
    program.image.symbol_value(symbol!(plan)).is_some()
}

pub(super) fn find(program: &Program<'_>, pointers: &Pointers<'_>) -> Vec<Seed> {
    if !is_present(program) {
        return Vec::new();
    }
    let arguments = [0, 1, 2].map(Argument::Register);
    let spawns: Vec<_> = named(program, &[symbol!(declare_task)])
        .into_iter()
        .flat_map(|declare| lift(pointers, declare, arguments))
        .collect();
    let task = |entry: FunctionId| {
        // A spawn whose entry is not known may be of any task.
        let is_own = |pointer| program.functions.pointed_to(pointer) == Some(entry);
        let own = spawns.iter().filter(|spawn| spawn[0].is_none_or(is_own));
        let (priorities, limits): (Vec<_>, Vec<_>) = own.map(|spawn| (spawn[1], spawn[2])).unzip();
        let agreed = |first: &u32| priorities.iter().all(|&other| other == Some(*first));
        Seed {
            priority: priorities.first().copied().flatten().filter(agreed),
            has_unknown_limit: limits.contains(&None),
            // Of several tasks with one entry, the tightest is the one to check.
            limit: limits
                .into_iter()
                .flatten()
                .filter(|&limit| limit != 0)
                .min(),
            // A context switch saves the other registers above the stack.
            ..Seed::thread(naming::task(program, entry), entry, EXCEPTION_FRAME)
        }
    };
    let entries = named(program, &function::TASK_ENTRIES);
    let mut seeds: Vec<_> = entries.into_iter().map(task).collect();
    naming::tell_apart(&mut seeds);
    let idle = |entry| Seed::thread("idle", entry, EXCEPTION_FRAME);
    seeds.extend(named(program, &[function::IDLE_TASK]).into_iter().map(idle));
    seeds
}

/// The functions of the panic path that can reach themselves, with how often the kernel lets each
/// be on one stack.
///
/// A panic that cannot unwind never returns to its own landing pad, unless a hook panics within it.
/// Each hook runs at most once in all of that, so each that can panic adds one level.
pub(crate) fn reentry_limits(program: &Program<'_>) -> Vec<(FunctionId, u32)> {
    if !is_present(program) {
        return Vec::new();
    }
    let address = |name| program.image.symbol_value(name);
    let own_hooks = function::HOOKS
        .into_iter()
        .filter(|&(hook, default)| address(hook) != address(default))
        .count() as u32;
    let limited = |names, depth| named(program, names).into_iter().map(move |id| (id, depth));
    limited(&function::HOOK_CALLERS, 1)
        .chain(limited(
            &["core::panicking::panic_nounwind_fmt"],
            1 + own_hooks,
        ))
        // Only a guarded task gets there, and its reserve has that.
        .chain(limited(&[function::LAST_POLL], 0))
        .collect()
}

/// The functions that pass a call on to the one that it was meant for, and so add no callee.
pub(crate) fn guard_frames(program: &Program<'_>) -> Vec<FunctionId> {
    match is_present(program) {
        true => named(program, &[symbol!(check_stack), symbol!(call_on_stacklet)]),
        false => Vec::new(),
    }
}

pub(crate) fn named(program: &Program<'_>, wanted: &[&str]) -> Vec<FunctionId> {
    let is_wanted = |name: &str| wanted.contains(&names::plain(name).as_str());
    program
        .functions
        .select(|function: &Function| function.any_name(is_wanted))
}
