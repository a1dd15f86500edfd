//! Changes a linked file. One section grows, and its new contents go to the end of the file, so
//! that no other offset changes.

use object::elf::{FileHeader32, PT_LOAD, ProgramHeader32, SHF_ALLOC, SectionHeader32};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, pod};

use crate::Error;

const LE: LittleEndian = LittleEndian;

/// A header, and where in the file it is.
#[derive(Clone, Copy)]
struct Placed<T> {
    offset: usize,
    header: T,
}

/// A section that ends its segment.
#[derive(Clone, Copy)]
pub(crate) struct LastSection<'a> {
    file: &'a [u8],
    contents: &'a [u8],
    section: Placed<SectionHeader32<LittleEndian>>,
    segment: Placed<ProgramHeader32<LittleEndian>>,
    /// The physical address of whatever is loaded next, if anything is.
    next: Option<u32>,
}

impl From<object::Error> for Error {
    fn from(_: object::Error) -> Self {
        Self::Malformed
    }
}

impl<'a> LastSection<'a> {
    pub(crate) fn find(file: &'a [u8], name: &str) -> Result<Self, Error> {
        let header = FileHeader32::<LittleEndian>::parse(file)?;
        let sections = header.sections(LE, file)?;
        let (index, section) = sections
            .section_by_name(LE, name.as_bytes())
            .ok_or(Error::NotOurKernel)?;
        let address = section.sh_addr(LE);
        let segments = header.program_headers(LE, file)?.iter().enumerate();
        let loaded = segments.filter(|(_, own)| own.p_type(LE) == PT_LOAD && own.p_filesz(LE) > 0);
        let is_only_section = |segment: &ProgramHeader32<_>| {
            (segment.p_paddr(LE), segment.p_filesz(LE)) == (address, section.sh_size(LE))
        };
        let (number, segment) = loaded
            .clone()
            .find(|(_, segment)| is_only_section(segment))
            .ok_or(Error::NotLast)?;
        Ok(Self {
            file,
            contents: section.data(LE, file)?,
            section: Placed::in_table(header.e_shoff(LE), index.0, *section),
            segment: Placed::in_table(header.e_phoff(LE), number, *segment),
            next: loaded
                .map(|(_, segment)| segment.p_paddr(LE))
                .filter(|&start| start > address)
                .min(),
        })
    }

    pub(crate) fn address(&self) -> u32 {
        self.section.header.sh_addr(LE)
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = u32> {
        let (words, _) = self.contents.as_chunks();
        words.iter().copied().map(u32::from_le_bytes)
    }

    /// The whole file, with `contents` in this section.
    pub(crate) fn replace(mut self, contents: &[u8]) -> Result<Vec<u8>, Error> {
        const ALIGN: u32 = 4;
        let word = |number: usize| u32::try_from(number).map_err(|_| Error::Malformed);
        let size = word(contents.len())?;
        if self.next.is_some_and(|next| next - self.address() < size) {
            return Err(Error::NotLast);
        }
        let mut file = self.file.to_vec();
        file.resize(file.len().next_multiple_of(ALIGN as usize), 0);
        let offset = word(file.len())?;
        file.extend(contents);

        let (section, segment) = (&mut self.section.header, &mut self.segment.header);
        section.sh_offset.set(LE, offset);
        section.sh_size.set(LE, size);
        segment.p_offset.set(LE, offset);
        segment.p_filesz.set(LE, size);
        segment.p_memsz.set(LE, size);
        segment.p_align.set(LE, ALIGN);
        self.section.write(&mut file);
        self.segment.write(&mut file);
        Ok(file)
    }
}

/// The four bytes of the file that are loaded at `address`.
pub(crate) fn bytes_at(file: &mut [u8], address: u32) -> Result<&mut [u8; 4], Error> {
    let sections = FileHeader32::<LittleEndian>::parse(&*file)?.sections(LE, &*file)?;
    let offset = sections.iter().find_map(|section| {
        let (start, size) = section.file_range(LE)?;
        let inside = u64::from(address.checked_sub(section.sh_addr(LE))?);
        (section.sh_flags(LE).contains(SHF_ALLOC) && inside < size).then_some(start + inside)
    });
    let bytes = offset.and_then(|offset| file.get_mut(offset as usize..)?.first_chunk_mut());
    bytes.ok_or(Error::Malformed)
}

impl<T: pod::Pod> Placed<T> {
    fn in_table(table: u32, index: usize, header: T) -> Self {
        let offset = table as usize + index * size_of::<T>();
        Self { offset, header }
    }

    fn write(&self, file: &mut [u8]) {
        file[self.offset..][..size_of::<T>()].copy_from_slice(pod::bytes_of(&self.header));
    }
}
