//! Every function of an image with its flow.

use rustc_hash::FxHashSet;

use crate::debug::DebugInfo;
use crate::ehabi;
use crate::flow::{self, Flow, Surroundings};
use crate::functions::{FunctionId, Functions};
use crate::image::Image;
use crate::names;
use crate::vectors::VectorTable;

pub(crate) struct Program<'a> {
    pub image: &'a Image<'a>,
    pub debug: DebugInfo<'a>,
    pub vectors: VectorTable,
    pub functions: Functions,
    flows: Vec<Flow>,
    /// Each function's direct callers, with the index of the site.
    callers: Vec<Vec<(FunctionId, usize)>>,
    /// Callees before their callers, as far as recursion allows.
    pub bottom_up: Vec<FunctionId>,
}

impl<'a> Program<'a> {
    pub(crate) fn new(image: &'a Image<'a>) -> Self {
        let mut functions = Functions::from_symbols(image);
        let vectors = VectorTable::read(image, &mut functions);
        let (flows, bottom_up) = walk_all(image, &mut functions, vectors.initial_sp);
        let mut callers = vec![Vec::new(); flows.len()];
        for (caller, _) in functions.iter() {
            for (index, site) in flows[caller.index()].sites.iter().enumerate() {
                if let flow::Callee::Known(callee) = site.callee {
                    callers[callee.index()].push((caller, index));
                }
            }
        }
        let debug = DebugInfo::read(image, &functions);
        Self {
            image,
            debug,
            vectors,
            functions,
            flows,
            callers,
            bottom_up,
        }
    }

    pub(crate) fn flow(&self, function: FunctionId) -> &Flow {
        &self.flows[function.index()]
    }

    pub(crate) fn flows(&self) -> impl Iterator<Item = (FunctionId, &Flow)> {
        self.functions.iter().map(|(id, _)| id).zip(&self.flows)
    }

    /// For each site of the function, whether it belongs to code whose name passes `test`: the
    /// function itself, or one that was inlined there.
    pub(crate) fn sites_within(&self, id: FunctionId, test: impl Fn(&str) -> bool) -> Vec<bool> {
        let (function, sites) = (&self.functions[id], &self.flow(id).sites);
        let mut within = vec![function.any_name(&test); sites.len()];
        for inlined in self.debug.inlined(function.address()).iter() {
            for range in &inlined.ranges {
                let position = |address| sites.partition_point(|site| site.address < address);
                let inside = within
                    .get_mut(position(range.start)..position(range.end))
                    .unwrap_or_default();
                if !inside.is_empty() && test(&self.debug.name(inlined.origin)) {
                    inside.fill(true);
                }
            }
        }
        within
    }

    pub(crate) fn callers(&self, function: FunctionId) -> &[(FunctionId, usize)] {
        &self.callers[function.index()]
    }
}

enum Task {
    /// Schedule the function after its callees.
    Visit(FunctionId),
    Walk(FunctionId, Vec<u32>),
}

/// Walks callees first, so that each call can apply a summary. Only recursion goes without.
fn walk_all(
    image: &Image<'_>,
    functions: &mut Functions,
    initial_sp: Option<u32>,
) -> (Vec<Flow>, Vec<FunctionId>) {
    let landing_pads = &ehabi::landing_pads(image);
    let formatters = functions
        .iter()
        .filter(|(_, function)| function.any_name(names::is_formatter));
    let formatters = &formatters
        .map(|(_, function)| function.address() | 1)
        .collect();
    let (mut flows, mut order) = (Vec::new(), Vec::new());
    let (mut visited, mut diverging) = (FxHashSet::default(), FxHashSet::default());
    let mut tasks: Vec<_> = functions.iter().map(|(id, _)| Task::Visit(id)).collect();
    while let Some(task) = tasks.pop() {
        match task {
            Task::Visit(id) if !visited.insert(id) => {}
            Task::Visit(id) => {
                let survey = flow::survey(image, &functions[id]);
                diverging.extend((!survey.may_return).then_some(id));
                let targets = survey.targets;
                let callees: Vec<_> = targets
                    .iter()
                    .filter_map(|&target| functions.at(target))
                    .collect();
                tasks.push(Task::Walk(id, targets));
                tasks.extend(callees.into_iter().map(Task::Visit));
            }
            Task::Walk(id, targets) => {
                let around = Surroundings {
                    image,
                    functions,
                    flows: &flows,
                    formatters,
                    diverging: &diverging,
                    landing_pads,
                    initial_sp,
                };
                let flow = flow::walk(around, id, targets.clone());
                // Calls through a register, and to code without a symbol, escape the survey.
                let missed: Vec<_> = flow
                    .known_callees()
                    .filter(|callee| !visited.contains(callee))
                    .collect();
                if missed.is_empty() {
                    flows.resize_with(functions.len(), || None);
                    flows[id.index()] = Some(flow);
                    order.push(id);
                } else {
                    tasks.push(Task::Walk(id, targets));
                    tasks.extend(missed.into_iter().map(Task::Visit));
                }
            }
        }
        if tasks.is_empty() {
            tasks.extend(
                functions
                    .iter()
                    .filter(|(id, _)| !visited.contains(id))
                    .map(|(id, _)| Task::Visit(id)),
            );
        }
    }
    (flows.into_iter().flatten().collect(), order)
}
