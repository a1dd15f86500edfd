//! What the walk finds in each block, and how that adds up to the function's flow.

use std::ops::Range;

use super::history::{FrameAccess, History, Stretch, Write};
use super::{Obstacle, Site, State, Store, Value};

/// What the latest pass over a block found.
#[derive(Default)]
pub(super) struct Output {
    pub deepest: i32,
    pub sites: Vec<Site>,
    pub obstacles: Vec<(u32, Obstacle)>,
    pub stores: Vec<Store>,
    /// Values that leave the function's sight.
    pub published: Vec<Value>,
    pub exits: Vec<State>,
    pub stretch: Option<Stretch>,
    pub writes: Vec<Write>,
    pub accesses: Vec<FrameAccess>,
    /// The blocks that it leads to, with the state that each gets.
    pub edges: Vec<(usize, State)>,
    /// Whether it jumps to a merged value, which may yet gain inputs.
    pub jumps_to_merge: bool,
}

impl Output {
    /// Makes it ready for a pass over `code`, with the memory of the last one.
    pub(super) fn restart(&mut self, code: Range<u32>, state: &State) {
        let (address, expected) = (code.start, code.len().min(256) / 2);
        (self.deepest, self.jumps_to_merge) = (0, false);
        self.sites.clear();
        self.obstacles.clear();
        self.stores.clear();
        self.published.clear();
        self.exits.clear();
        self.writes.clear();
        self.accesses.clear();
        self.edges.clear();
        self.published.reserve(expected);
        self.writes.reserve(expected);
        self.accesses.reserve(expected);
        self.stretch = Some(Stretch {
            code: address..address,
            on_entry: state.registers,
            writes: 0..0,
        });
    }

    /// Takes all but the history and the edges out of `parts`.
    pub(super) fn sum(parts: &mut [Self]) -> Self {
        let mut all = Self {
            deepest: parts.iter().fold(0, |most, part| part.deepest.max(most)),
            sites: joined(parts, |part| &mut part.sites),
            obstacles: joined(parts, |part| &mut part.obstacles),
            stores: joined(parts, |part| &mut part.stores),
            published: joined(parts, |part| &mut part.published),
            exits: joined(parts, |part| &mut part.exits),
            ..Self::default()
        };
        all.sites.sort_by_key(|site| site.address);
        all.obstacles.sort_unstable();
        all.obstacles.dedup();
        all
    }

    pub(super) fn history(parts: &[Self]) -> History {
        let mut order: Vec<_> = parts
            .iter()
            .filter_map(|part| Some((part.stretch.as_ref()?, part)))
            .collect();
        order.sort_by_key(|(stretch, _)| stretch.code.start);
        let mut history = History {
            stretches: Vec::with_capacity(order.len()),
            writes: Vec::with_capacity(parts.iter().map(|part| part.writes.len()).sum()),
            accesses: Vec::with_capacity(parts.iter().map(|part| part.accesses.len()).sum()),
        };
        for (stretch, part) in order {
            let first = history.writes.len() as u32;
            history.writes.extend(&part.writes);
            history.accesses.extend(&part.accesses);
            history.stretches.push(Stretch {
                writes: first..history.writes.len() as u32,
                ..stretch.clone()
            });
        }
        history
    }
}

/// One field of all the parts, in a list without spare room.
fn joined<T>(parts: &mut [Output], field: impl Fn(&mut Output) -> &mut Vec<T>) -> Vec<T> {
    let mut all = Vec::with_capacity(parts.iter_mut().map(|part| field(part).len()).sum());
    parts.iter_mut().for_each(|part| all.append(field(part)));
    all
}
