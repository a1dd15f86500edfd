//! The call graph that the bounds come from, for those who draw it.

use rustc_hash::FxHashMap;

use super::paths::{Paths, is_drop};
use crate::graph::{Graph, NodeId};
use crate::program::Program;

/// All that the roots can reach. A function has a node for each context in which it calls
/// different things, as `core::fmt::write` does.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallGraph {
    /// For each of [`Analysis::roots`](crate::Analysis::roots), the index of its node.
    pub roots: Vec<usize>,
    /// In no particular order.
    pub nodes: Vec<CallNode>,
}

/// A function in one context.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallNode {
    /// The function's address.
    pub address: u32,
    /// The most that it takes by itself.
    pub frame: u32,
    /// The most that it is known to take with its callees.
    pub bytes: u64,
    /// Whether it is drop glue or a `Drop::drop`.
    pub is_drop: bool,
    /// One for each callee, the deepest first.
    pub calls: Vec<CallEdge>,
}

/// The deepest of the calls from one node to another.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct CallEdge {
    /// An index into [`CallGraph::nodes`].
    pub callee: usize,
    /// The caller's bytes on the stack during the call.
    pub held: u32,
    /// Whether a drop that was inlined into the caller makes the call.
    pub is_in_drop: bool,
    /// Whether the target comes from a register or from memory.
    pub is_indirect: bool,
    /// Whether the deepest path from the caller takes it.
    pub is_deepest: bool,
}

pub(super) fn export(
    program: &Program<'_>,
    graph: &Graph,
    paths: &Paths<'_>,
    roots: &[NodeId],
) -> CallGraph {
    // Nodes are numbered as they are met, which leaves out those that no root reaches.
    let (mut met, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut number = |met: &mut Vec<NodeId>, id: NodeId| {
        *numbers.entry(id).or_insert_with(|| {
            met.push(id);
            met.len() - 1
        })
    };
    let roots = roots.iter().map(|&id| number(&mut met, id)).collect();
    let (mut nodes, mut sites_in_drops) = (Vec::new(), FxHashMap::default());
    while let Some(&id) = met.get(nodes.len()) {
        let node = &graph.nodes[id];
        let function = &program.functions[node.function];
        let in_drop = sites_in_drops
            .entry(node.function)
            .or_insert_with(|| program.sites_within(node.function, "drop", is_drop));
        let is_deepest = |callee| paths.deepest_callee(id) == Some(callee);
        let mut edges = node.edges.clone();
        edges.sort_by_key(|edge| {
            let through = paths
                .bytes(edge.callee)
                .saturating_add_signed(edge.depth.into());
            (
                std::cmp::Reverse((is_deepest(edge.callee), through, in_drop[edge.site])),
                edge.callee,
            )
        });
        let mut seen = rustc_hash::FxHashSet::default();
        edges.retain(|edge| seen.insert(edge.callee));
        let calls = edges.iter().map(|edge| CallEdge {
            callee: number(&mut met, edge.callee),
            held: edge.depth.max(0).cast_unsigned(),
            is_deepest: is_deepest(edge.callee),
            is_in_drop: in_drop[edge.site],
            is_indirect: program.flow(node.function).sites[edge.site].is_indirect,
        });
        nodes.push(CallNode {
            address: function.address(),
            frame: node.frame,
            bytes: paths.bytes(id),
            is_drop: function.is_drop(),
            calls: calls.collect(),
        });
    }
    CallGraph { roots, nodes }
}
