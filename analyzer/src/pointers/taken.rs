//! Which addresses the image holds as values: the closed world that pointers come from.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::Flow;
use crate::functions::{FunctionId, Functions};
use crate::image::{Image, Section};
use crate::names;
use crate::program::Program;

/// A place that holds a function's address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Code(FunctionId),
    Data(u32),
}

pub(super) struct References {
    functions: FxHashMap<FunctionId, Vec<Holder>>,
    /// The addresses in the image that code computes or that data holds, sorted. Constants have
    /// no symbols in Rust, so these are the only hint of where one ends and the next begins.
    addresses: Vec<u32>,
    /// The addresses of writable memory that data holds.
    pub variables_in_data: Vec<u32>,
}

impl References {
    pub(super) fn find(program: &Program<'_>) -> Self {
        let mut found = Self {
            functions: FxHashMap::default(),
            addresses: Vec::new(),
            variables_in_data: Vec::new(),
        };
        let literals = program
            .flows()
            .flat_map(|(_, flow)| flow.literals.iter().copied())
            .collect::<FxHashSet<_>>();
        found.addresses.extend(
            literals
                .iter()
                .filter(|&&literal| program.image.section_at(literal).is_some()),
        );
        for (id, flow) in program.flows() {
            for function in taken_in(flow, &program.functions, &literals) {
                found
                    .functions
                    .entry(function)
                    .or_default()
                    .push(Holder::Code(id));
            }
        }
        for section in program
            .image
            .sections
            .iter()
            .filter(|section| !section.name.starts_with(".ARM.ex") && !section.is_plan)
        {
            found.scan_data(program, section);
        }
        found.addresses.sort_unstable();
        found.addresses.dedup();
        found
    }

    /// Looks at every word outside functions. C's packed structs put pointers at odd addresses.
    fn scan_data(&mut self, program: &Program<'_>, section: &Section<'_>) {
        let (start, end) = (
            section.range.start,
            section.range.start + section.bytes.len() as u32,
        );
        let mut skipped: Vec<_> = program
            .functions
            .iter()
            .filter(|(_, function)| section.range.contains(&function.address()))
            .map(|(_, function)| code_of(program, function))
            .collect();
        skipped.push(program.vectors.range.clone());
        skipped.retain(|range| section.range.contains(&range.start));
        skipped.sort_by_key(|range| range.start);
        let is_named = |address| {
            program
                .image
                .symbols
                .object_at(address)
                .is_some_and(|own| !names::is_rust(own.name))
        };
        let mut next = start;
        for range in skipped.into_iter().chain(std::iter::once(end..end)) {
            let bytes = section
                .bytes
                .get((next - start) as usize..(range.start - start) as usize);
            let (mut is_after_pointer, mut numbers_end) = (false, 0);
            for (address, &word) in (next..).zip(bytes.unwrap_or_default().array_windows()) {
                if address < numbers_end {
                    continue;
                }
                if address.is_multiple_of(4) {
                    is_after_pointer = self.note_word(program, address, u32::from_le_bytes(word));
                    if is_after_pointer {
                        numbers_end =
                            address.saturating_add(size_of_text_reference(program.image, address));
                    }
                } else if !is_after_pointer
                    && program
                        .functions
                        .pointed_to(u32::from_le_bytes(word))
                        .is_some()
                    && is_named(address)
                {
                    self.note_function(program, address, u32::from_le_bytes(word));
                }
            }
            next = next.max(range.end);
        }
    }

    /// Returns whether the word is an address in the image.
    fn note_word(&mut self, program: &Program<'_>, address: u32, word: u32) -> bool {
        let Some(section) = program.image.section_at(word).filter(|_| word != 0) else {
            return false;
        };
        self.note_function(program, address, word);
        self.addresses.push(word);
        self.variables_in_data
            .extend(section.writable.then_some(word));
        true
    }

    fn note_function(&mut self, program: &Program<'_>, address: u32, word: u32) {
        if let Some(function) = program.functions.pointed_to(word) {
            self.functions
                .entry(function)
                .or_default()
                .push(Holder::Data(address));
        }
    }

    pub(super) fn to(&self, function: FunctionId) -> &[Holder] {
        self.functions.get(&function).map_or(&[], |holders| holders)
    }

    pub(super) fn addresses(&self) -> &[u32] {
        &self.addresses
    }

    /// The next address after `address` at which some object may start.
    pub(super) fn next_after(&self, address: u32) -> u32 {
        let next = self.addresses.partition_point(|&own| own <= address);
        self.addresses.get(next).copied().unwrap_or(u32::MAX)
    }
}

/// The functions whose address leaves the sight of this code.
fn taken_in(flow: &Flow, functions: &Functions, literals: &FxHashSet<u32>) -> Vec<FunctionId> {
    let constants = flow.handed_on.iter().chain(&flow.published);
    let pointed_to = |&word| {
        functions
            .pointed_to(word)
            .filter(|_| literals.contains(&word))
    };
    let mut taken: Vec<_> = constants.filter_map(pointed_to).collect();
    taken.sort_unstable();
    taken.dedup();
    taken
}

/// The size of the `&str` or the panic `Location` at `address`, or 0 if it is neither. Where flash
/// is at address 0, their lengths and line numbers would pass for pointers to early functions.
fn size_of_text_reference(image: &Image<'_>, address: u32) -> u32 {
    let text = || {
        image
            .bytes_at(image.word(address)?)
            .get(..image.word(address.checked_add(4)?)? as usize)
    };
    match text().filter(|text| {
        text.iter()
            .all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
    }) {
        Some(text) if text.ends_with(b".rs") => 16,
        Some([_, ..]) => 8,
        _ => 0,
    }
}

/// A function without a size may be followed by constants, so its data does not count as its own.
fn code_of(program: &Program<'_>, function: &crate::functions::Function) -> std::ops::Range<u32> {
    if function.has_size {
        return function.range.clone();
    }
    let data = program.image.symbols.start_of_data(function.address());
    function.address()..function.range.end.min(data)
}
