//! The vector table: the initial SP, the reset handler and the exception handlers.

use std::ops::Range;

use crate::functions::{FunctionId, Functions};
use crate::image::{Image, Section, SymbolKind, code_address};

pub(crate) const RESET: u16 = 1;
pub(crate) const NMI: u16 = 2;
pub(crate) const HARD_FAULT: u16 = 3;
pub(crate) const FIRST_INTERRUPT: u16 = 16;
/// The register that holds the address of the table in use.
pub(crate) const VTOR: u32 = 0xE000_ED08;
const MOST_VECTORS: u32 = 512;

#[derive(Debug, Default)]
pub(crate) struct VectorTable {
    /// Empty if the image has no table.
    pub range: Range<u32>,
    pub initial_sp: Option<u32>,
    /// Exception numbers with their handlers, in rising order.
    pub handlers: Vec<(u16, FunctionId)>,
}

impl VectorTable {
    /// Without a table, the ELF entry point stands in for reset.
    pub(crate) fn read(image: &Image<'_>, functions: &mut Functions) -> Self {
        let Some(start) = find(image) else {
            let reset = is_code(image, image.entry | 1)
                .then(|| (RESET, functions.discover(image, image.entry)));
            return Self {
                handlers: reset.into_iter().collect(),
                ..Self::default()
            };
        };
        let (mut handlers, mut end) = (Vec::new(), start + 4);
        for number in 1..((limit(image, start) - start) / 4).min(MOST_VECTORS) as u16 {
            let Some(word) = image.word(end) else { break };
            // Vendors keep checksums and boot flags in the reserved slots.
            let is_reserved = matches!(number, 8..=10 | 13);
            if is_code(image, word) && !is_reserved {
                handlers.push((number, functions.discover(image, code_address(word))));
            } else if word != 0 && number >= FIRST_INTERRUPT && !is_own_section(image, start) {
                break;
            }
            end += 4;
        }
        Self {
            range: start..end,
            initial_sp: image.word(start),
            handlers,
        }
    }
}

/// The architecture's name for an exception.
pub(crate) fn exception_name(number: u16) -> String {
    match number {
        RESET => "Reset",
        NMI => "NMI",
        HARD_FAULT => "HardFault",
        4 => "MemManage",
        5 => "BusFault",
        6 => "UsageFault",
        7 => "SecureFault",
        11 => "SVCall",
        12 => "DebugMonitor",
        14 => "PendSV",
        15 => "SysTick",
        _ => return format!("IRQ {}", number.saturating_sub(FIRST_INTERRUPT)),
    }
    .to_owned()
}

fn is_code(image: &Image<'_>, pointer: u32) -> bool {
    let address = code_address(pointer);
    let is_function = image
        .symbols
        .at(address)
        .any(|symbol| symbol.kind == SymbolKind::Function);
    let is_text = image
        .section_at(address)
        .is_some_and(|section| section.executable);
    pointer & 1 == 1 && (is_function || is_text && image.symbols.end_of_data(address).is_none())
}

fn is_vector_section(section: &Section<'_>) -> bool {
    let name = section.name.to_ascii_lowercase();
    ["vector", "intvec", "interrupts"]
        .iter()
        .any(|word| name.contains(word))
}

fn is_own_section(image: &Image<'_>, start: u32) -> bool {
    image.section_at(start).is_some_and(is_vector_section)
}

/// The table is known by its shape: a stack pointer, then a pointer to code. The candidates are
/// the sections and symbols that are named like one, then the start of any section.
fn find(image: &Image<'_>) -> Option<u32> {
    const SYMBOLS: [&str; 7] = [
        "__vector_table",
        "_vector_table",
        "g_pfnVectors",
        "__isr_vector",
        "__Vectors",
        "vector_table",
        "__vectors",
    ];
    let has_shape = |&start: &u32| {
        let stack = image.word(start).is_some_and(|top| {
            top.is_multiple_of(4) && top != 0 && !image.is_constant(top.wrapping_sub(4))
        });
        stack
            && image
                .word(start.wrapping_add(4))
                .is_some_and(|reset| is_code(image, reset))
    };
    let named = image
        .sections
        .iter()
        .filter(|section| is_vector_section(section));
    let symbols = SYMBOLS
        .iter()
        .filter_map(|name| image.symbols.first_of(&[name]));
    let start = |section: &Section<'_>| section.range.start;
    let is_data = |&start: &u32| {
        image
            .symbols
            .at(start)
            .all(|symbol| symbol.kind != SymbolKind::Function)
    };
    let others = image
        .sections
        .iter()
        .filter(|section| section.is_constant())
        .map(start)
        .filter(is_data);
    named
        .map(start)
        .chain(symbols)
        .chain(others)
        .find(has_shape)
}

/// The table ends with its section, or before the first function. A symbol's size is no guide,
/// because start-up code often builds the table from several arrays.
fn limit(image: &Image<'_>, start: u32) -> u32 {
    let end = start + image.bytes_at(start).len() as u32;
    let mut later = image.symbols.from(start + 8).iter();
    later
        .find(|symbol| symbol.kind == SymbolKind::Function)
        .map_or(end, |first| first.address.min(end))
}
