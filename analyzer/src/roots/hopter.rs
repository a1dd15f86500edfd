//! The original Hopter. Each task is an instance of a trampoline, one for each type of closure.

use super::{EXCEPTION_FRAME, Seed};
use crate::functions::FunctionId;
use crate::program::Program;
use crate::{names, shorten};

const IDLE: &str = "hopter::schedule::idle::idle_task";
const TRAMPOLINES: [&str; 2] = [
    "hopter::task::trampoline::task_entry",
    "hopter::task::trampoline::restartable_task_entry",
];

pub(super) fn find(program: &Program<'_>) -> Vec<Seed> {
    let is_entry = |name: &str| {
        name.starts_with("hopter::")
            && (name == IDLE || TRAMPOLINES.contains(&names::plain(name).as_str()))
    };
    // A context switch saves the other registers in the task's control block, not on its stack.
    let task = |function| Seed::thread(name(program, function), function, EXCEPTION_FRAME);
    program
        .functions
        .select(|function| function.any_name(is_entry))
        .into_iter()
        .map(task)
        .collect()
}

/// The instances differ only in their hash, so a task is named after the first code of the
/// application that it runs.
fn name(program: &Program<'_>, entry: FunctionId) -> String {
    let function = &program.functions[entry];
    if function.name() == IDLE {
        return "idle".to_owned();
    }
    let inlined = program.debug.inlined(function.address());
    let inlined = inlined
        .iter()
        .map(|call| program.debug.name(call.origin).to_string());
    let callees = program
        .flow(entry)
        .known_callees()
        .map(|callee| program.functions[callee].name().to_owned());
    let is_application = |name: &String| {
        !names::is_standard_library(name)
            && !name.contains("hopter::")
            && !name.starts_with("__aeabi")
    };
    match inlined.chain(callees).find(is_application) {
        Some(name) if name == "__main_trampoline" => "main".to_owned(),
        Some(name) => shorten(&name),
        None => format!("task at {:#x}", function.address()),
    }
}
