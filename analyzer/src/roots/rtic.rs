//! RTIC 1 and 2. Tasks run inside interrupt handlers, on the main stack.
//!
//! A task's function takes a `__rtic_internal_<task>_Context`. An async one's body is a closure of
//! that function, and its state is in `__rtic_internal_<task>_EXEC`.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Reserve, Seed, Urgency};
use crate::debug::Die;
use crate::flow::Callee;
use crate::functions::FunctionId;
use crate::image::SymbolKind;
use crate::program::Program;
use crate::{Architecture, RootKind, names};

const PREFIX: &str = "__rtic_internal_";

/// Also renumbers the handlers that run tasks in RTIC's terms.
pub(super) fn find(program: &Program<'_>, handlers: &mut [Seed]) -> Vec<Seed> {
    if !program
        .image
        .symbols
        .all()
        .any(|symbol| symbol.name.contains("rtic"))
        && !program.debug.mentions(PREFIX)
    {
        return Vec::new();
    }
    let (asynchronous, bits) = (async_tasks(program), priority_bits(program, handlers));
    let mut tasks: Vec<Seed> = Vec::new();
    for handler in handlers
        .iter_mut()
        .filter(|handler| handler.exceptions.len() == 1)
    {
        let priority = match handler.urgencies[..] {
            [] => Some(0),
            [Urgency::Stored(value)] => Some((256 - u32::from(value)) >> (8 - bits)),
            _ => None,
        };
        handler.priority = priority.filter(|_| handler.kind == RootKind::Handler);
        let found = tasks_under(program, handler.function, &asynchronous);
        for task in &found {
            if task.name != "init" && tasks.iter().all(|known| known.name != task.name) {
                let beside = found
                    .iter()
                    .filter(|other| other.function == task.function && other.name != task.name);
                tasks.push(Seed {
                    priority,
                    host: Some(handler.name.clone()),
                    reserve: handler.reserve.plus(Reserve::fixed(task.depth)),
                    foreign_code: beside.flat_map(|other| other.inlined_at.clone()).collect(),
                    ..Seed::new(&task.name, RootKind::Task, task.function)
                });
            }
        }
    }
    tasks
}

/// RTIC writes `(2^bits - priority) << (8 - bits)`. The image does not hold `bits`, so this takes
/// the fewest that the architecture and the values allow. That is right if any priority is odd.
fn priority_bits(program: &Program<'_>, handlers: &[Seed]) -> u32 {
    let is_baseline = matches!(
        program.image.architecture(),
        Architecture::V6M | Architecture::V8MBaseline
    );
    let needed = handlers
        .iter()
        .filter_map(|handler| handler.priority)
        .map(|value| 8u32.saturating_sub(value.trailing_zeros()));
    needed.fold(if is_baseline { 2 } else { 3 }, u32::max)
}

fn async_tasks(program: &Program<'_>) -> Vec<String> {
    let objects = program
        .image
        .symbols
        .of_kind(SymbolKind::Object)
        .filter(|symbol| symbol.name.contains(PREFIX));
    let symbols = objects.map(|symbol| names::demangle(symbol.name));
    let variables = program
        .debug
        .statics()
        .iter()
        .map(|variable| variable.name.to_owned());
    let task = |name: String| Some(name.split_once(PREFIX)?.1.split_once("_EXEC")?.0.to_owned());
    symbols.chain(variables).filter_map(task).collect()
}

struct Task {
    name: String,
    /// The function that holds its code, and where in it if it was inlined.
    function: FunctionId,
    inlined_at: Vec<Range<u32>>,
    /// The stack that the handler has in use when that function is entered.
    depth: u32,
}

fn tasks_under(program: &Program<'_>, handler: FunctionId, asynchronous: &[String]) -> Vec<Task> {
    let task = |name: &str, die: Option<Die>| {
        let plain = names::plain(name);
        let (last, before) = (plain.rsplit("::").next()?, plain.rsplit("::").nth(1)?);
        let is_async = |name: &str| asynchronous.iter().any(|task| task == name);
        if last.starts_with('{') && !name.starts_with('<') {
            return is_async(before).then(|| before.to_owned());
        }
        let parameter = program.debug.first_parameter_type(die?)?;
        let context = parameter.strip_prefix(PREFIX)?.strip_suffix("_Context")?;
        (context == last && !is_async(last)).then(|| last.to_owned())
    };
    let (mut found, mut seen) = (Vec::new(), FxHashSet::from_iter([handler]));
    let mut queue = VecDeque::from([(handler, 0u32)]);
    while let Some((id, depth)) = queue.pop_front() {
        let (function, debug) = (&program.functions[id], &program.debug);
        if let Some(name) = task(
            function.name(),
            debug.subprograms(function.address()).first().copied(),
        ) {
            found.push(Task {
                name,
                function: id,
                inlined_at: Vec::new(),
                depth,
            });
            continue;
        }
        for call in debug.inlined(function.address()).iter() {
            let name = task(&debug.name(call.origin), Some(call.origin));
            found.extend(name.map(|name| Task {
                name,
                function: id,
                inlined_at: call.ranges.to_vec(),
                depth,
            }));
        }
        for site in &program.flow(id).sites {
            if let Callee::Known(callee) = site.callee
                && seen.insert(callee)
            {
                queue.push_back((callee, depth.saturating_add_signed(site.depth)));
            }
        }
    }
    found
}
