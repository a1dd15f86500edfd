//! Walks all functions, callees first, so that each call can apply a summary. Only recursion goes
//! without.
//!
//! Functions are walked in waves. Those of one wave see only the flows of earlier waves, so the
//! result does not depend on the number of threads or on their timing.

use rustc_hash::FxHashSet;

use super::Flow;
use super::survey::{Survey, survey};
use super::walk::{Surroundings, walk};
use crate::ehabi::{self, LandingPad};
use crate::functions::{FunctionId, Functions};
use crate::image::Image;
use crate::parallel;

/// Returns each function's flow, and the functions with callees before their callers. Code that is
/// called but has no symbol is added to `functions`.
#[expect(clippy::vec_box, reason = "flows are large, and would be copied")]
pub(crate) fn walk_all(
    image: &Image<'_>,
    functions: &mut Functions,
    initial_sp: Option<u32>,
) -> (Vec<Box<Flow>>, Vec<FunctionId>) {
    let formatters = functions.entries().filter(|(_, own)| own.is_formatter());
    let ids: Vec<_> = functions.ids().collect();
    let mut schedule = Schedule {
        image,
        formatters: formatters.map(|(address, _)| address | 1).collect(),
        landing_pads: ehabi::landing_pads(image),
        initial_sp,
        surveys: parallel::map(&ids, |&id| survey(image, &functions[id])),
        flows: ids.iter().map(|_| None).collect(),
        is_waiting: vec![false; ids.len()],
        functions,
    };
    for wave in schedule.waves() {
        schedule.walk_wave(wave);
    }
    // What an early pass took for a call, and the last did not.
    let mut next = ids.len();
    while next < schedule.functions.len() {
        schedule.walk_depth_first(FunctionId::from_index(next));
        next += 1;
    }
    let order = callees_first(schedule.functions, |id| {
        let walked = schedule.flows[id.index()]
            .iter()
            .flat_map(|flow| flow.known_callees());
        walked.chain(schedule.surveyed_callees(id))
    });
    (schedule.flows.into_iter().flatten().collect(), order)
}

struct Schedule<'a> {
    image: &'a Image<'a>,
    functions: &'a mut Functions,
    formatters: FxHashSet<u32>,
    landing_pads: Vec<LandingPad>,
    initial_sp: Option<u32>,
    surveys: Vec<Survey>,
    flows: Vec<Option<Box<Flow>>>,
    /// Whether [`Self::walk_depth_first`] has put the function off until its callees are done.
    is_waiting: Vec<bool>,
}

impl Schedule<'_> {
    fn surveyed_callees(&self, id: FunctionId) -> impl Iterator<Item = FunctionId> {
        let targets = self.surveys[id.index()].targets.iter();
        targets.filter_map(|&target| self.functions.at(target))
    }

    /// A function's wave comes after those of its callees.
    fn waves(&self) -> Vec<Vec<FunctionId>> {
        let (mut waves, mut next_wave) = (Vec::new(), vec![0; self.functions.len()]);
        for id in callees_first(self.functions, |id| self.surveyed_callees(id)) {
            let after = self.surveyed_callees(id).map(|own| next_wave[own.index()]);
            let wave = after.max().unwrap_or(0);
            next_wave[id.index()] = wave + 1;
            waves.resize_with(waves.len().max(wave + 1), Vec::new);
            waves[wave].push(id);
        }
        waves
    }

    fn walk_wave(&mut self, mut wave: Vec<FunctionId>) {
        wave.retain(|id| self.flows[id.index()].is_none());
        let (mut finished, mut unfinished, mut undiscovered) =
            (Vec::with_capacity(wave.len()), Vec::new(), Vec::new());
        let around = self.surroundings();
        let results = parallel::map(&wave, |&id| walk(around, id));
        for (id, result) in wave.into_iter().zip(results) {
            // Calls through a register, and to code without a symbol, escape the survey.
            let is_missed = |callee: FunctionId| {
                let targets = &self.surveys[id.index()].targets;
                self.flows[callee.index()].is_none()
                    && targets
                        .binary_search(&self.functions[callee].address())
                        .is_err()
            };
            match result {
                Ok(flow) if !flow.known_callees().any(is_missed) => finished.push((id, flow)),
                other => {
                    unfinished.push(id);
                    undiscovered.extend(other.err().into_iter().flatten());
                }
            }
        }
        for (id, flow) in finished {
            self.flows[id.index()] = Some(flow);
        }
        undiscovered
            .into_iter()
            .for_each(|address| _ = self.discover(address));
        unfinished
            .into_iter()
            .for_each(|id| self.walk_depth_first(id));
    }

    /// Walks `root`, after whatever it turns out to call.
    fn walk_depth_first(&mut self, root: FunctionId) {
        let mut pending = vec![(root, false)];
        while let Some((id, is_resumed)) = pending.pop() {
            if !is_resumed && !self.is_untouched(id) {
                continue;
            }
            self.is_waiting[id.index()] = true;
            let mut first: Vec<_> = self.surveyed_callees(id).collect();
            first.retain(|&callee| self.is_untouched(callee));
            if first.is_empty() {
                first = match walk(self.surroundings(), id) {
                    Err(addresses) => addresses.iter().map(|&at| self.discover(at)).collect(),
                    Ok(flow) => {
                        let missed = flow.known_callees().filter(|&own| self.is_untouched(own));
                        let missed: Vec<_> = missed.collect();
                        self.flows[id.index()] = missed.is_empty().then_some(flow);
                        missed
                    }
                };
            }
            pending.extend((!first.is_empty()).then_some((id, true)));
            pending.extend(first.into_iter().map(|callee| (callee, false)));
        }
    }

    fn is_untouched(&self, id: FunctionId) -> bool {
        self.flows[id.index()].is_none() && !self.is_waiting[id.index()]
    }

    fn discover(&mut self, address: u32) -> FunctionId {
        let id = self.functions.discover(self.image, address);
        if id.index() == self.surveys.len() {
            self.surveys.push(survey(self.image, &self.functions[id]));
            self.flows.push(None);
            self.is_waiting.push(false);
        }
        id
    }

    fn surroundings(&self) -> Surroundings<'_> {
        Surroundings {
            image: self.image,
            functions: self.functions,
            surveys: &self.surveys,
            flows: &self.flows,
            formatters: &self.formatters,
            landing_pads: &self.landing_pads,
            initial_sp: self.initial_sp,
        }
    }
}

/// All functions, with callees before their callers as far as recursion allows.
fn callees_first<Callees: Iterator<Item = FunctionId>>(
    functions: &Functions,
    callees: impl Fn(FunctionId) -> Callees,
) -> Vec<FunctionId> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; functions.len()]);
    let mut pending: Vec<_> = functions.ids().map(|id| (id, false)).collect();
    while let Some((id, is_resumed)) = pending.pop() {
        if is_resumed {
            order.push(id);
        } else if !std::mem::replace(&mut is_seen[id.index()], true) {
            pending.push((id, true));
            pending.extend(callees(id).map(|callee| (callee, false)));
        }
    }
    order
}
