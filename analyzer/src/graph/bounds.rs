//! Longest paths through the graph, in time linear in its size.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::{Edge, Graph, NodeId};

/// The deepest point below a node's entry.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Depth {
    pub bytes: u64,
    /// Whether the way there passes a marked edge. Among equally deep ways, such a one wins.
    pub is_marked: bool,
    /// The index of the edge to take. `None` if the node's own frame is deepest.
    pub edge: Option<usize>,
}

/// A set of nodes that can call each other with the stack growing each time round.
#[derive(Debug)]
pub(crate) struct Cycle {
    pub nodes: Vec<NodeId>,
}

pub(crate) struct Bounds<'a> {
    graph: &'a Graph,
    /// The strongly connected components, callees first.
    components: Vec<Vec<NodeId>>,
    component_of: Vec<usize>,
}

impl<'a> Bounds<'a> {
    pub(crate) fn new(graph: &'a Graph) -> Self {
        let mut shape = DiGraph::<(), ()>::with_capacity(graph.nodes.len(), 0);
        let ids: Vec<_> = graph.nodes.iter().map(|_| shape.add_node(())).collect();
        for (node, &id) in graph.nodes.iter().zip(&ids) {
            node.edges
                .iter()
                .for_each(|edge| _ = shape.add_edge(id, ids[edge.callee], ()));
        }
        let components: Vec<Vec<_>> = kosaraju_scc(&shape)
            .iter()
            .map(|all| all.iter().map(|id| id.index()).collect())
            .collect();
        let mut component_of = vec![0; graph.nodes.len()];
        for (index, component) in components.iter().enumerate() {
            component
                .iter()
                .for_each(|&node| component_of[node] = index);
        }
        Self {
            graph,
            components,
            component_of,
        }
    }

    /// A loop of tail calls takes no stack, and is not among these.
    pub(crate) fn cycles(&self) -> Vec<Cycle> {
        let grows = |&node: &NodeId| {
            self.graph.nodes[node]
                .edges
                .iter()
                .any(|edge| edge.depth > 0 && self.is_inner(node, edge))
        };
        self.components
            .iter()
            .filter(|nodes| nodes.iter().any(grows))
            .map(|nodes| Cycle {
                nodes: nodes.clone(),
            })
            .collect()
    }

    fn is_inner(&self, node: NodeId, edge: &Edge) -> bool {
        self.component_of[node] == self.component_of[edge.callee]
    }

    /// The depth below every node. Where there is a cycle, it is that of a path without repeats.
    ///
    /// `frame` gives a node's own bytes. `weigh` gives the bytes held during a call and whether
    /// the call is marked, or `None` to leave the call out.
    pub(crate) fn depths(
        &self,
        frame: impl Fn(NodeId) -> u32,
        weigh: impl Fn(NodeId, &Edge) -> Option<(i32, bool)>,
    ) -> Vec<Depth> {
        let mut depths = vec![Depth::default(); self.graph.nodes.len()];
        let relax = |depths: &mut [Depth], node: NodeId, index: usize| {
            let edge = &self.graph.nodes[node].edges[index];
            let Some((held, is_marked)) = weigh(node, edge) else {
                return;
            };
            let below = depths[edge.callee];
            let through = Depth {
                bytes: below.bytes.saturating_add_signed(held.into()),
                is_marked: is_marked || below.is_marked,
                edge: Some(index),
            };
            if (through.bytes, through.is_marked) > (depths[node].bytes, depths[node].is_marked) {
                depths[node] = through;
            }
        };
        for component in &self.components {
            let mut callers = FxHashMap::<NodeId, Vec<(NodeId, usize)>>::default();
            for &node in component {
                depths[node].bytes = frame(node).into();
                for (index, edge) in self.graph.nodes[node].edges.iter().enumerate() {
                    if self.is_inner(node, edge) {
                        callers.entry(edge.callee).or_default().push((node, index));
                    } else {
                        relax(&mut depths, node, index);
                    }
                }
            }
            // Every member can reach the deepest one. Spread that backwards, to each member once.
            let deepest = component
                .iter()
                .copied()
                .max_by_key(|&node| (depths[node].bytes, node));
            let mut pending: Vec<_> = deepest
                .and_then(|node| callers.remove(&node))
                .unwrap_or_default();
            while let Some((node, index)) = pending.pop() {
                if let Some(more) = callers.remove(&node) {
                    relax(&mut depths, node, index);
                    pending.extend(more);
                }
            }
        }
        depths
    }
}
