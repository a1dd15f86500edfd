//! What a change did to flash, RAM and the stacks.
//!
//! Everything is matched by name, and no name holds a hash or an address.

mod markdown;
mod sheet;
mod snapshot;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

pub use markdown::markdown;
pub(crate) use sheet::{Sheet, Tone};
pub(crate) use snapshot::Stacks;
pub use snapshot::{Snapshot, SnapshotError};

use snapshot::{Memory, Stack, Totals};

/// The differences between two builds, each list with the largest first.
#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    /// `None` unless both builds have the figures.
    flash: Option<Total>,
    ram: Option<Total>,
    stacks: Vec<StackChange>,
    by_cause: Vec<Change>,
    by_crate: Vec<Change>,
    by_symbol: Vec<Change>,
    ram_by_symbol: Vec<Change>,
}

#[derive(Debug, Clone, Serialize)]
struct Total {
    old: u64,
    new: u64,
    change: i128,
    capacity: Option<u64>,
}

/// A side is `None` if that build has no such thing.
#[derive(Debug, Clone, Serialize)]
struct Change<T = u64, C = i128> {
    name: String,
    old: Option<T>,
    new: Option<T>,
    change: C,
}

/// The change is `None` if either side is unbounded.
type StackChange = Change<Stack, Option<i128>>;

impl Diff {
    /// Compares what both have.
    pub fn new(old: &Snapshot, new: &Snapshot) -> Self {
        let flash = old.flash.as_ref().zip(new.flash.as_ref());
        let ram = old.ram.as_ref().zip(new.ram.as_ref());
        let of_flash = |old, new| flash.map(|_| changes(old, new)).unwrap_or_default();
        Self {
            flash: flash.map(total),
            ram: ram.map(total),
            stacks: stack_changes(&old.stacks, &new.stacks),
            by_cause: of_flash(&old.by_cause, &new.by_cause),
            by_crate: of_flash(&old.by_crate, &new.by_crate),
            by_symbol: of_flash(&old.by_symbol, &new.by_symbol),
            ram_by_symbol: ram
                .map(|(old, new)| changes(&old.by_symbol, &new.by_symbol))
                .unwrap_or_default(),
        }
    }
}

/// The document of `diff`.
pub fn json(diff: &Diff) -> String {
    crate::json::document(diff)
}

fn difference(old: Option<u64>, new: Option<u64>) -> i128 {
    i128::from(new.unwrap_or(0)) - i128::from(old.unwrap_or(0))
}

fn total((old, new): (&Memory, &Memory)) -> Total {
    Total {
        old: old.used,
        new: new.used,
        change: difference(Some(old.used), Some(new.used)),
        capacity: new.capacity,
    }
}

fn changes(old: &Totals, new: &Totals) -> Vec<Change> {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let change = |name: &String| {
        let (old, new) = (old.get(name).copied(), new.get(name).copied());
        (old != new).then(|| Change {
            name: name.clone(),
            old,
            new,
            change: difference(old, new),
        })
    };
    let mut changes: Vec<_> = names.into_iter().filter_map(change).collect();
    changes.sort_by_key(|own| Reverse(own.change.abs()));
    changes
}

fn stack_changes(old: &Stacks, new: &Stacks) -> Vec<StackChange> {
    let (old, new) = (old.by_name(), new.by_name());
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let change = |key: &(&str, usize)| {
        let (old, new) = (old.get(key), new.get(key));
        // The main stack's limit moves with every static, which the RAM figures show already.
        let [before, after] =
            [old, new].map(|own| own.map(|own| (own.status, own.total, own.is_over())));
        let is_known = !old.iter().chain(&new).any(|own| own.is_unbounded());
        let [from, to] = [old, new].map(|own| own.map(|own| own.total));
        (before != after).then(|| StackChange {
            name: key.0.to_owned(),
            old: old.cloned(),
            new: new.cloned(),
            change: is_known.then(|| difference(from, to)),
        })
    };
    let mut changes: Vec<_> = keys.into_iter().filter_map(change).collect();
    changes.sort_by_key(|own| Reverse(own.change.map_or(i128::MAX, i128::abs)));
    changes
}
