//! The exception tables: `.ARM.exidx` and `.ARM.extab` (EHABI 5 and 6), with their LSDAs.
//!
//! They are read as an unwinder would read them. A damaged table is data here, not an error.

pub(crate) mod dump;
mod lsda;
mod opcodes;

use std::ops::Range;

use smallvec::SmallVec;

pub(crate) use lsda::{Action, Lsda, Row};
pub(crate) use opcodes::Opcode;

use crate::image::{Image, code_address};

pub(crate) const ENTRY_SIZE: u32 = 8;
const CANNOT_UNWIND: u32 = 1;
const COMPACT: u32 = 1 << 31;
/// Of all LSDAs. In a damaged index every entry may lead to the same long one.
const MOST_ROWS: usize = 4_000_000;

/// The index, in its own order, which should be that of the addresses.
#[derive(Debug)]
pub(crate) struct Index {
    /// What the unwinder searches.
    pub bytes: Range<u32>,
    pub entries: Vec<Entry>,
}

/// It holds from its function up to that of the next entry.
#[derive(Debug)]
pub(crate) struct Entry {
    /// Where it lies in the index.
    pub place: u32,
    pub function: u32,
    pub contents: Contents,
}

#[derive(Debug)]
pub(crate) enum Contents {
    CannotUnwind,
    Table(Table),
    /// With what is wrong.
    Unreadable(&'static str),
}

#[derive(Debug)]
pub(crate) struct Table {
    pub personality: Personality,
    pub opcodes: SmallVec<[u8; 8]>,
    /// The words of the personality and the opcodes: in the index, or else in `.ARM.extab`.
    pub header: Range<u32>,
    /// It starts where the header ends. Only the generic model has one.
    pub lsda: Option<Lsda>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Personality {
    /// `__aeabi_unwind_cpp_pr0` to `pr2`.
    Compact(u8),
    /// The address of a language's own routine.
    Generic(u32),
}

/// A row of an LSDA that has a landing pad.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LandingPad {
    pub calls: Range<u32>,
    pub address: u32,
}

/// Every landing pad of the image, sorted by the calls that lead to it.
///
/// Landing pads are code that no branch leads to, so only these tables reveal them.
pub(crate) fn landing_pads(image: &Image<'_>) -> Vec<LandingPad> {
    let pad = |row: &Row| {
        Some(LandingPad {
            calls: row.calls.clone(),
            address: row.pad?,
        })
    };
    let index = Index::read(image);
    let rows = index.entries.iter().flat_map(Entry::rows);
    let mut pads: Vec<_> = rows.filter_map(pad).collect();
    pads.sort_by_key(|pad| pad.calls.start);
    pads
}

impl Index {
    pub(crate) fn read(image: &Image<'_>) -> Self {
        let symbol = |name| image.symbols.first_of(&[name]);
        let declared = symbol("__exidx_start").zip(symbol("__exidx_end"));
        let bytes = declared
            .map(|(start, end)| start..end)
            .or_else(|| Self::section(image))
            .unwrap_or_default();
        let present = image.bytes_at(bytes.start).len().min(bytes.len()) as u32;
        let mut rows = 0;
        let entry = |number| {
            let entry = Entry::read(image, bytes.start + number * ENTRY_SIZE, rows < MOST_ROWS)?;
            rows += entry.rows().len();
            Some(entry)
        };
        Self {
            entries: (0..present / ENTRY_SIZE).filter_map(entry).collect(),
            bytes,
        }
    }

    /// The entries that the linker gathered, whether or not the unwinder searches them all.
    pub(crate) fn section(image: &Image<'_>) -> Option<Range<u32>> {
        // ST's linker scripts call it `.ARM`.
        let named = image.section_named(".ARM.exidx");
        Some(named.or(image.section_named(".ARM"))?.range.clone())
    }

    /// The entry that a binary search finds for an address, even if the index is out of order.
    pub(crate) fn find(&self, address: u32) -> Option<&Entry> {
        let mut entries = &self.entries[..];
        while entries.len() > 1 {
            let (lower, upper) = entries.split_at(entries.len() / 2);
            entries = if upper[0].function <= address {
                upper
            } else {
                lower
            };
        }
        entries.first().filter(|entry| entry.function <= address)
    }
}

impl Entry {
    fn read(image: &Image<'_>, place: u32, has_room: bool) -> Option<Self> {
        let (first, second) = (image.word(place)?, image.word(place + 4)?);
        let table = match second {
            _ if first & COMPACT != 0 => Err("its first word is not an offset"),
            CANNOT_UNWIND => Ok(None),
            COMPACT.. => Table::read_inline(image, place + 4).map(Some),
            _ if !has_room => Err("the LSDAs before it have too many rows"),
            _ => {
                let function = code_address(prel31(place, first));
                Table::read(image, prel31(place + 4, second), function).map(Some)
            }
        };
        Some(Self {
            place,
            function: code_address(prel31(place, first)),
            contents: table.map_or_else(Contents::Unreadable, |table| {
                table.map_or(Contents::CannotUnwind, Contents::Table)
            }),
        })
    }

    pub(crate) fn table(&self) -> Option<&Table> {
        match &self.contents {
            Contents::Table(table) => Some(table),
            _ => None,
        }
    }

    pub(crate) fn rows(&self) -> &[Row] {
        let lsda = self.table().and_then(|table| table.lsda.as_ref());
        lsda.map_or(&[], |lsda| &lsda.rows)
    }
}

impl Table {
    fn read_inline(image: &Image<'_>, place: u32) -> Result<Self, &'static str> {
        let table = Self::read(image, place, 0)?;
        let fits = table.header.len() == 4;
        fits.then_some(table)
            .ok_or("its opcodes do not fit in the index")
    }

    fn read(image: &Image<'_>, start: u32, function: u32) -> Result<Self, &'static str> {
        const OUTSIDE: &str = "its table lies outside the image";
        if !start.is_multiple_of(4) {
            return Err("its table is not aligned");
        }
        let words = image.bytes_at(start).as_chunks::<4>().0;
        let &[first @ .., kind] = words.first().ok_or(OUTSIDE)?;
        // How many words the header has, and how many of its bytes come before the opcodes.
        let (personality, count, skipped) = match kind {
            0x80 => (Personality::Compact(0), 1, 1),
            0x81 | 0x82 => (Personality::Compact(kind & 3), 1 + usize::from(first[2]), 2),
            0x83.. => return Err("it names a reserved personality"),
            _ => {
                let routine = code_address(prel31(start, u32::from_le_bytes(words[0])));
                let more = words.get(1).ok_or(OUTSIDE)?[3];
                (Personality::Generic(routine), 2 + usize::from(more), 5)
            }
        };
        let header = words.get(..count).ok_or(OUTSIDE)?;
        let bytes = header.iter().flat_map(|word| word.iter().rev().copied());
        let end = start + 4 * count as u32;
        let lsda = matches!(personality, Personality::Generic(_))
            .then(|| Lsda::read(image.bytes_at(end), function));
        Ok(Self {
            personality,
            opcodes: bytes.skip(skipped).collect(),
            header: start..end,
            lsda: lsda.transpose()?,
        })
    }

    /// The opcodes up to the one that finishes, each with its bytes.
    pub(crate) fn decoded(&self) -> impl Iterator<Item = (Opcode, &[u8])> {
        opcodes::decode(&self.opcodes)
    }
}

/// The address that the 31-bit relative offset `word` at `place` stands for.
fn prel31(place: u32, word: u32) -> u32 {
    place.wrapping_add_signed((word << 1).cast_signed() >> 1)
}
