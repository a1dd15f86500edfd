//! Finds where execution starts: reset, the handlers, each framework's tasks, and the user's roots.

mod embassy;
mod freertos;
mod handlers;
mod hopter;
mod installed;
pub(crate) mod kernel;
mod lookup;
mod priorities;
mod rtic;

use std::ops::Range;

use crate::functions::FunctionId;
use crate::pointers::Pointers;
use crate::program::Program;
use crate::{Annotation, LookupError, Options, Pattern, RootKind, annotations, vectors};

/// The bytes that an exception pushes, with the word that aligns SP.
const EXCEPTION_FRAME: Reserve = Reserve {
    without_fpu: 32 + 4,
    with_fpu: 104 + 4,
};

/// What is pushed for a root on top of its own needs. It depends on whether the root uses the FPU.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Reserve {
    pub without_fpu: u32,
    pub with_fpu: u32,
}

impl Reserve {
    fn fixed(bytes: u32) -> Self {
        Self {
            without_fpu: bytes,
            with_fpu: bytes,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            without_fpu: self.without_fpu + other.without_fpu,
            with_fpu: self.with_fpu + other.with_fpu,
        }
    }
}

/// Handlers with equal urgency never preempt each other. The most urgent sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// NMI and HardFault, by exception number.
    Fixed(u16),
    /// All the exceptions that share the default handler.
    Unexpected,
    /// By exception number: each may have a priority of its own.
    Unknown(u16),
    Annotated(u32),
    /// The value that the code writes to its priority register.
    Stored(u8),
}

/// A root that has not been analyzed yet.
#[derive(Debug, Clone)]
pub(crate) struct Seed {
    pub name: String,
    pub kind: RootKind,
    pub function: FunctionId,
    pub priority: Option<u32>,
    pub limit: Option<u32>,
    /// Whether it is also spawned with a limit that is not a constant.
    pub has_unknown_limit: bool,
    pub reserve: Reserve,
    pub exceptions: Vec<u16>,
    /// The levels at which a handler can be on the main stack.
    pub urgencies: Vec<Urgency>,
    pub host: Option<String>,
    /// The code in its function that belongs to other tasks, which were inlined beside it.
    pub foreign_code: Vec<Range<u32>>,
    /// Whether it is a task with a stack of its own.
    pub is_thread: bool,
    /// The annotation that gave it its priority.
    pub annotation: Option<usize>,
}

impl Seed {
    fn new(name: impl Into<String>, kind: RootKind, function: FunctionId) -> Self {
        Self {
            name: name.into(),
            kind,
            function,
            priority: None,
            limit: None,
            has_unknown_limit: false,
            reserve: Reserve::default(),
            exceptions: Vec::new(),
            urgencies: Vec::new(),
            host: None,
            foreign_code: Vec::new(),
            is_thread: false,
            annotation: None,
        }
    }

    fn thread(name: impl Into<String>, function: FunctionId, reserve: Reserve) -> Self {
        Self {
            reserve,
            is_thread: true,
            ..Self::new(name, RootKind::Task, function)
        }
    }

    fn matches(&self, program: &Program<'_>, pattern: &Pattern) -> bool {
        let is_own_function =
            self.host.is_none() && program.functions[self.function].matches(pattern);
        pattern.matches(&self.name)
            || is_own_function
            || self
                .exceptions
                .iter()
                .any(|&number| pattern.matches(&vectors::exception_name(number)))
    }
}

pub(crate) struct Roots {
    pub seeds: Vec<Seed>,
    pub is_rtic: bool,
    /// The functions that install a handler which is not known.
    pub installers: Vec<FunctionId>,
    pub unmatched: Vec<(usize, Pattern)>,
}

pub(crate) fn find(
    program: &Program<'_>,
    pointers: &Pointers<'_>,
    options: &Options,
) -> Result<Roots, LookupError> {
    let mut seeds = handlers::find(program);
    let rtic_tasks = rtic::find(program, &mut seeds);
    let is_rtic = !rtic_tasks.is_empty();
    let installed = installed::find(program, pointers);
    let handler = |&function| handlers::outside_table(program, function);
    seeds.extend(installed.handlers.iter().map(handler));
    seeds.extend(rtic_tasks);
    seeds.extend(embassy::find(program));
    seeds.extend(freertos::find(program, pointers));
    seeds.extend(hopter::find(program));
    seeds.extend(kernel::find(program, pointers));
    let mut roots = Roots {
        seeds,
        is_rtic,
        installers: installed.installers_of_unknown,
        unmatched: Vec::new(),
    };
    for name in &options.entries {
        roots.seeds.push(Seed::new(
            name,
            RootKind::Entry,
            lookup::function(program, name, &[])?,
        ));
    }
    for (index, annotation) in options.annotations.iter().enumerate() {
        roots.add_annotated(program, index, annotation);
    }
    Ok(roots)
}

impl Roots {
    pub(crate) fn threads(&self) -> Vec<FunctionId> {
        self.seeds
            .iter()
            .filter(|seed| seed.is_thread)
            .map(|seed| seed.function)
            .collect()
    }

    /// Adds the tasks that only show by being left over once all other roots are explored, and
    /// then applies the annotations to every root.
    pub(crate) fn add_late(
        &mut self,
        program: &Program<'_>,
        pointers: &Pointers<'_>,
        options: &Options,
        is_reached: impl Fn(FunctionId) -> bool,
    ) {
        self.seeds
            .extend(freertos::left_over(program, pointers, is_reached));
        for (index, annotation) in options.annotations.iter().enumerate() {
            let Annotation::Root {
                name,
                priority,
                limit,
                ..
            } = annotation
            else {
                continue;
            };
            for seed in self
                .seeds
                .iter_mut()
                .filter(|seed| seed.matches(program, name))
            {
                seed.limit = limit.or(seed.limit);
                let Some(priority) = *priority else { continue };
                (seed.priority, seed.annotation) = (Some(priority), Some(index));
                let configurable = seed
                    .urgencies
                    .iter_mut()
                    .filter(|urgency| !matches!(urgency, Urgency::Fixed(_)));
                configurable.for_each(|urgency| *urgency = Urgency::Annotated(priority));
                seed.urgencies.dedup();
            }
        }
    }

    fn add_annotated(&mut self, program: &Program<'_>, index: usize, annotation: &Annotation) {
        let Annotation::Root { name, kind, .. } = annotation else {
            return;
        };
        if self.seeds.iter().any(|seed| seed.matches(program, name)) {
            return;
        }
        let functions = annotations::matching(&program.functions, name);
        self.unmatched
            .extend(functions.is_empty().then(|| (index, name.clone())));
        for function in functions {
            let name = program.functions[function].name();
            self.seeds.push(match kind {
                Some(RootKind::Task) => Seed::thread(name, function, freertos::reserve(program)),
                Some(RootKind::Handler) => handlers::outside_table(program, function),
                _ => Seed::new(name, RootKind::Entry, function),
            });
        }
    }

    /// The index of the root with this name. A function that is no root becomes one.
    pub(crate) fn select(
        &mut self,
        program: &Program<'_>,
        name: &str,
    ) -> Result<usize, LookupError> {
        let is_exception = |seed: &Seed| {
            seed.exceptions
                .iter()
                .any(|&number| vectors::exception_name(number) == name)
        };
        let by_name = self
            .seeds
            .iter()
            .position(|seed| seed.name == name || crate::shorten(&seed.name) == name);
        if let Some(index) = by_name.or_else(|| self.seeds.iter().position(is_exception)) {
            return Ok(index);
        }
        let names: Vec<_> = self.seeds.iter().map(|seed| seed.name.as_str()).collect();
        let function = lookup::function(program, name, &names)?;
        Ok(self
            .seeds
            .iter()
            .position(|seed| seed.function == function)
            .unwrap_or_else(|| {
                self.seeds.push(Seed::new(name, RootKind::Entry, function));
                self.seeds.len() - 1
            }))
    }
}
