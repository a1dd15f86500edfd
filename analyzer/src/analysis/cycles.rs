//! Names each cycle of the graph after the function that a user would give a depth.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Bounds, Cycle, Graph, NodeId};
use crate::program::Program;
use crate::{Gap, GapKind, names};

/// The gap of each cycle, at one of its nodes. Whoever reaches the cycle reaches that node.
pub(super) type Gaps = FxHashMap<NodeId, Gap>;

pub(super) fn gaps(program: &Program<'_>, graph: &Graph, bounds: &Bounds<'_>) -> Gaps {
    let mut first_closed = FxHashMap::default();
    for (order, &(node, edge)) in graph.back_edges.iter().enumerate() {
        first_closed
            .entry(graph.nodes[node].edges[edge].callee)
            .or_insert(order);
    }
    let rank = |&node: &NodeId| {
        let function = &program.functions[graph.nodes[node].function];
        let is_library = function.is_outlined()
            || function.is_thunk()
            || names::is_standard_library(function.name());
        (
            is_library,
            first_closed.get(&node).copied().unwrap_or(usize::MAX),
            function.address(),
        )
    };
    let gap = |cycle: Cycle| {
        let start = cycle.nodes.iter().copied().min_by_key(rank)?;
        let round = shortest_round(graph, &cycle, start)?;
        let function = graph.nodes[start].function;
        let through = round[1..].iter().map(|&(node, _)| {
            program.functions[graph.nodes[node].function]
                .name()
                .to_owned()
        });
        let address = program.flow(function).sites[round[0].1].address;
        Some((
            start,
            Gap::new(
                program,
                function,
                address,
                GapKind::Recursion(through.collect()),
            ),
        ))
    };
    bounds.cycles().into_iter().filter_map(gap).collect()
}

/// The nodes from `start` back to itself, each with the site of its call to the next.
fn shortest_round(graph: &Graph, cycle: &Cycle, start: NodeId) -> Option<Vec<(NodeId, usize)>> {
    let members: FxHashSet<_> = cycle.nodes.iter().copied().collect();
    let (mut came_from, mut queue) = (FxHashMap::default(), VecDeque::from([start]));
    while !came_from.contains_key(&start) {
        let node = queue.pop_front()?;
        for edge in graph.nodes[node]
            .edges
            .iter()
            .filter(|edge| members.contains(&edge.callee))
        {
            came_from.entry(edge.callee).or_insert_with(|| {
                queue.push_back(edge.callee);
                (node, edge.site)
            });
        }
    }
    let earlier = |&(node, _): &(NodeId, usize)| (node != start).then(|| came_from[&node]);
    let mut round: Vec<_> = std::iter::successors(Some(came_from[&start]), earlier).collect();
    round.reverse();
    Some(round)
}
