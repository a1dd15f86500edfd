//! The items that are unwind tables. Each counts for the function that it describes.

use std::collections::BTreeMap;

use super::Cause;
use super::item::{self, Item, Kind, Reference};
use crate::ehabi::{ENTRY_SIZE, Index, Personality};
use crate::image::{Image, SymbolKind};

/// Also makes each function in `code` refer to its entry.
pub(super) fn items(image: &Image<'_>, code: &mut [Item]) -> Vec<Item> {
    let (index, mut items, mut tables) = (Index::read(image), Vec::new(), BTreeMap::new());
    for entry in &index.entries {
        let (place, range) = (entry.place, entry.place..entry.place + ENTRY_SIZE);
        let mut item = Item::uniform(range, Kind::Anonymous, Cause::UnwindIndex);
        if let Some(function) = item::find(code, entry.function) {
            let reference = Reference::pointer(entry.function, place);
            code[function].references.push(reference);
        }
        if let Some(table) = entry.table()
            && !item.range.contains(&table.header.start)
        {
            let start = table.header.start;
            item.references.push(Reference::pointer(place, start));
            tables.insert(start, table.personality);
        }
        items.push(item);
    }
    // A table does not state its length. It reaches to the next one, or to whatever else follows.
    for (&start, &personality) in &tables {
        let section_end = start + image.bytes_at(start).len() as u32;
        let next_table = tables.range(start + 1..).next().map(|(&next, _)| next);
        let mut symbols = image.symbols.from(start + 1).iter();
        let next_symbol = symbols
            .find(|own| own.kind != SymbolKind::Label)
            .map(|own| own.address);
        let end = next_table
            .into_iter()
            .chain(next_symbol)
            .fold(section_end, u32::min);
        let mut item = Item::uniform(start..end, Kind::Anonymous, Cause::UnwindTables);
        if let Personality::Generic(routine) = personality {
            item.references.push(Reference::pointer(start, routine | 1));
        }
        items.push(item);
    }
    items
}
