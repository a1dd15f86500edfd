//! The relocations that a link with `--emit-relocs` leaves (AAELF32 5.6).

use object::read::elf::{Rel, SectionHeader, Sym};
use object::{LittleEndian as LE, SymbolIndex, elf};

use super::Elf;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Relocation {
    pub place: u32,
    /// One of the `R_ARM_` constants.
    pub kind: elf::RelocationType,
    /// The value of its symbol, with the Thumb bit of a function.
    pub symbol: u32,
}

/// Those of the sections in memory. One that cannot be read is left out.
pub(super) fn read(elf: &Elf<'_>) -> Vec<Relocation> {
    let (sections, symbols) = (elf.elf_section_table(), elf.elf_symbol_table());
    let applies_to_memory = |header: &&elf::SectionHeader32<LE>| {
        let target = sections.section(header.info_link(LE));
        target.is_ok_and(|target| target.sh_flags(LE).contains(elf::SHF_ALLOC))
    };
    let tables = sections.iter().filter(applies_to_memory);
    let tables = tables.filter_map(|header| Some(header.rel(LE, elf.data()).ok()??.0));
    let relocation = |entry: &elf::Rel32<LE>| {
        let symbol = symbols.symbol(SymbolIndex(entry.r_sym(LE) as usize)).ok()?;
        Some(Relocation {
            place: Rel::r_offset(entry, LE),
            kind: entry.r_type(LE),
            symbol: symbol.st_value(LE),
        })
    };
    tables.flatten().filter_map(relocation).collect()
}
