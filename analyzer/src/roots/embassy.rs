//! embassy-executor. Each task is an instance of `TaskStorage<F>::poll`, which an executor calls on
//! its own stack. Tasks are given to executors at run time, so every executor is charged for all.

use super::Seed;
use crate::RootKind;
use crate::functions::{Function, FunctionId};
use crate::program::Program;

pub(super) fn find(program: &Program<'_>) -> Vec<Seed> {
    let task = |function| Seed::new(name(program, function), RootKind::Task, function);
    program
        .functions
        .select(Function::is_embassy_task)
        .into_iter()
        .map(task)
        .collect()
}

/// The macro puts a task's body in `__<task>_task`. The legacy mangling leaves `F` out of the
/// symbol, so the name may be only in DWARF, or in that of a callee.
fn name(program: &Program<'_>, poll: FunctionId) -> String {
    let function = &program.functions[poll];
    let callees = program
        .flow(poll)
        .known_callees()
        .map(|callee| program.functions[callee].name());
    let mut names = [function.name()]
        .into_iter()
        .chain(program.debug.short_name(function.address()))
        .chain(callees);
    let task = |name: &str| {
        name.split("::")
            .find_map(|part| Some(part.strip_prefix("__")?.strip_suffix("_task")?.to_owned()))
    };
    match names.find_map(task) {
        Some(name) if name == "__embassy_main" => "main".to_owned(),
        Some(name) => name,
        None => format!("task at {:#x}", function.address()),
    }
}
