//! Adds the runs up, for each of the two memories.

use std::sync::Arc;

use super::data::WIDEST_ALIGNMENT;
use super::item::{Item, Kind, Run};
use super::{Cause, Extent, Share};
use crate::image::{Image, Section};

const PADDING: &str = "(padding)";
const UNKNOWN: &str = "(unknown)";
const UNDESCRIBED: &str = "(no debug information)";

/// The shares of flash, those of RAM, and where they lie.
pub(super) fn split(image: &Image<'_>, items: &[Item]) -> (Vec<Share>, Vec<Share>, Vec<Extent>) {
    let sections = || image.sections.iter();
    let programmed = sections()
        .filter(|section| !section.bytes.is_empty())
        .map(|section| (section.load_address, section));
    // What is copied before it is used is in RAM too, even if it is code.
    let in_ram = sections()
        .filter(|own| own.load_address != own.range.start || !own.is_constant())
        .map(|section| (section.range.start, section));
    let mut extents = Vec::new();
    let flash = memory(programmed.collect(), true, items, &mut extents);
    let ram = memory(in_ram.collect(), false, items, &mut extents);
    extents.sort_by_key(|extent| extent.address);
    (flash, ram, extents)
}

fn memory(
    mut sections: Vec<(u32, &Section<'_>)>,
    is_flash: bool,
    items: &[Item],
    extents: &mut Vec<Extent>,
) -> Vec<Share> {
    sections.sort_by_key(|&(address, _)| address);
    let (mut shares, mut previous_end) = (Vec::new(), None);
    for (address, section) in sections {
        // A wider gap is not alignment but room that the image leaves alone.
        let gap = previous_end.and_then(|end| address.checked_sub(end));
        let gap = gap.filter(|&gap| gap < WIDEST_ALIGNMENT).unwrap_or(0);
        let bytes = section.range.len() as u32;
        previous_end = Some(address.saturating_add(bytes));
        extents.push(Extent {
            address: address - gap,
            bytes: bytes.saturating_add(gap),
            is_flash,
        });
        shares.push(filler(PADDING.into(), Cause::Padding, gap));

        let name = Arc::<str>::from(section.name);
        let position = |at| items.partition_point(|item| item.range.start < at);
        let items = &items[position(section.range.start)..position(section.range.end)];
        // A linker script sets room aside in this way, for a stack or a heap.
        if section.bytes.is_empty()
            && section.name != ".bss"
            && items.iter().all(|item| item.kind != Kind::Named)
        {
            shares.push(reserved(&name, bytes));
            continue;
        }
        let mut next = section.range.start;
        for item in items {
            // Overlaid sections share their addresses, so the items may be another section's.
            for run in &item.runs {
                if run.range.start == next && run.range.end <= section.range.end {
                    shares.push(share(&name, item, run, is_flash));
                    next = run.range.end;
                }
            }
        }
        shares.push(filler(name, Cause::Unknown, section.range.end - next));
    }
    merge(shares)
}

fn share(section: &Arc<str>, item: &Item, run: &Run, is_flash: bool) -> Share {
    let bytes = run.range.len() as u32;
    let symbol = match (item.kind, &item.symbol) {
        (Kind::Padding, _) => return filler(section.clone(), Cause::Padding, bytes),
        (Kind::Outlined, _) => "(outlined code)".into(),
        (_, Some(symbol)) => symbol.clone(),
        (_, None) if run.cause.is_instrumentation() => UNKNOWN.into(),
        (_, None) if is_flash => return filler(section.clone(), Cause::Unknown, bytes),
        (_, None) => return reserved(section, bytes),
    };
    let missing = if item.symbol.is_some() {
        UNDESCRIBED
    } else {
        UNKNOWN
    };
    let or_unknown = |text: &Option<Arc<str>>| text.clone().unwrap_or_else(|| missing.into());
    Share {
        section: section.clone(),
        symbol,
        cause: run.cause,
        crate_name: or_unknown(&run.origin.crate_name),
        file: or_unknown(&run.origin.file),
        bytes: bytes.into(),
    }
}

fn filler(section: Arc<str>, cause: Cause, bytes: u32) -> Share {
    ownerless(section, format!("({})", cause.name()), cause, bytes)
}

fn reserved(section: &Arc<str>, bytes: u32) -> Share {
    let name = format!("(reserved in {section})");
    ownerless(section.clone(), name, Cause::Variables, bytes)
}

fn ownerless(section: Arc<str>, name: String, cause: Cause, bytes: u32) -> Share {
    let name = Arc::<str>::from(name);
    Share {
        section,
        symbol: name.clone(),
        cause,
        crate_name: name.clone(),
        file: name,
        bytes: bytes.into(),
    }
}

fn merge(mut shares: Vec<Share>) -> Vec<Share> {
    shares.retain(|share| share.bytes > 0);
    shares.sort_unstable();
    shares.dedup_by(|next, kept| {
        let bytes = kept.bytes;
        let is_alike = *kept
            == Share {
                bytes,
                ..next.clone()
            };
        kept.bytes += if is_alike { next.bytes } else { 0 };
        is_alike
    });
    shares
}
