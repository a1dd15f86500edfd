//! DWARF 2 to 5: source lines, inlined calls, variables and types.
//!
//! One pass indexes the units, and the rest is parsed when it is asked for. Records are keyed by
//! the symbols' addresses, so those of discarded code, which linkers leave at address 0, never
//! shadow real code there. A record that cannot be read counts as absent.

mod cache;
mod homes;
mod index;
mod lines;
mod scopes;
mod signature;
mod types;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DwAt, DwTag, EndianSlice, LittleEndian, UnitOffset};

use cache::Cache;
pub(crate) use homes::{Home, Homes};
pub(crate) use index::Static;
pub use lines::Location;
pub(crate) use scopes::{Base, Inlined, Place, Variable};
pub(crate) use signature::{Passed, Signature};
pub(crate) use types::{Member, Shape, Type};

use crate::image::{Image, SymbolKind};
use crate::names;

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

/// Links between entries are followed this far, so that a loop among them ends.
const MOST_LINKS: usize = 16;

/// A debugging information entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Die {
    unit: usize,
    offset: UnitOffset,
}

struct Unit<'a> {
    /// With the default type for offsets, `'a` could not be shortened.
    raw: gimli::Unit<Reader<'a>, usize>,
    is_rust: bool,
    /// Without types, a function that lists no parameters may still have some.
    has_types: bool,
    lines: OnceLock<Vec<lines::Row>>,
}

pub(crate) struct DebugInfo<'a> {
    dwarf: gimli::Dwarf<Reader<'a>>,
    units: Vec<Unit<'a>>,
    index: index::Index<'a>,
    types: Cache<Die, Option<Arc<Type>>>,
    symbols: Cache<Die, Arc<str>>,
    names: Cache<Die, Arc<str>>,
    inlined: Cache<u32, Arc<[Inlined]>>,
    /// By unit and number.
    files: Cache<(usize, u64), Option<Arc<str>>>,
}

impl<'a> DebugInfo<'a> {
    pub(crate) fn read(image: &'a Image<'a>) -> Self {
        let section = |id: gimli::SectionId| {
            Ok::<_, std::convert::Infallible>(EndianSlice::new(
                image.debug_section(id.name()),
                LittleEndian,
            ))
        };
        let Ok(mut dwarf) = gimli::Dwarf::load(section);
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        let mut units = Vec::new();
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            let unit = |raw| Unit {
                raw,
                is_rust: false,
                has_types: false,
                lines: OnceLock::new(),
            };
            units.extend(dwarf.unit(header).map(unit));
        }
        let (types, symbols, names, inlined, files) = Default::default();
        let mut debug = Self {
            dwarf,
            units,
            index: index::Index::default(),
            types,
            symbols,
            names,
            inlined,
            files,
        };
        debug.build_index(image);
        // Nearly all are asked for, and this runs beside the walks.
        for function in image.symbols.of_kind(SymbolKind::Function) {
            debug.inlined(function.address);
        }
        debug
    }

    /// Whether any function is described at all.
    pub(crate) fn is_present(&self) -> bool {
        !self.index.functions.is_empty()
    }

    /// Whether any unit only points to a `.dwo` file.
    pub(crate) fn is_split(&self) -> bool {
        self.units.iter().any(|unit| unit.raw.dwo_id.is_some())
    }

    /// Whether any function is described with its types.
    pub(crate) fn has_types(&self) -> bool {
        self.index
            .functions
            .values()
            .any(|dies| self.units[dies[0].unit].has_types)
    }

    /// Whether any name contains `text`.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        use gimli::Section;
        memchr::memmem::find(self.dwarf.debug_str.reader().slice(), text.as_bytes()).is_some()
    }

    /// What follows `prefix` in each name that starts with it.
    pub(crate) fn names_after(&self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        use gimli::Section;
        let names = self
            .dwarf
            .debug_str
            .reader()
            .slice()
            .split(|&byte| byte == 0);
        names.filter_map(|name| str::from_utf8(name.strip_prefix(prefix.as_bytes())?).ok())
    }

    /// The variables with a fixed address, in order of address.
    pub(crate) fn statics(&self) -> &[Static<'a>] {
        &self.index.statics
    }

    /// Empty if the variable's size is not known.
    pub(crate) fn memory_of(&self, variable: &Static<'a>) -> Range<u32> {
        let whole = || self.type_of(variable.type_die).map_or(0, |ty| ty.size);
        let size = variable
            .piece
            .as_ref()
            .map_or_else(whole, |piece| piece.end - piece.start);
        variable.address..variable.address.saturating_add(size)
    }

    /// The variables that hold `address`, each with the memory that it takes there.
    pub(crate) fn statics_at(&self, address: u32) -> Vec<(&Static<'a>, Range<u32>)> {
        let before =
            &self.statics()[..self.statics().partition_point(|own| own.address <= address)];
        let start = before.last().map(|last| last.address);
        let nearest = before
            .iter()
            .rev()
            .take_while(|own| Some(own.address) == start)
            .take(4);
        let placed = nearest.map(|own| (own, self.memory_of(own)));
        placed
            .filter(|(_, range)| range.contains(&address))
            .collect()
    }

    /// The entries of the function at `address`. A linker that folds equal code leaves several.
    pub(crate) fn subprograms(&self, address: u32) -> &[Die] {
        self.index.functions.get(&address).map_or(&[], |dies| dies)
    }

    /// The function's own name with its generic arguments, which legacy symbols lack.
    pub(crate) fn short_name(&self, address: u32) -> Option<&'a str> {
        self.inherited_text(*self.subprograms(address).first()?, gimli::DW_AT_name)
    }

    /// The mangled name of the function that an entry stands for.
    pub(crate) fn symbol(&self, die: Die) -> Arc<str> {
        let read = || {
            let attributes = [
                gimli::DW_AT_linkage_name,
                gimli::DW_AT_MIPS_linkage_name,
                gimli::DW_AT_name,
            ];
            let mut names = attributes
                .iter()
                .filter_map(|&name| self.inherited_text(die, name));
            names.next().unwrap_or("?").into()
        };
        self.symbols.get(die, read)
    }

    /// The same, demangled.
    pub(crate) fn name(&self, die: Die) -> Arc<str> {
        let read = || names::demangle(&self.symbol(die)).into();
        self.names.get(die, read)
    }

    fn entry(&self, die: Die) -> Option<Entry<'a>> {
        self.units[die.unit].raw.entry(die.offset).ok()
    }

    /// The entry that an attribute of an entry in `unit` refers to.
    fn follow(&self, unit: usize, value: AttributeValue<Reader<'a>>) -> Option<Die> {
        match value {
            AttributeValue::UnitRef(offset) => Some(Die { unit, offset }),
            AttributeValue::DebugInfoRef(target) => {
                let after = self
                    .units
                    .partition_point(|unit| unit.raw.header.offset().0 <= target.0);
                let unit = after.checked_sub(1)?;
                Some(Die {
                    unit,
                    offset: target.to_unit_offset(&self.units[unit].raw.header)?,
                })
            }
            _ => None,
        }
    }

    fn link(&self, unit: usize, entry: &Entry<'a>, name: DwAt) -> Option<Die> {
        self.follow(unit, entry.attr_value(name)?)
    }

    fn text(&self, unit: usize, value: AttributeValue<Reader<'a>>) -> Option<&'a str> {
        str::from_utf8(
            self.dwarf
                .attr_string(&self.units[unit].raw, value)
                .ok()?
                .slice(),
        )
        .ok()
    }

    /// The entry, then the abstract entry and the declaration that it completes.
    fn origins(&self, die: Die) -> impl Iterator<Item = (Die, Entry<'a>)> {
        let next = |(die, entry): &(Die, Entry<'a>)| {
            let links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
            let origin = links
                .iter()
                .find_map(|&name| self.link(die.unit, entry, name))?;
            Some((origin, self.entry(origin)?))
        };
        std::iter::successors(self.entry(die).map(|entry| (die, entry)), next).take(MOST_LINKS)
    }

    fn inherited_text(&self, die: Die, name: DwAt) -> Option<&'a str> {
        self.origins(die)
            .find_map(|(die, entry)| self.text(die.unit, entry.attr_value(name)?))
    }

    fn inherited_type(&self, die: Die) -> Option<Die> {
        self.origins(die)
            .find_map(|(die, entry)| self.link(die.unit, &entry, gimli::DW_AT_type))
    }

    /// Calls `visit` on each entry below `root`, with its depth below it. Reading attributes is
    /// slow, so only the entries with one of `tags` have theirs.
    fn descendants(&self, root: Die, tags: &[DwTag], mut visit: impl FnMut(isize, &Entry<'a>)) {
        let mut read = || {
            let mut entries = self.units[root.unit].raw.entries_raw(Some(root.offset))?;
            let mut entry = Entry::null();
            loop {
                (entry.offset, entry.depth) = (entries.next_offset(), entries.next_depth());
                if let Some(abbreviation) = entries.read_abbreviation()? {
                    entry.tag = abbreviation.tag();
                    if entry.depth > 0 && tags.contains(&entry.tag) {
                        entries.read_attributes(abbreviation.attributes(), &mut entry.attrs)?;
                    } else {
                        entry.attrs.clear();
                        entries.skip_attributes(abbreviation.attributes())?;
                    }
                    if entry.depth > 0 {
                        visit(entry.depth, &entry);
                    }
                }
                if entries.next_depth() <= 0 {
                    return gimli::Result::Ok(());
                }
            }
        };
        _ = read();
    }
}

fn number(entry: &Entry<'_>, name: DwAt) -> Option<u32> {
    u32::try_from(entry.attr(name)?.udata_value()?).ok()
}
