//! A linked Cortex-M ELF file: its memory contents and its symbols (AAELF32).

mod debug_file;
mod format;
mod limits;
mod relocations;
mod symbols;

use std::borrow::Cow;
use std::ops::Range;

use object::elf::{self, FileHeader32};
use object::read::elf::{ElfFile, ProgramHeader, SectionHeader};
use object::{CompressedData, LittleEndian, Object, ObjectSection};

pub use format::Architecture;
pub(crate) use relocations::Relocation;
pub(crate) use symbols::{Symbol, SymbolKind, Symbols};

use crate::ImageError;

type Elf<'data> = ElfFile<'data, FileHeader32<LittleEndian>>;
type DebugSections<'data> = Vec<(String, Cow<'data, [u8]>)>;

/// The halfwords that assemblers and linkers pad code with.
pub(crate) const FILLERS: [u32; 4] = [0xBF00, 0x46C0, 0xD4D4, 0];

/// The address of the code that a Thumb function pointer refers to.
pub(crate) fn code_address(pointer: u32) -> u32 {
    pointer & !1
}

/// A section that occupies memory on the device.
#[derive(Debug)]
pub(crate) struct Section<'data> {
    pub name: &'data str,
    pub range: Range<u32>,
    /// Where its initial contents are programmed.
    pub load_address: u32,
    /// Empty for sections without initial contents, such as `.bss`.
    pub bytes: &'data [u8],
    pub writable: bool,
    pub executable: bool,
    /// Whether it is our kernel's plan. A stray read must not find the addresses in it.
    pub is_plan: bool,
}

/// A parsed firmware image. It borrows the bytes of the file.
#[derive(Debug)]
pub struct Image<'data> {
    architecture: Architecture,
    pub(crate) entry: u32,
    /// Sorted by address.
    pub(crate) sections: Vec<Section<'data>>,
    pub(crate) symbols: Symbols<'data>,
    /// Only for an application of our kernel.
    pub(crate) relocations: Vec<Relocation>,
    debug_sections: DebugSections<'data>,
}

impl<'data> Image<'data> {
    /// Reads the contents of an ELF file.
    ///
    /// # Errors
    /// If the bytes are not a linked Cortex-M image with symbols.
    pub fn parse(bytes: &'data [u8]) -> Result<Self, ImageError> {
        let elf = open(bytes)?;
        Self::new(&elf, &elf)
    }

    /// Reads an ELF file whose symbols or DWARF are in a second one: that which
    /// `objcopy --only-keep-debug` wrote, or the image as it was before stripping.
    ///
    /// # Errors
    /// As for [`Image::parse`], and if the two files are not of one build.
    pub fn parse_with_debug_file(
        bytes: &'data [u8],
        debug_file: &'data [u8],
    ) -> Result<Self, ImageError> {
        let (elf, debug) = (open(bytes)?, open(debug_file)?);
        debug_file::check_same_build(&elf, &debug)?;
        Self::new(&elf, &debug)
    }

    /// The name of the file that holds the DWARF of an ELF file, if it has none but links to one.
    pub fn debug_file_name(bytes: &[u8]) -> Option<&str> {
        debug_file::linked_name(&open(bytes).ok()?)
    }

    fn new(elf: &Elf<'data>, debug: &Elf<'data>) -> Result<Self, ImageError> {
        let has_symbols = debug.symbol_table().is_some();
        let linked = if has_symbols { debug } else { elf };
        let plan = elf.section_by_name(hopter_kernel_abi::section!(plan));
        let image = Self {
            architecture: format::architecture(elf)?,
            entry: code_address(elf.entry() as u32),
            sections: memory_sections(elf)?,
            symbols: Symbols::read(linked)?,
            relocations: plan.map_or(Vec::new(), |_| relocations::read(linked)),
            debug_sections: debug_sections(debug)?,
        };
        if !image.sections.iter().any(Section::has_code) {
            return Err(ImageError::NoCode);
        }
        if image.symbols.of_kind(SymbolKind::Function).next().is_none() {
            return Err(ImageError::NoSymbols);
        }
        let mut code = image.sections.iter().filter(|own| own.has_code());
        if !image.symbols.has_local_code() && code.any(|own| image.has_nameless_code(own)) {
            return Err(ImageError::NoLocalSymbols);
        }
        image.check_size_of_code()?;
        Ok(image)
    }

    /// Whether there is more than padding between the symbols of a section of code.
    fn has_nameless_code(&self, section: &Section<'_>) -> bool {
        let is_code = |from: u32, to: u32| {
            let mut halfwords = (from..to)
                .filter(|at| at % 2 == 0)
                .filter_map(|at| self.read(at, 2));
            halfwords.any(|halfword| !FILLERS.contains(&halfword))
        };
        let symbols = self.symbols.from(section.range.start).iter();
        let symbols = symbols.take_while(|own| own.address < section.range.end);
        // `None` after a function without a size, which reaches to the next symbol.
        let mut covered = Some(section.range.start);
        for symbol in symbols.filter(|own| own.kind != SymbolKind::Label) {
            if covered.is_some_and(|end| is_code(end, symbol.address)) {
                return true;
            }
            covered = covered
                .max(Some(symbol.range().end))
                .filter(|_| symbol.size > 0);
        }
        covered.is_some_and(|end| is_code(end, section.range.end))
    }

    fn check_size_of_code(&self) -> Result<(), ImageError> {
        let symbols: Vec<_> = self.symbols.of_kind(SymbolKind::Function).collect();
        let functions = symbols.chunk_by(|a, b| a.address == b.address);
        limits::FUNCTIONS.check(functions.clone().count() as u64)?;
        let size = |aliases: &[&Symbol<'_>]| {
            let declared = aliases.iter().map(|own| own.size).max().unwrap_or(0);
            u64::from(declared).min(self.bytes_at(aliases[0].address).len() as u64)
        };
        limits::CODE.check(functions.map(size).sum())
    }

    /// The architecture that the image was built for.
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// The value of a symbol, such as one that the linker script defines.
    pub fn symbol_value(&self, name: &str) -> Option<u32> {
        self.symbols.first_of(&[name])
    }

    pub(crate) fn section_at(&self, address: u32) -> Option<&Section<'data>> {
        let after = self
            .sections
            .partition_point(|section| section.range.start <= address);
        self.sections[..after]
            .iter()
            .rev()
            .find(|section| section.range.contains(&address))
    }

    pub(crate) fn section_named(&self, name: &str) -> Option<&Section<'data>> {
        self.sections.iter().find(|section| section.name == name)
    }

    /// The initial contents of memory, from `address` to the end of its section.
    pub(crate) fn bytes_at(&self, address: u32) -> &'data [u8] {
        self.section_at(address)
            .filter(|section| !section.is_plan)
            .and_then(|section| {
                section
                    .bytes
                    .get((address - section.range.start) as usize..)
            })
            .unwrap_or_default()
    }

    /// The initial value of the `width` bytes at `address`.
    pub(crate) fn read(&self, address: u32, width: u8) -> Option<u32> {
        let bytes = self.bytes_at(address).get(..usize::from(width))?;
        Some(
            bytes
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u32::from(byte)),
        )
    }

    pub(crate) fn word(&self, address: u32) -> Option<u32> {
        self.read(address, 4)
    }

    /// Whether the program never changes the memory at `address`.
    pub(crate) fn is_constant(&self, address: u32) -> bool {
        self.section_at(address).is_some_and(Section::is_constant)
    }

    /// The NUL-terminated text at `address`.
    pub(crate) fn text_at(&self, address: u32) -> Option<Cow<'data, str>> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.bytes_at(address)).ok()?;
        Some(text.to_string_lossy())
    }

    pub(crate) fn debug_section(&self, name: &str) -> &[u8] {
        let found = self.debug_sections.iter().find(|(own, _)| own == name);
        found.map_or(&[], |(_, bytes)| bytes)
    }
}

impl Section<'_> {
    fn has_code(&self) -> bool {
        self.executable && !self.bytes.is_empty() && !self.is_plan
    }

    pub(crate) fn is_constant(&self) -> bool {
        // The constructor tables are marked writable for a dynamic linker, which firmware lacks.
        // GNU ld passes that mark on to a `.text` that a script has gathered them into.
        const READ_ONLY: [&str; 6] = [
            ".text",
            ".rodata",
            ".init_array",
            ".preinit_array",
            ".fini_array",
            ".data.rel.ro",
        ];
        !self.bytes.is_empty() && (!self.writable || READ_ONLY.contains(&self.name))
    }
}

fn open(bytes: &[u8]) -> Result<Elf<'_>, ImageError> {
    format::check_header(bytes)?;
    let elf = Elf::parse(bytes).map_err(damaged)?;
    limits::SEGMENTS.check(elf.elf_program_headers().len() as u64)?;
    limits::SECTIONS.check(elf.elf_section_table().len() as u64)?;
    Ok(elf)
}

fn damaged(error: object::Error) -> ImageError {
    ImageError::Damaged(error.to_string().to_lowercase())
}

fn memory_sections<'data>(elf: &Elf<'data>) -> Result<Vec<Section<'data>>, ImageError> {
    let mut sections = Vec::new();
    for section in elf.sections() {
        let header = section.elf_section_header();
        let flags = header.sh_flags(LittleEndian);
        let (start, size) = (header.sh_addr(LittleEndian), header.sh_size(LittleEndian));
        if !flags.contains(elf::SHF_ALLOC) || size == 0 {
            continue;
        }
        let name = section.name().map_err(damaged)?;
        let end = start.checked_add(size).ok_or_else(|| {
            ImageError::Damaged(format!("section {name} ends past the address space"))
        })?;
        let load_address = load_address(elf, header.sh_offset(LittleEndian), start);
        let executable = flags.contains(elf::SHF_EXECINSTR);
        // GNU ld marks variables as read-only where a script puts functions among them.
        let may_hold_variables = name == ".data" || load_address != start && name != ".text";
        sections.push(Section {
            name,
            range: start..end,
            load_address,
            bytes: section.data().map_err(damaged)?,
            writable: flags.contains(elf::SHF_WRITE) || executable && may_hold_variables,
            executable,
            is_plan: name == hopter_kernel_abi::section!(plan),
        });
    }
    limits::CONTENTS.check(sections.iter().map(|own| own.bytes.len() as u64).sum())?;
    sections.sort_by_key(|section| section.range.start);
    Ok(sections)
}

/// The segment that holds a section says where it is stored.
fn load_address(elf: &Elf<'_>, offset: u32, address: u32) -> u32 {
    let stored = elf.elf_program_headers().iter().find_map(|segment| {
        let inside = offset.checked_sub(segment.p_offset(LittleEndian))?;
        (segment.p_type(LittleEndian) == elf::PT_LOAD && inside < segment.p_filesz(LittleEndian))
            .then(|| segment.p_paddr(LittleEndian).wrapping_add(inside))
    });
    stored.unwrap_or(address)
}

/// The DWARF sections, decompressed.
fn debug_sections<'data>(elf: &Elf<'data>) -> Result<DebugSections<'data>, ImageError> {
    let stored = elf.sections().filter_map(|section| {
        let name = section.name().ok()?.replacen(".zdebug_", ".debug_", 1);
        let data = section.compressed_data().ok()?;
        name.starts_with(".debug_").then_some((name, data))
    });
    let stored: Vec<_> = stored.collect();
    limits::DWARF.check(stored.iter().map(|(_, data)| data.uncompressed_size).sum())?;
    let decompress = |(name, data): (String, CompressedData<'data>)| match data.decompress() {
        Ok(bytes) => Ok((name, bytes)),
        Err(_) => Err(ImageError::Damaged(format!("{name} does not decompress"))),
    };
    stored.into_iter().map(decompress).collect()
}
