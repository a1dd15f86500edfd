//! The items between the functions: variables, constants, tables and padding.
//!
//! Most constants have no symbol. One starts wherever code or other data points, and reaches to the
//! next.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Cause;
use super::item::{self, Item, Kind, Reference};
use super::origin::Origins;
use crate::image::{Section, Symbol, SymbolKind};
use crate::names;
use crate::program::Program;

/// No ordinary section or object is aligned to more.
pub(super) const WIDEST_ALIGNMENT: u32 = 32;

struct Cutter<'a> {
    program: &'a Program<'a>,
    /// The items whose extent is stated, by their start.
    declared: BTreeMap<u32, Item>,
    /// Where an anonymous constant may start.
    pointed_to: BTreeSet<u32>,
    has_rust: bool,
}

/// Fills the gaps between `code` with the unwind `tables` and the other data. Sorted by address.
pub(super) fn complete<'a>(
    program: &'a Program<'a>,
    origins: &Origins<'_>,
    code: Vec<Item>,
    tables: Vec<Item>,
) -> Vec<Item> {
    let from_code = code.iter().flat_map(|item| &item.references);
    let mut cutter = Cutter {
        program,
        pointed_to: from_code.map(|reference| reference.target).collect(),
        declared: BTreeMap::new(),
        has_rust: origins.has_rust,
    };
    let declared = code.into_iter().chain(tables);
    declared.for_each(|item| cutter.declare(item));
    cutter.declare_vector_table();
    cutter.declare_plan();
    cutter.declare_objects(origins);

    let sections = &program.image.sections;
    for gap in sections
        .iter()
        .flat_map(|section| cutter.gaps(section))
        .collect::<Vec<_>>()
    {
        let pointers = cutter.pointers(gap);
        cutter
            .pointed_to
            .extend(pointers.iter().map(|own| own.target));
    }
    let mut items = Vec::new();
    for section in sections {
        for gap in cutter.gaps(section) {
            cutter.cut(section, gap, &mut items);
        }
    }
    items.extend(cutter.declared.into_values());
    items.sort_by_key(|item| item.range.start);
    mark_locations(program, &mut items);
    items
}

impl Cutter<'_> {
    /// Adds the item, unless it overlaps an earlier one or leaves its section.
    fn declare(&mut self, item: Item) {
        let Range { start, end } = item.range;
        let before = self.declared.range(..end).next_back();
        let section = self.program.image.section_at(start);
        if start < end
            && before.is_none_or(|(_, before)| before.range.end <= start)
            && section.is_some_and(|section| end <= section.range.end)
        {
            self.declared.insert(start, item);
        }
    }

    fn declare_data(&mut self, mut item: Item) {
        item.references = self.pointers(item.range.clone());
        let targets = item.references.iter().map(|own| own.target);
        self.pointed_to.extend(targets);
        self.declare(item);
    }

    fn declare_vector_table(&mut self) {
        let range = self.program.vectors.range.clone();
        self.declare_data(Item::apart(range, "(vector table)", Cause::VectorTable));
    }

    fn declare_plan(&mut self) {
        let guards = self.program.plan.memory.clone();
        self.declare(Item::apart(guards, "(stack guards)", Cause::StackGuards));
        for plan in self.program.image.sections.iter().filter(|own| own.is_plan) {
            for tasks in self.gaps(plan) {
                self.declare(Item::apart(tasks, "(stack sizes)", Cause::Constants));
            }
        }
    }

    fn declare_objects(&mut self, origins: &Origins<'_>) {
        let (image, debug) = (self.program.image, &self.program.debug);
        let mut objects: Vec<_> = image.symbols.of_kind(SymbolKind::Object).collect();
        objects.sort_by_key(|symbol| (symbol.address, std::cmp::Reverse(symbol.size)));
        for symbol in objects.into_iter().filter(|symbol| has_own_name(symbol)) {
            let cause = if symbol.name.starts_with("_ZTV") {
                Cause::Vtables
            } else {
                self.plain_cause(symbol.address)
            };
            let mut item = Item::uniform(symbol.range(), Kind::Named, cause);
            item.symbol = Some(names::without_clone_suffix(&names::demangle(symbol.name)).into());
            item.runs[0].origin = origins.of_data(symbol.address, symbol.name);
            self.declare_data(item);
        }
        // DWARF also knows the vtables, and the variables that LLVM has merged into one symbol.
        for variable in debug.statics() {
            let range = debug.memory_of(variable);
            if variable.name.ends_with("::{vtable}") {
                self.declare_data(Item::uniform(range, Kind::Anonymous, Cause::Vtables));
            } else if !variable.name.is_empty() {
                let mut item =
                    Item::uniform(range, Kind::Named, self.plain_cause(variable.address));
                item.symbol = Some((*debug.name(variable.die)).into());
                item.runs[0].origin = origins.of_data(variable.address, variable.name);
                self.declare_data(item);
            }
        }
    }

    fn plain_cause(&self, address: u32) -> Cause {
        if self.program.image.is_constant(address) {
            Cause::Constants
        } else {
            Cause::Variables
        }
    }

    /// The parts of the section that are not declared.
    fn gaps(&self, section: &Section<'_>) -> Vec<Range<u32>> {
        let (mut gaps, mut next) = (Vec::new(), section.range.start);
        for (_, item) in self.declared.range(section.range.clone()) {
            gaps.push(next..item.range.start);
            next = item.range.end;
        }
        gaps.push(next..section.range.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    /// The aligned words that may be addresses. Those of code are odd.
    fn pointers(&self, range: Range<u32>) -> Vec<Reference> {
        let image = self.program.image;
        let stored = image.bytes_at(range.start).len() as u32;
        let end = range.end.min(range.start + stored);
        let first = range.start.checked_next_multiple_of(4).unwrap_or(end);
        let sites = (first..end.saturating_sub(3)).step_by(4);
        // Where flash starts at 0, the last letters of a string can pass for an address.
        let is_text = |site: u32| {
            let around = image.bytes_at(site.wrapping_sub(4)).first_chunk::<8>();
            let is_letter = |byte: &u8| matches!(byte, 32..127);
            around.is_some_and(|around| around[..6].iter().all(is_letter))
                && !self.pointed_to.contains(&site)
        };
        sites
            .filter(|&site| !is_text(site))
            .filter_map(|site| Some(Reference::pointer(site, image.word(site)?)))
            .filter(|own| own.target != 0 && image.section_at(own.target).is_some())
            .collect()
    }

    fn cut(&self, section: &Section<'_>, gap: Range<u32>, items: &mut Vec<Item>) {
        let inner = self.pointed_to.range(gap.start + 1..gap.end).copied();
        let mut start = gap.start;
        for next in inner.chain([gap.end]) {
            let end = self.unused_strings(start..next).unwrap_or(next);
            if end < next {
                items.push(Item::apart(end..next, "(unused strings)", Cause::Constants));
            }
            let bytes = self.program.image.bytes_at(start);
            let bytes = bytes.get(..(end - start) as usize).unwrap_or_default();
            let is_used = self.pointed_to.contains(&start);
            let is_alignment = end - start < WIDEST_ALIGNMENT || !bytes.is_empty();
            let filler = if (!is_used || section.executable) && is_alignment && is_filler(bytes) {
                end - start
            } else {
                self.filler_after_text(bytes, end)
            };
            if filler < end - start {
                let cause = if self.has_rust && self.is_vtable(start..end) {
                    Cause::Vtables
                } else {
                    self.plain_cause(start)
                };
                let mut item = Item::uniform(start..end - filler, Kind::Anonymous, cause);
                item.references = self.pointers(item.range.clone());
                items.push(item);
            }
            if filler > 0 {
                let range = end - filler..end;
                items.push(Item::uniform(range, Kind::Padding, Cause::Padding));
            }
            start = next;
        }
    }

    /// GNU ld keeps all of a crate's strings if one is used. This finds where the others start: at
    /// the name of a source file that nothing points to.
    fn unused_strings(&self, range: Range<u32>) -> Option<u32> {
        let bytes = self
            .program
            .image
            .bytes_at(range.start)
            .get(..range.len())?;
        let first_end = memchr::memchr(0, bytes)?;
        let name_end = first_end + memchr::memmem::find(&bytes[first_end..], b".rs\0")?;
        let name = 1 + memchr::memrchr(0, &bytes[..name_end])?;
        self.has_rust.then_some(range.start + name as u32)
    }

    /// How many zeros only align what follows a string. They change whenever the string moves.
    fn filler_after_text(&self, bytes: &[u8], end: u32) -> u32 {
        let length = bytes.iter().position(|&byte| byte == 0);
        let (text, zeros) = bytes.split_at(length.unwrap_or(bytes.len()));
        // C's strings end in a zero, and so do the templates of `format_args!`.
        let is_rust_text =
            self.has_rust && text.iter().all(|byte| matches!(byte, 9..=13 | 32..127));
        let filler = zeros.len().saturating_sub(usize::from(!is_rust_text));
        let is_filler = filler < 4 && end.is_multiple_of(4) && zeros.iter().all(|&byte| byte == 0);
        if text.len() > 4 && is_filler {
            filler as u32
        } else {
            0
        }
    }

    /// Whether it starts as Rust's do: drop glue or none, size, alignment, and a method.
    fn is_vtable(&self, range: Range<u32>) -> bool {
        let words = range.step_by(4).map_while(|at| self.program.image.word(at));
        let is_function = |word| self.program.functions.pointed_to(word).is_some();
        matches!(words.take(4).collect::<Vec<_>>()[..], [drop, size, align, method]
            if (drop == 0 || is_function(drop))
                && align.is_power_of_two()
                && size.is_multiple_of(align)
                && is_function(method))
    }
}

/// Compilers number the constants that they make, and the numbers change with every build.
fn has_own_name(symbol: &Symbol<'_>) -> bool {
    const MADE_UP: [&str; 7] = [
        ".L",
        "anon.",
        "alloc_",
        "vtable.",
        "str.",
        "switch.table",
        "CSWTCH.",
    ];
    let is_hashed = |prefix: &str| prefix != "alloc_" || symbol.name.len() >= 32;
    let is_made_up = |prefix: &&str| symbol.name.starts_with(prefix) && is_hashed(prefix);
    !symbol.name.is_empty() && !MADE_UP.iter().any(is_made_up)
}

/// Zeros, erased flash, LLD's trap, or either `nop`. RAM has no contents, and passes too.
fn is_filler(bytes: &[u8]) -> bool {
    let is_filler = |pair: &[u8]| {
        matches!(pair, [0x00, 0xBF] | [0xC0, 0x46])
            || pair.iter().all(|byte| matches!(byte, 0x00 | 0xD4 | 0xFF))
    };
    bytes.rchunks(2).all(is_filler)
}

/// A `panic::Location` is a file name, a line and a column. `#[track_caller]` passes one along
/// ordinary calls too, so its user does not always tell its cause.
fn mark_locations(program: &Program<'_>, items: &mut [Item]) {
    const LOCATION_BYTES: usize = 16;
    let image = program.image;
    for index in 0..items.len() {
        let item = &items[index];
        let name = image.word(item.range.start).filter(|&name| {
            let length = image.word(item.range.start.saturating_add(4));
            let text = length.and_then(|length| image.bytes_at(name).get(..length as usize));
            item.kind == Kind::Anonymous
                && item.range.len() >= LOCATION_BYTES
                && text.is_some_and(|text| text.ends_with(b".rs"))
        });
        if let Some(name) = name.and_then(|name| item::find(items, name)) {
            items[index].runs[0].cause = Cause::Panics;
            // Where flash starts at 0, a line or a column can pass for an address.
            items[index].references.truncate(1);
            if items[name].kind == Kind::Anonymous {
                items[name].runs[0].cause = Cause::Panics;
            }
        }
    }
}
