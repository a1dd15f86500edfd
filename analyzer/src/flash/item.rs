//! The pieces that an image is cut into. Together they cover each section once.

use std::ops::Range;
use std::sync::Arc;

use super::Cause;
use super::origin::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A function or data with a name of its own.
    Named,
    /// Code that the compiler cut out of its users. Its number changes with every build.
    Outlined,
    /// A constant or an unwind table, which counts for its user.
    Anonymous,
    Padding,
}

#[derive(Debug)]
pub(super) struct Item {
    /// At run time.
    pub range: Range<u32>,
    pub kind: Kind,
    /// Its own name, or in the end its user's.
    pub symbol: Option<Arc<str>>,
    /// In order, without gaps.
    pub runs: Vec<Run>,
    pub references: Vec<Reference>,
}

/// Consecutive bytes with one cause and one origin.
#[derive(Debug, Clone)]
pub(super) struct Run {
    pub range: Range<u32>,
    pub cause: Cause,
    pub origin: Origin,
    /// For inlined code of the standard library, the code that called it. It owns the constants.
    pub author: Option<Origin>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Reference {
    /// Where in the item it is made.
    pub site: u32,
    pub target: u32,
    pub is_call: bool,
}

impl Item {
    /// An item of one run that refers to nothing yet.
    pub(super) fn uniform(range: Range<u32>, kind: Kind, cause: Cause) -> Self {
        Self {
            runs: vec![Run {
                range: range.clone(),
                cause,
                origin: Origin::default(),
                author: None,
            }],
            range,
            kind,
            symbol: None,
            references: Vec::new(),
        }
    }

    /// An item that belongs to no symbol, crate or file, and has this name in every view.
    pub(super) fn apart(range: Range<u32>, name: &str, cause: Cause) -> Self {
        let mut item = Self::uniform(range, Kind::Named, cause);
        item.symbol = Some(name.into());
        item.runs[0].origin = Origin {
            crate_name: item.symbol.clone(),
            file: item.symbol.clone(),
        };
        item
    }

    pub(super) fn run_at(&self, address: u32) -> &Run {
        let after = self.runs.partition_point(|run| run.range.start <= address);
        &self.runs[after.saturating_sub(1)]
    }
}

impl Reference {
    pub(super) fn pointer(site: u32, target: u32) -> Self {
        Self {
            site,
            target,
            is_call: false,
        }
    }
}

/// The index of the item that holds `address`, among items that are sorted by address.
pub(super) fn find(items: &[Item], address: u32) -> Option<usize> {
    let after = items.partition_point(|item| item.range.start <= address);
    let index = after.checked_sub(1)?;
    items[index].range.contains(&address).then_some(index)
}
