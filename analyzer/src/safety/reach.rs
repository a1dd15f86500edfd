//! The shortest way from one node of the graph to each that it reaches.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::graph::{Edge, Graph, NodeId};

/// A node, and the index of a site of its function.
pub(super) type Call = (NodeId, usize);

pub(super) struct Reach {
    /// The nearest first.
    pub nodes: Vec<NodeId>,
    came_from: FxHashMap<NodeId, Option<Call>>,
}

impl Reach {
    /// Takes only the edges that `follows`.
    pub(super) fn new(
        graph: &Graph,
        starts: impl IntoIterator<Item = NodeId>,
        follows: impl Fn(NodeId, &Edge) -> bool,
    ) -> Self {
        let mut reach = Self {
            nodes: Vec::new(),
            came_from: FxHashMap::default(),
        };
        starts.into_iter().for_each(|start| reach.add(start, None));
        let mut next = 0;
        while let Some(&node) = reach.nodes.get(next) {
            for edge in &graph.nodes[node].edges {
                if !reach.contains(edge.callee) && follows(node, edge) {
                    reach.add(edge.callee, Some((node, edge.site)));
                }
            }
            next += 1;
        }
        reach
    }

    fn add(&mut self, node: NodeId, call: Option<Call>) {
        if let Entry::Vacant(vacant) = self.came_from.entry(node) {
            vacant.insert(call);
            self.nodes.push(node);
        }
    }

    pub(super) fn contains(&self, node: NodeId) -> bool {
        self.came_from.contains_key(&node)
    }

    /// The calls that lead to `node`, from the start onwards.
    pub(super) fn calls_to(&self, node: NodeId) -> Vec<Call> {
        let earlier = |node| self.came_from.get(&node).copied().flatten();
        let mut calls: Vec<_> =
            std::iter::successors(earlier(node), |&(caller, _)| earlier(caller)).collect();
        calls.reverse();
        calls
    }
}
