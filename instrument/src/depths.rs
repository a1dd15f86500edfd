//! Cycles and longest paths, over a chosen part of the calls.

use hopter_stack_analyzer::survey::{Call, Survey};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// The sets of nodes that can reach each other by the calls that pass `follows`, callees first.
pub(crate) fn components(survey: &Survey, follows: impl Fn(&Call) -> bool) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(survey.nodes.len(), 0);
    let ids: Vec<_> = survey.nodes.iter().map(|_| graph.add_node(())).collect();
    for (node, &id) in survey.nodes.iter().zip(&ids) {
        for call in node.calls.iter().filter(|call| follows(call)) {
            graph.add_edge(id, ids[call.callee], ());
        }
    }
    let components = kosaraju_scc(&graph).into_iter();
    components
        .map(|ids| ids.iter().map(|id| id.index()).collect())
        .collect()
}

/// For each node, whether one of `roots` reaches it by the calls that pass `follows`.
pub(crate) fn reached(
    survey: &Survey,
    roots: impl IntoIterator<Item = usize>,
    follows: impl Fn(&Call) -> bool,
) -> Vec<bool> {
    let mut is_reached = vec![false; survey.nodes.len()];
    let mut pending = Vec::from_iter(roots);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            let calls = survey.nodes[node].calls.iter().filter(|call| follows(call));
            pending.extend(calls.map(|call| call.callee));
        }
    }
    is_reached
}

/// The depth below each node. Where `instead` gives a number, a call takes that and is not followed.
/// The result means nothing for a node that reaches a cycle in which the stack grows.
pub(crate) fn below(survey: &Survey, instead: impl Fn(&Call) -> Option<u64>) -> Vec<u64> {
    let mut depths = vec![0; survey.nodes.len()];
    for component in components(survey, |call| instead(call).is_none()) {
        settle(survey, &component, &mut depths, &instead);
    }
    depths
}

/// Fills in the `depths` of a component whose callees have theirs, and returns that depth.
pub(crate) fn settle(
    survey: &Survey,
    component: &[usize],
    depths: &mut [u64],
    instead: impl Fn(&Call) -> Option<u64>,
) -> u64 {
    /// For code whose frame is not known. It is a guess, and the user is told.
    const OPEN_FRAME: u64 = 1024;
    let of_node = |&node: &usize| {
        let node = &survey.nodes[node];
        let of_call =
            |call: &Call| u64::from(call.held) + instead(call).unwrap_or(depths[call.callee]);
        let known = node
            .calls
            .iter()
            .map(of_call)
            .fold(node.frame.into(), u64::max);
        known + if node.is_open { OPEN_FRAME } else { 0 }
    };
    let deepest = component.iter().map(of_node).max().unwrap_or(0);
    component.iter().for_each(|&node| depths[node] = deepest);
    deepest
}

/// The depth below each node, without what a panic takes.
pub(crate) fn short_of_failure(survey: &Survey) -> Vec<u64> {
    below(survey, |call| fails(survey, call).then_some(0))
}

pub(crate) fn fails(survey: &Survey, call: &Call) -> bool {
    survey.functions[survey.nodes[call.callee].function].is_failure
}
