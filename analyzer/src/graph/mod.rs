//! The call graph, with one node for each function in each context that changes where it calls.
//!
//! `core::fmt::write` calls whatever its caller put into its arguments. With one node for each
//! function, it would be charged for every formatter in the image and would call itself. Here a
//! function asks its callers only what its indirect calls depend on, and two calls share a node
//! exactly when they give the same answers.

mod bounds;
mod context;
mod explore;
mod format_args;
mod interner;
mod memo;
mod models;
mod name_search;
mod resolve;
mod rules;

pub(crate) use bounds::{Bounds, Cycle, Depth};
pub(crate) use explore::Explorer;
pub(crate) use models::Model;
pub(crate) use resolve::Resolution;
pub(crate) use rules::Rules;

use crate::flow::Obstacle;
use crate::functions::FunctionId;

pub(crate) type NodeId = usize;

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    /// The calls that closed a cycle, as a node and an index into its edges, in order of discovery.
    pub back_edges: Vec<(NodeId, usize)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub function: FunctionId,
    /// The most that it takes without calling anything in the image.
    pub frame: u32,
    pub edges: Vec<Edge>,
    /// What is not proved about it, each with the address concerned.
    pub notes: Vec<(u32, Note)>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Edge {
    /// An index into the sites of the caller's flow.
    pub site: usize,
    /// The caller's bytes on the stack during the call.
    pub depth: i32,
    pub callee: NodeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Note {
    Obstacle(Obstacle),
    /// An indirect call that may leave the image, by way of this address.
    Outside(u32),
    /// An indirect call for which there is no evidence and no candidate.
    Unresolved,
    /// An indirect call through a type of pointer that no function of the image can be stored in.
    NoTarget,
    /// The user's annotation with this index applies.
    Annotation(usize),
    Model(&'static Model),
}

impl Graph {
    /// The nodes that `root` can reach, itself included.
    pub(crate) fn reachable(&self, root: NodeId) -> Vec<NodeId> {
        let (mut found, mut seen) = (vec![root], rustc_hash::FxHashSet::from_iter([root]));
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            found.extend(
                self.nodes[node]
                    .edges
                    .iter()
                    .map(|edge| edge.callee)
                    .filter(|&callee| seen.insert(callee)),
            );
            next += 1;
        }
        found
    }
}
