//! The symbol table, and the mapping symbols that tell code from data (AAELF32 5.5.5).

use std::ops::Range;

use object::read::elf::ElfSymbol32;
use object::{Object, ObjectSymbol, elf};
use rustc_hash::FxHashMap;

use super::{Elf, code_address, damaged, limits};
use crate::ImageError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Function,
    Object,
    /// An assembly label, or a mark made by the linker script.
    Label,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Symbol<'data> {
    pub name: &'data str,
    /// For a function, with the Thumb bit clear.
    pub address: u32,
    pub size: u32,
    pub kind: SymbolKind,
    pub weak: bool,
}

impl Symbol<'_> {
    pub(crate) fn range(&self) -> Range<u32> {
        self.address..self.address.saturating_add(self.size)
    }
}

#[derive(Debug)]
pub(crate) struct Symbols<'data> {
    /// Sorted by address.
    all: Vec<Symbol<'data>>,
    by_name: FxHashMap<&'data str, usize>,
    /// Where each run starts, and whether it is data. Sorted by address.
    runs: Vec<(u32, bool)>,
    has_local_code: bool,
}

impl<'data> Symbols<'data> {
    pub(super) fn read(elf: &Elf<'data>) -> Result<Self, ImageError> {
        limits::SYMBOLS.check(elf.elf_symbol_table().len() as u64)?;
        let (mut all, mut runs, mut name_bytes) = (Vec::new(), Vec::new(), 0);
        for symbol in elf.symbols().filter(|symbol| !symbol.is_undefined()) {
            let name = symbol.name_bytes().map_err(damaged)?;
            name_bytes += name.len() as u64;
            limits::NAME.check(name.len() as u64)?;
            limits::NAMES.check(name_bytes)?;
            let Ok(name) = str::from_utf8(name) else {
                continue;
            };
            let value = symbol.address() as u32;
            if let [b'$', kind @ (b'a' | b'd' | b't')]
            | [b'$', kind @ (b'a' | b'd' | b't'), b'.', ..] = name.as_bytes()
            {
                if is_in_memory(elf, symbol.section_index()) {
                    runs.push((value, *kind == b'd'));
                }
                continue;
            }
            let (kind, address) = match symbol.elf_symbol().st_type() {
                elf::STT_FUNC => (SymbolKind::Function, code_address(value)),
                elf::STT_OBJECT if is_in_memory(elf, symbol.section_index()) => {
                    (SymbolKind::Object, value)
                }
                elf::STT_NOTYPE if !name.is_empty() => (SymbolKind::Label, value),
                _ => continue,
            };
            let (size, weak) = (symbol.size() as u32, symbol.is_weak());
            all.push(Symbol {
                name,
                address,
                size,
                kind,
                weak,
            });
        }
        all.sort_by_key(|symbol| (symbol.address, symbol.name));
        // An empty run of data may share its address with the code that follows. Code wins.
        runs.sort_unstable();
        runs.dedup_by_key(|run| run.0);
        // One run for all adjacent code keeps the search for the next data short.
        runs.dedup_by(|later, earlier| !later.1 && !earlier.1);
        let by_name = all
            .iter()
            .enumerate()
            .map(|(index, symbol)| (symbol.name, index))
            .collect();
        let is_local_function =
            |own: ElfSymbol32<'_, '_, _>| own.is_local() && own.kind() == object::SymbolKind::Text;
        let has_local_code = runs.iter().any(|run| !run.1) || elf.symbols().any(is_local_function);
        Ok(Self {
            all,
            by_name,
            runs,
            has_local_code,
        })
    }

    /// Whether any local symbol names or marks code. `strip -x` and `ld -x` leave none.
    pub(super) fn has_local_code(&self) -> bool {
        self.has_local_code
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Symbol<'data>> {
        self.all.iter()
    }

    pub(crate) fn of_kind(&self, kind: SymbolKind) -> impl Iterator<Item = &Symbol<'data>> {
        self.all.iter().filter(move |symbol| symbol.kind == kind)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Symbol<'data>> {
        self.by_name.get(name).map(|&index| &self.all[index])
    }

    /// The address of the first of `names` that the image defines.
    pub(crate) fn first_of(&self, names: &[&str]) -> Option<u32> {
        names
            .iter()
            .find_map(|name| self.named(name))
            .map(|symbol| symbol.address)
    }

    /// The symbols from `address` upwards.
    pub(crate) fn from(&self, address: u32) -> &[Symbol<'data>] {
        &self.all[self.all.partition_point(|symbol| symbol.address < address)..]
    }

    pub(crate) fn at(&self, address: u32) -> impl Iterator<Item = &Symbol<'data>> {
        self.from(address)
            .iter()
            .take_while(move |symbol| symbol.address == address)
    }

    /// The smallest data object that holds `address`.
    pub(crate) fn object_at(&self, address: u32) -> Option<&Symbol<'data>> {
        const NEIGHBOURS: usize = 16;
        let before = &self.all[..self.all.partition_point(|symbol| symbol.address <= address)];
        let nearest = before.iter().rev().take(NEIGHBOURS);
        nearest
            .filter(|symbol| symbol.kind == SymbolKind::Object && symbol.range().contains(&address))
            .min_by_key(|symbol| symbol.size)
    }

    pub(crate) fn has_mapping(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Where the run of data that holds `address` ends, if it is in one.
    pub(crate) fn end_of_data(&self, address: u32) -> Option<u32> {
        let next = self.runs.partition_point(|&(start, _)| start <= address);
        let &(_, is_data) = self.runs.get(next.checked_sub(1)?)?;
        is_data.then(|| self.runs.get(next).map_or(u32::MAX, |run| run.0))
    }

    /// Where the next run of data after `address` starts.
    pub(crate) fn start_of_data(&self, address: u32) -> u32 {
        let next = self.runs.partition_point(|&(start, _)| start <= address);
        self.runs[next..]
            .iter()
            .find(|run| run.1)
            .map_or(u32::MAX, |run| run.0)
    }
}

/// Sections outside memory (DWARF, defmt's strings) have symbols whose values are no addresses.
fn is_in_memory(elf: &Elf<'_>, section: Option<object::SectionIndex>) -> bool {
    use object::read::elf::SectionHeader;
    section
        .and_then(|index| elf.elf_section_table().section(index).ok())
        .is_some_and(|header| header.sh_flags(elf.endian()).contains(elf::SHF_ALLOC))
}
