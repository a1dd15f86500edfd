//! The user's annotations and the built-in models, bound to the functions that they name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::models::MODELS;
use super::name_search::NameSearch;
use super::{Model, Note};
use crate::annotations::matching;
use crate::functions::{Function, FunctionId};
use crate::pointers::Unknown;
use crate::program::Program;
use crate::roots::kernel;
use crate::{Annotation, Pattern};

/// How often a function may be on the stack at once.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limit {
    pub depth: u32,
    /// `None` if the code itself enforces the limit.
    pub note: Option<Note>,
    /// Whether it also limits the cycles that pass through functions that no model names.
    pub covers_any_cycle: bool,
}

/// The sites that an annotation names: whole functions, and the code inlined from others.
#[derive(Debug)]
struct Callers {
    functions: FxHashSet<FunctionId>,
    pattern: Pattern,
}

#[derive(Debug)]
pub(super) struct CallRule {
    pub annotation: usize,
    callers: Callers,
    pub targets: Vec<FunctionId>,
    pub external_stack: Option<u32>,
}

/// What a library's design says about the pointers that a function calls, where they are lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Restriction {
    /// It calls only what the program installs, and the program installs nothing. A guard's call to
    /// its function is counted at the guard's caller, and so is like that.
    NothingInstalled,
    /// It is a task of embassy, or one calls it directly. Only an executor polls a task, and no
    /// executor runs inside one.
    WithinAsyncTask,
}

impl Restriction {
    pub(super) fn allows(self, pointer: &Unknown, target: &Function) -> bool {
        match self {
            Self::NothingInstalled => false,
            Self::WithinAsyncTask => !pointer.hints.is_empty() || !target.is_embassy_task(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Rules {
    pub(super) limits: FxHashMap<FunctionId, Limit>,
    /// The functions that a model's recursion passes through.
    pub(super) in_models: FxHashSet<FunctionId>,
    /// An annotation's index, and its bytes.
    pub(super) stacks: FxHashMap<FunctionId, (usize, u32)>,
    pub(super) frames: FxHashMap<FunctionId, (usize, u32)>,
    restrictions: FxHashMap<FunctionId, Restriction>,
    calls: Vec<CallRule>,
    never: FxHashMap<FunctionId, Vec<(usize, Option<Callers>)>>,
    /// Each pattern that selects nothing, with the index of its annotation.
    pub unmatched: Vec<(usize, Pattern)>,
}

impl Rules {
    pub(crate) fn new(program: &Program<'_>, annotations: &[Annotation]) -> Self {
        let in_tasks = within_async_tasks(program)
            .into_iter()
            .map(|id| (id, Restriction::WithinAsyncTask));
        let hooks = unused_signal_hooks(program)
            .into_iter()
            .chain(kernel::guard_frames(program))
            .map(|id| (id, Restriction::NothingInstalled));
        let mut rules = Self {
            restrictions: in_tasks.chain(hooks).collect(),
            ..Self::default()
        };
        let names = NameSearch::new(&program.functions);
        MODELS
            .iter()
            // Our kernel lets its panic handler panic, and limits that itself.
            .filter(|model| model.name != "panic" || !kernel::is_present(program))
            .for_each(|model| rules.add_model(program, &names, model));
        for (function, depth) in kernel::reentry_limits(program) {
            let limit = Limit {
                depth,
                note: None,
                covers_any_cycle: true,
            };
            rules.limits.insert(function, limit);
        }
        for (index, annotation) in annotations.iter().enumerate() {
            rules.add(program, index, annotation);
        }
        rules
    }

    fn add_model(&mut self, program: &Program<'_>, names: &NameSearch<'_>, model: &'static Model) {
        // A model names a library's function in full. `app::qsort` is not newlib's.
        let all = |patterns| names.matching_in_full(patterns);
        let covers_any_cycle = model.through == ["*"];
        let limit = Limit {
            depth: model.depth,
            note: Some(Note::Model(model)),
            covers_any_cycle,
        };
        let functions = if model.name == "panic" {
            panic_handlers(program, all(model.functions))
        } else {
            all(model.functions)
        };
        if !functions.is_empty() && !covers_any_cycle {
            self.in_models.extend(all(model.through));
        }
        self.limits
            .extend(functions.into_iter().map(|function| (function, limit)));
    }

    fn add(&mut self, program: &Program<'_>, index: usize, annotation: &Annotation) {
        match annotation {
            Annotation::Recursion { function, depth } => {
                let limit = Limit {
                    depth: *depth,
                    note: Some(Note::Annotation(index)),
                    covers_any_cycle: true,
                };
                let functions = self.select(program, index, function);
                self.limits
                    .extend(functions.into_iter().map(|function| (function, limit)));
            }
            Annotation::Stack { function, bytes } => {
                let functions = self.select(program, index, function);
                self.stacks.extend(
                    functions
                        .into_iter()
                        .map(|function| (function, (index, *bytes))),
                );
            }
            Annotation::Frame { function, bytes } => {
                let functions = self.select(program, index, function);
                self.frames.extend(
                    functions
                        .into_iter()
                        .map(|function| (function, (index, *bytes))),
                );
            }
            Annotation::Call {
                caller,
                targets,
                external_stack,
            } => {
                let callers = self.callers(program, index, caller);
                let targets = targets
                    .iter()
                    .flat_map(|target| self.select(program, index, target))
                    .collect();
                self.calls.push(CallRule {
                    annotation: index,
                    callers,
                    targets,
                    external_stack: *external_stack,
                });
            }
            Annotation::Never { caller, callee } => {
                for callee in self.select(program, index, callee) {
                    let callers = caller
                        .as_ref()
                        .map(|caller| self.callers(program, index, caller));
                    self.never.entry(callee).or_default().push((index, callers));
                }
            }
            Annotation::Root { .. } | Annotation::SystemLimit(_) => {}
        }
        self.unmatched.dedup();
    }

    fn select(
        &mut self,
        program: &Program<'_>,
        index: usize,
        pattern: &Pattern,
    ) -> Vec<FunctionId> {
        let functions = matching(&program.functions, pattern);
        self.unmatched
            .extend(functions.is_empty().then(|| (index, pattern.clone())));
        functions
    }

    fn callers(&mut self, program: &Program<'_>, index: usize, pattern: &Pattern) -> Callers {
        let callers = Callers {
            functions: matching(&program.functions, pattern).into_iter().collect(),
            pattern: pattern.clone(),
        };
        let has_site = |(id, flow): (_, &crate::flow::Flow)| {
            flow.sites
                .iter()
                .any(|site| callers.contains(program, id, site.address))
        };
        let is_unmatched = callers.functions.is_empty() && !program.flows().any(has_site);
        self.unmatched
            .extend(is_unmatched.then(|| (index, pattern.clone())));
        callers
    }

    pub(super) fn restriction(&self, caller: FunctionId) -> Option<Restriction> {
        self.restrictions.get(&caller).copied()
    }

    /// The annotations that give the targets of the indirect call at `address`.
    pub(super) fn for_call(
        &self,
        program: &Program<'_>,
        function: FunctionId,
        address: u32,
    ) -> Vec<&CallRule> {
        self.calls
            .iter()
            .filter(|rule| rule.callers.contains(program, function, address))
            .collect()
    }

    /// The annotation that rules out this call, if any.
    pub(super) fn forbidding(
        &self,
        program: &Program<'_>,
        caller: FunctionId,
        address: u32,
        callee: FunctionId,
    ) -> Option<usize> {
        let applies = |callers: &Option<Callers>| {
            callers
                .as_ref()
                .is_none_or(|callers| callers.contains(program, caller, address))
        };
        self.never
            .get(&callee)?
            .iter()
            .find(|(_, callers)| applies(callers))
            .map(|rule| rule.0)
    }
}

impl Callers {
    fn contains(&self, program: &Program<'_>, function: FunctionId, address: u32) -> bool {
        let inlined = || {
            program
                .debug
                .inlined_names(program.functions[function].address(), address)
        };
        self.functions.contains(&function)
            || inlined().iter().any(|name| self.pattern.matches(name))
    }
}

/// With link-time optimisation the handler may be inlined into the functions that start a panic.
fn panic_handlers(program: &Program<'_>, handlers: Vec<FunctionId>) -> Vec<FunctionId> {
    let starts_panic = |name: &str| {
        [
            "core::panicking::panic_fmt",
            "core::panicking::panic_nounwind_fmt",
        ]
        .contains(&name)
    };
    if handlers.is_empty() {
        program
            .functions
            .select(|function| function.any_name(starts_panic))
    } else {
        handlers
    }
}

/// newlib's `abort` raises a signal, and so every `assert` would be charged for each function that
/// looks like a handler. But only `signal` installs one.
fn unused_signal_hooks(program: &Program<'_>) -> Vec<FunctionId> {
    let named = |names: &[&str]| {
        program
            .functions
            .select(|function| function.is_one_of(names))
    };
    let installers = named(&["signal", "_signal_r"]);
    let is_used = |&installer: &FunctionId| {
        program
            .callers(installer)
            .iter()
            .any(|(caller, _)| !installers.contains(caller))
    };
    let is_newlib = !named(&["_raise_r"]).is_empty();
    if is_newlib && !installers.iter().any(is_used) {
        named(&["raise", "_raise_r"])
    } else {
        Vec::new()
    }
}

fn within_async_tasks(program: &Program<'_>) -> FxHashSet<FunctionId> {
    let mut pending = program.functions.select(Function::is_embassy_task);
    let mut within: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        pending.extend(
            program
                .flow(function)
                .known_callees()
                .filter(|&callee| within.insert(callee)),
        );
    }
    // The executor may share an outlined fragment with a task.
    within.retain(|&function| !program.functions[function].is_outlined());
    within
}
