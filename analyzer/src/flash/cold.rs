//! The code in a function that runs only when something has gone wrong: landing pads and the paths
//! to a panic. Neither has a symbol, so both are found from the control flow.

use smallvec::SmallVec;

use super::Cause;
use super::listing::{Line, Listing};
use crate::thumb::{LR, Op, PC, SP};

/// What a direct call or tail call leads to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Callee {
    pub cause: Cause,
    pub returns: bool,
    /// It is only a piece of its caller.
    pub is_outlined: bool,
}

/// The control flow between the lines of a listing, by index.
pub(super) struct Paths<'a> {
    listing: &'a mut Listing,
    callees: &'a [Option<Callee>],
    successors: Vec<SmallVec<[usize; 2]>>,
    predecessors: Vec<SmallVec<[usize; 2]>>,
    pads: Vec<usize>,
}

impl<'a> Paths<'a> {
    /// `callees` has an element for each line.
    pub(super) fn new(
        listing: &'a mut Listing,
        callees: &'a [Option<Callee>],
        pads: impl Iterator<Item = u32>,
    ) -> Self {
        let count = listing.0.len();
        let mut paths = Self {
            pads: pads.filter_map(|pad| listing.find(pad)).collect(),
            listing,
            callees,
            successors: vec![SmallVec::new(); count],
            predecessors: vec![SmallVec::new(); count],
        };
        paths.pads.sort_unstable();
        for index in 0..count {
            for next in paths.direct_successors(index).into_iter().flatten() {
                paths.connect(index, next);
            }
        }
        // Code that no branch leads to is a case of the switch before it.
        let mut switch = None;
        for index in 1..count {
            let line = &paths.listing.0[index];
            let is_orphan = paths.predecessors[index].is_empty()
                && paths.pads.binary_search(&index).is_err()
                && !matches!(line.op, None | Some(Op::Trap | Op::Nothing));
            let is_next_switch = is_switch(line) || paths.calls_switch_helper(index);
            if is_orphan && let Some(switch) = switch {
                paths.connect(switch, index);
            }
            switch = is_next_switch.then_some(index).or(switch);
        }
        paths
    }

    fn connect(&mut self, from: usize, to: usize) {
        self.successors[from].push(to);
        self.predecessors[to].push(from);
    }

    /// GCC's helpers for Thumb-1 take their table from behind the call.
    fn calls_switch_helper(&self, index: usize) -> bool {
        let next = self.listing.0.get(index + 1);
        self.callees[index].is_some_and(|callee| callee.cause == Cause::Builtins)
            && next.is_some_and(|next| next.op.is_none())
    }

    fn direct_successors(&self, index: usize) -> [Option<usize>; 2] {
        let (lines, callee) = (&self.listing.0, self.callees[index]);
        let line = &lines[index];
        let (goes_on, target) = match line.op {
            None | Some(Op::Trap | Op::BranchRegister(_)) => (false, None),
            Some(Op::Branch {
                target,
                conditional,
            }) => (conditional, Some(target)),
            // In a large Thumb-1 function, `bl` is also a far jump.
            Some(Op::Call(target)) if callee.is_none() => (false, Some(target)),
            Some(Op::LoadBlock(block)) => (block.registers >> PC == 0, None),
            Some(Op::Load(access)) => (access.register != PC, None),
            _ => (
                !is_switch(line) && callee.is_none_or(|own| own.returns),
                None,
            ),
        };
        // A call in front of a pad does not return, even if that could not be proved.
        let is_call = matches!(line.op, Some(Op::Call(_) | Op::CallRegister(_)));
        let meets_pad = is_call && self.pads.binary_search(&(index + 1)).is_ok();
        // Only the operands of an `svc` are data that execution steps over.
        let next = match line.op {
            Some(Op::SupervisorCall(_)) => {
                (index + 1..lines.len()).find(|&n| lines[n].op.is_some())
            }
            _ => Some(index + 1).filter(|&next| next < lines.len()),
        };
        [
            next.filter(|_| goes_on && !meets_pad || line.is_conditional),
            target.and_then(|target| self.listing.find(target)),
        ]
    }

    fn reachable(&self, mut pending: Vec<usize>) -> Vec<bool> {
        let mut reached = vec![false; self.successors.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                pending.extend(&self.successors[index]);
            }
        }
        reached
    }

    pub(super) fn mark_landing_pads(&mut self) {
        if self.pads.is_empty() {
            return;
        }
        let (ordinary, unwinding) = (self.reachable(vec![0]), self.reachable(self.pads.clone()));
        for (index, line) in self.listing.0.iter_mut().enumerate() {
            if unwinding[index] && !ordinary[index] {
                line.cause = Cause::LandingPads;
            }
        }
    }

    /// Marks each call of a panic function, back to the test that leads there.
    pub(super) fn mark_panics(&mut self) {
        let panics = self
            .callees
            .iter()
            .enumerate()
            .filter_map(|(index, callee)| {
                callee
                    .filter(|own| own.cause.is_panic())
                    .map(|own| (index, own.cause))
            });
        let mut pending: Vec<_> = panics.collect();
        let mut is_done = vec![false; self.callees.len()];
        while let Some((index, cause)) = pending.pop() {
            if std::mem::replace(&mut is_done[index], true) {
                continue;
            }
            self.mark(index, cause);
            for before in self.predecessors[index].clone() {
                let line = &self.listing.0[before];
                if let Some(Op::Branch { .. }) = line.op
                    && self.successors[before].len() > 1
                {
                    self.mark(before, cause);
                    if before > 0 && self.listing.0[before - 1].is_comparison {
                        self.mark(before - 1, cause);
                    }
                } else if self.only_prepares(before) {
                    pending.push((before, cause));
                }
            }
        }
    }

    /// Whether the line can be no more than the preparation of what follows. A function that ends
    /// in a panic has done its real work in the calls before.
    fn only_prepares(&self, index: usize) -> bool {
        let line = &self.listing.0[index];
        let does_work = match line.op {
            Some(Op::Call(_)) => self.callees[index].is_some_and(|callee| !callee.is_outlined),
            Some(Op::StoreBlock(block)) => block.base == SP && block.registers >> LR & 1 == 1,
            Some(Op::CallRegister(_) | Op::SupervisorCall(_) | Op::Breakpoint) => true,
            _ => is_switch(line),
        };
        !does_work && !line.is_conditional
    }

    fn mark(&mut self, index: usize, cause: Cause) {
        let line = &mut self.listing.0[index];
        if !line.cause.is_instrumentation() && !line.cause.is_panic() {
            line.cause = cause;
        }
    }
}

fn is_switch(line: &Line) -> bool {
    match line.op {
        Some(Op::TableBranch { .. } | Op::Move(PC, _) | Op::Compute(_, PC, ..)) => true,
        Some(Op::Load(access)) => access.register == PC && access.base != SP,
        _ => false,
    }
}
