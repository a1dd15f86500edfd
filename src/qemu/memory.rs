//! Where an image lies in the memory of its device.

use std::ops::Range;

use anyhow::Result;
use object::elf::SHF_ALLOC;
use object::read::elf::{ElfFile32, SectionHeader};
use object::{LittleEndian, Object, ObjectSection};

pub(super) struct Section<'data> {
    pub name: &'data str,
    pub range: Range<u32>,
    /// Empty for sections without initial contents, such as `.bss`.
    pub bytes: &'data [u8],
}

pub(crate) struct Memory<'data> {
    pub(super) sections: Vec<Section<'data>>,
}

impl<'data> Memory<'data> {
    pub(crate) fn read(elf: &'data [u8]) -> Result<Self> {
        let mut sections = Vec::new();
        for section in ElfFile32::<LittleEndian>::parse(elf)?.sections() {
            let header = section.elf_section_header();
            let start = header.sh_addr(LittleEndian);
            let range = start..start.saturating_add(header.sh_size(LittleEndian));
            if header.sh_flags(LittleEndian).contains(SHF_ALLOC) && !range.is_empty() {
                sections.push(Section {
                    name: section.name()?,
                    range,
                    bytes: section.data()?,
                });
            }
        }
        Ok(Self { sections })
    }

    /// The initial value of the word at `address`.
    pub(super) fn word(&self, address: u32) -> Option<u32> {
        self.sections.iter().find_map(|section| {
            let rest = section
                .bytes
                .get(address.checked_sub(section.range.start)? as usize..)?;
            Some(u32::from_le_bytes(*rest.first_chunk()?))
        })
    }

    /// Every even address that holds `halfword`, be it as code or as data.
    pub(super) fn addresses_of(&self, halfword: u16) -> impl Iterator<Item = u32> {
        self.sections.iter().flat_map(move |section| {
            let halfwords = section
                .range
                .clone()
                .step_by(2)
                .zip(section.bytes.chunks(2));
            halfwords
                .filter(move |(_, bytes)| *bytes == halfword.to_le_bytes())
                .map(|(address, _)| address)
        })
    }

    /// The part of `ram` that a stack starting at `top` can fill before it meets static data.
    pub(super) fn room_below(&self, top: u32, ram: &Range<u32>) -> Range<u32> {
        let below = self
            .sections
            .iter()
            .filter(|section| section.range.start < top);
        // A section that reaches up to the top is the stack's own, or has the stack inside it.
        let floor = |Section { range, .. }: &Section<'_>| {
            if range.end < top {
                range.end
            } else {
                range.start
            }
        };
        below
            .map(floor)
            .fold(ram.start, u32::max)
            .next_multiple_of(4)..top
    }
}
