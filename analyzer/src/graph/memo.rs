//! Finds the node that an earlier call with the same answers led to.
//!
//! Exploring a function asks its questions in an order that depends only on the answers so far.
//! Its nodes therefore form a decision tree, and a look-up asks no question needlessly.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::NodeId;
use super::context::{Question, Reply};
use crate::functions::FunctionId;

pub(super) enum Decision {
    Ask(Rc<Question>, FxHashMap<Reply, usize>),
    Known(NodeId),
}

#[derive(Default)]
pub(super) struct Memo {
    roots: FxHashMap<FunctionId, usize>,
    decisions: Vec<Decision>,
}

impl Memo {
    pub(super) fn find(
        &self,
        function: FunctionId,
        mut ask: impl FnMut(&Rc<Question>) -> Reply,
    ) -> Option<NodeId> {
        let mut at = *self.roots.get(&function)?;
        loop {
            match &self.decisions[at] {
                Decision::Known(node) => return Some(*node),
                Decision::Ask(question, replies) => at = *replies.get(&ask(question))?,
            }
        }
    }

    /// Remembers `node`, unless a call nested in it has already settled these replies another way.
    pub(super) fn insert(
        &mut self,
        function: FunctionId,
        asked: &[(Rc<Question>, Reply)],
        node: NodeId,
    ) {
        let fresh = self.decisions.len();
        let (mut at, mut rest) = (*self.roots.entry(function).or_insert(fresh), asked);
        while at != fresh {
            match (&mut self.decisions[at], rest) {
                (Decision::Ask(expected, replies), [(question, reply), later @ ..])
                    if expected == question =>
                {
                    (at, rest) = (*replies.entry(reply.clone()).or_insert(fresh), later);
                }
                _ => return,
            }
        }
        for (question, reply) in rest {
            let next = self.decisions.len() + 1;
            self.decisions.push(Decision::Ask(
                question.clone(),
                FxHashMap::from_iter([(reply.clone(), next)]),
            ));
        }
        self.decisions.push(Decision::Known(node));
    }
}
