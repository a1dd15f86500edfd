//! The list of all functions with their calls.

use rustc_hash::FxHashMap;

use super::results::{Call, Evidence, Function};
use crate::flow::Callee;
use crate::functions::FunctionId;
use crate::graph::{Explorer, Resolution};
use crate::pointers::Pointers;
use crate::program::Program;

pub(super) fn list(
    program: &Program<'_>,
    pointers: &Pointers<'_>,
    explorer: &mut Explorer<'_>,
) -> Vec<Function> {
    // Code that no root reaches may still run, in a task that was not recognised. What it passes
    // to shared functions belongs among their targets. A formatter runs only when it is passed.
    for &id in program.bottom_up.iter().rev() {
        let is_passed = program.functions[id].is_formatter() || program.functions[id].is_writer();
        let is_top = program.callers(id).is_empty() || pointers.is_address_taken(id);
        if is_top && !explorer.is_reached(id) && !is_passed {
            explorer.explore(id);
        }
    }
    for (id, flow) in program.flows().filter(|(_, flow)| flow.has_computed_calls) {
        for (index, site) in flow.sites.iter().enumerate() {
            if matches!(site.callee, Callee::Computed(_)) {
                explorer.resolution(id, index);
            }
        }
    }
    let resolutions = &explorer.resolutions;
    let mut list = program.map_functions(|id| describe(program, resolutions, id));
    list.sort_by_key(|function| function.address);
    list
}

fn describe(
    program: &Program<'_>,
    resolutions: &FxHashMap<(FunctionId, usize), Resolution>,
    id: FunctionId,
) -> Function {
    let (function, flow) = (&program.functions[id], program.flow(id));
    let address = |target: FunctionId| program.functions[target].address();
    let mut calls: Vec<Call> = Vec::with_capacity(flow.sites.len());
    for (index, site) in flow.sites.iter().enumerate() {
        let (targets, is_resolved, evidence) = match site.callee {
            Callee::Known(callee) => (
                vec![address(callee)],
                true,
                Vec::from_iter(site.is_indirect.then_some(Evidence::Constant)),
            ),
            Callee::Computed(_) => {
                let found = &resolutions[&(id, index)];
                (
                    found
                        .targets
                        .iter()
                        .map(|&(target, _)| address(target))
                        .collect(),
                    found.is_complete(),
                    found.evidence.clone(),
                )
            }
        };
        let (depth, is_tail, is_indirect) = (
            site.depth.max(0).cast_unsigned(),
            site.is_tail,
            site.is_indirect,
        );
        match calls.last_mut().filter(|last| last.site == site.address) {
            Some(same) => {
                same.depth = same.depth.max(depth);
                same.is_resolved &= is_resolved;
                same.targets.extend(targets);
                same.evidence.extend(evidence);
            }
            None => calls.push(Call {
                site: site.address,
                depth,
                is_tail,
                is_indirect,
                targets,
                is_resolved,
                evidence,
            }),
        }
    }
    for call in &mut calls {
        call.targets.sort_unstable();
        call.targets.dedup();
        call.evidence.sort_unstable();
        call.evidence.dedup();
    }
    Function {
        name: function.name().to_owned(),
        aliases: function.names[1..]
            .iter()
            .map(|name| name.demangled.clone())
            .collect(),
        address: function.address(),
        frame: flow.obstacles.is_empty().then_some(flow.frame),
        calls,
    }
}
