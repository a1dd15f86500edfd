//! Finds the node that an earlier call with the same answers led to.
//!
//! Exploring a function asks its questions in an order that depends only on the answers so far.
//! Its nodes therefore form a decision tree, and a look-up asks no question needlessly.

use rustc_hash::FxHashMap;

use super::NodeId;
use super::context::{Question, Reply};
use crate::functions::FunctionId;

#[derive(Clone, Copy)]
enum Decision {
    /// With the first reply that was seen. The decision for that one comes next in the list.
    Ask(Question, Reply),
    Known(NodeId),
}

#[derive(Default)]
pub(super) struct Memo {
    roots: FxHashMap<FunctionId, usize>,
    decisions: Vec<Decision>,
    /// Where each other reply leads from a decision.
    branches: FxHashMap<(usize, Reply), usize>,
}

impl Memo {
    pub(super) fn find(
        &self,
        function: FunctionId,
        mut ask: impl FnMut(Question) -> Reply,
    ) -> Option<NodeId> {
        let mut at = *self.roots.get(&function)?;
        loop {
            at = match self.decisions[at] {
                Decision::Known(node) => return Some(node),
                Decision::Ask(question, first) => match ask(question) {
                    reply if reply == first => at + 1,
                    reply => *self.branches.get(&(at, reply))?,
                },
            };
        }
    }

    /// Remembers `node`, unless a call nested in it has already settled these replies another way.
    pub(super) fn insert(
        &mut self,
        function: FunctionId,
        asked: &[(Question, Reply)],
        node: NodeId,
    ) {
        let fresh = self.decisions.len();
        let (mut at, mut rest) = (*self.roots.entry(function).or_insert(fresh), asked.iter());
        while at != fresh {
            at = match (self.decisions[at], rest.next()) {
                (Decision::Ask(expected, first), Some(&(question, reply)))
                    if expected == question =>
                {
                    if reply == first {
                        at + 1
                    } else {
                        *self.branches.entry((at, reply)).or_insert(fresh)
                    }
                }
                _ => return,
            };
        }
        self.decisions
            .extend(rest.map(|&(question, reply)| Decision::Ask(question, reply)));
        self.decisions.push(Decision::Known(node));
    }
}
