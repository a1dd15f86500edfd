//! Damages one table entry at a time. The tables are found here without the analyzer's help.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hopter_stack_analyzer::{Image, Options, analyze};
use hopter_stack_linter::{Config, Level, check};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::tool::{CXX_BUILDS, SOUND, cxx_runtime, exceptions};

/// By the design of the programs, their one panic or exception passes every function whose symbol
/// has one of these in it.
const UNWOUND: [&str; 8] = [
    "7unwound",
    "call_back",
    "with_table",
    "__cxa_throw",
    "panic_bounds_check",
    "9panic_fmt",
    "rust_begin_unwind",
    "7catcher",
];

#[derive(Clone)]
struct Bytes {
    file: Vec<u8>,
    /// The position in the file of each section, by address.
    sections: BTreeMap<u32, usize>,
}

/// An entry of the index, with the addresses of its parts.
struct Entry {
    place: u32,
    size: u32,
    /// The first byte of each opcode.
    opcodes: Vec<u32>,
    /// The length and the landing pad of each call-site row that has one.
    rows: Vec<(u32, u32)>,
}

impl Bytes {
    fn at(&mut self, address: u32) -> &mut [u8] {
        let (start, offset) = self.sections.range(..=address).next_back().unwrap();
        &mut self.file[offset + (address - start) as usize..]
    }

    fn word(&mut self, address: u32) -> u32 {
        u32::from_le_bytes(*self.at(address).first_chunk().unwrap())
    }

    fn set_word(&mut self, address: u32, word: u32) {
        self.at(address)[..4].copy_from_slice(&word.to_le_bytes());
    }

    fn target(&mut self, address: u32) -> u32 {
        address.wrapping_add_signed((self.word(address) << 1).cast_signed() >> 1)
    }

    fn number_length(&mut self, address: u32) -> u32 {
        1 + self
            .at(address)
            .iter()
            .take_while(|&&byte| byte >= 0x80)
            .count() as u32
    }

    fn number(&mut self, address: u32) -> u32 {
        let length = self.number_length(address) as usize;
        let digits = self.at(address)[..length].iter().rev();
        digits.fold(0, |number, digit| number << 7 | u32::from(digit & 0x7F))
    }

    /// Keeps the number's length. Returns `None` if the new one does not fit.
    fn set_number(&mut self, address: u32, number: u32) -> Option<()> {
        let length = self.number_length(address);
        for (index, byte) in (0..length).zip(self.at(address)) {
            *byte = *byte & 0x80 | (number >> (7 * index)) as u8 & 0x7F;
        }
        (number >> (7 * length) == 0).then_some(())
    }

    fn entry(&mut self, place: u32, size: u32) -> Entry {
        let is_inline = self.word(place + 4) >> 31 == 1;
        let table = if is_inline {
            place + 4
        } else {
            self.target(place + 4)
        };
        let (skipped, words, has_lsda) = match self.word(table).to_be_bytes() {
            [0x80, ..] => (1, 1, false),
            [0x81, more, ..] => (2, 1 + u32::from(more), false),
            _ => (5, 2 + (self.word(table + 4) >> 24), true),
        };
        let (mut opcodes, mut next, end) = (Vec::new(), table + skipped, table + 4 * words);
        while next < end && self.at(next ^ 3)[0] != 0xB0 {
            opcodes.push(next ^ 3);
            let first = self.at(next ^ 3)[0];
            next += match first {
                0xB2 if self.at((next + 1) ^ 3)[0] >= 0x80 => 3,
                0x80..=0x8F | 0xB1..=0xB3 | 0xC8 | 0xC9 => 2,
                _ => 1,
            };
        }
        let rows = if has_lsda { self.rows(end) } else { Vec::new() };
        Entry {
            place,
            size,
            opcodes,
            rows,
        }
    }

    fn rows(&mut self, lsda: u32) -> Vec<(u32, u32)> {
        let types = if self.at(lsda)[1] == 0xFF {
            0
        } else {
            self.number_length(lsda + 2)
        };
        let length = lsda + 3 + types;
        let mut next = length + self.number_length(length);
        let (end, mut rows) = (next + self.number(length), Vec::new());
        while next < end {
            let [_, length, pad, _] = [(); 4].map(|()| {
                let field = next;
                next += self.number_length(field);
                field
            });
            rows.extend((self.number(pad) != 0).then_some((length, pad)));
        }
        rows
    }
}

type Mutation = fn(&mut Bytes, &Entry, usize) -> Option<()>;

/// Each makes its variant with this number, if there is one.
const MUTATIONS: [(&str, Mutation); 6] = [
    ("CANTUNWIND", |bytes, entry, variant| {
        (variant == 0).then(|| bytes.set_word(entry.place + 4, 1))
    }),
    ("wrong SP", |bytes, entry, variant| {
        // What comes before `vsp = r7` has no effect.
        let restore = entry
            .opcodes
            .iter()
            .rposition(|&at| bytes.at(at)[0] >> 4 == 9);
        let &at = entry
            .opcodes
            .get(restore.map_or(0, |index| index + 1) + variant)?;
        match bytes.at(at)[0] {
            0x00..=0x7F => bytes.at(at)[0] ^= 2,
            0xB2 => bytes.at(((at ^ 3) + 1) ^ 3)[0] ^= 2,
            _ => bytes.at(at)[0] = 0x3F,
        }
        Some(())
    }),
    ("wrong registers", |bytes, entry, variant| {
        let pops = entry
            .opcodes
            .iter()
            .filter(|&&at| matches!(bytes.at(at)[0], 0x80..=0x8F | 0xA0..=0xAF | 0xC9));
        let &at = Vec::from_iter(pops).into_iter().nth(variant)?;
        let operand = ((at ^ 3) + 1) ^ 3;
        // As many registers as before where that is possible, so that SP still comes out right.
        let (first, mask) = (bytes.at(at)[0], bytes.at(operand)[0]);
        match first {
            0xC9 => bytes.at(operand)[0] += 0x10,
            0xA0.. => bytes.at(at)[0] ^= 1,
            _ if matches!(mask, 0 | 0xFF) => bytes.at(operand)[0] ^= 1,
            _ => bytes.at(operand)[0] = mask.rotate_right(1),
        }
        Some(())
    }),
    ("row cut", |bytes, entry, variant| {
        bytes.set_number(entry.rows.get(variant)?.0, 0)
    }),
    ("pad outside", |bytes, entry, variant| {
        bytes.set_number(entry.rows.get(variant)?.1, entry.size + 4)
    }),
    ("order broken", |bytes, entry, variant| {
        let (own, next) = (bytes.word(entry.place), bytes.word(entry.place + 8));
        bytes.set_word(entry.place, next.wrapping_add(8) & !(1 << 31));
        bytes.set_word(entry.place + 8, own.wrapping_sub(8) & !(1 << 31));
        (variant == 0).then_some(())
    }),
];

fn unwind_findings(file: &[u8]) -> Vec<String> {
    let (image, mut options) = (Image::parse(file).unwrap(), Options::default());
    options.safety = true;
    options.annotations = Config::load(&cxx_runtime()).unwrap().annotations().to_vec();
    let verdict = check(
        &image,
        &analyze(&image, &options).unwrap(),
        &Config::default(),
    );
    let denied = verdict
        .findings
        .into_iter()
        .filter(|own| own.level == Level::Deny);
    denied
        .filter(|own| own.rule.name.starts_with("unwind-"))
        .map(|own| own.message)
        .collect()
}

/// The image, and its entries that can unwind, each with the symbol of its function.
fn read(elf: &Path) -> (Bytes, Vec<(String, Entry)>) {
    let file = fs::read(elf).unwrap();
    let object = object::File::parse(&file[..]).unwrap();
    let tables = object
        .sections()
        .filter(|own| own.name().unwrap().starts_with(".ARM.ex"));
    let sections = tables.map(|own| (own.address() as u32, own.file_range().unwrap().0 as usize));
    let mut bytes = Bytes {
        sections: sections.collect(),
        file: file.clone(),
    };
    let index = object.section_by_name(".ARM.exidx").unwrap();
    let mut entries = Vec::new();
    for place in (index.address() as u32..(index.address() + index.size()) as u32).step_by(8) {
        let pointer = u64::from(bytes.target(place) | 1);
        let symbol = object
            .symbols()
            .find(|own| own.address() | 1 == pointer && own.size() > 0);
        if let Some(symbol) = symbol.filter(|_| bytes.word(place + 4) != 1) {
            let entry = bytes.entry(place, symbol.size() as u32);
            entries.push((symbol.name().unwrap().to_owned(), entry));
        }
    }
    (bytes, entries)
}

fn assert_no_mutant_survives(elf: &Path) {
    let (original, mut entries) = read(elf);
    assert_eq!(unwind_findings(&original.file), [""; 0]);
    entries.retain(|(symbol, _)| UNWOUND.iter().any(|part| symbol.contains(part)));
    let mut survivors = Vec::new();
    for (name, mutate) in MUTATIONS {
        let mut count = 0;
        for (symbol, entry) in &entries {
            for variant in 0..entry.opcodes.len().max(entry.rows.len()) {
                let mut mutant = original.clone();
                if mutate(&mut mutant, entry, variant).is_some() {
                    count += 1;
                    let survives = unwind_findings(&mutant.file).is_empty();
                    survivors.extend(survives.then(|| format!("{name} {variant} in {symbol}")));
                }
            }
        }
        println!("{}: {count} mutants with {name}", elf.display());
        assert!(count >= 3);
    }
    assert_eq!(survivors, [""; 0], "{}", elf.display());
}

#[test]
fn every_damaged_entry_of_gcc_is_found() {
    for (core, level) in CXX_BUILDS {
        assert_no_mutant_survives(exceptions(core, &[level]).elf());
    }
}

#[test]
fn every_damaged_entry_of_rustc_is_found() {
    assert_no_mutant_survives(&SOUND);
}

#[test]
fn an_opcode_that_the_kernel_does_not_know_is_found() {
    let (mut bytes, entries) = read(&SOUND);
    let (_, entry) = entries
        .iter()
        .find(|(symbol, _)| symbol.contains("6floats"))
        .unwrap();
    let opcodes = entry.opcodes.iter().copied();
    let vpop = opcodes
        .into_iter()
        .find(|&at| bytes.at(at)[0] == 0xC9)
        .unwrap();
    bytes.at(vpop)[0] = 0xB3;
    let findings = unwind_findings(&bytes.file);
    assert!(
        findings
            .iter()
            .any(|own| own.contains("does not support the opcode [b3")),
        "{findings:?}"
    );
}

#[test]
fn an_index_that_the_linker_script_discarded_is_one_finding() {
    let mut file = fs::read(&*SOUND).unwrap();
    for name in [&b"__exidx_start"[..], b".ARM.exidx"] {
        while let Some(at) = file.windows(name.len()).position(|own| own == name) {
            file[at + 4] = b'?';
        }
    }
    assert_eq!(
        unwind_findings(&file),
        ["the image was built to unwind, but has no unwind index"]
    );
}

#[test]
fn entries_that_the_unwinder_does_not_search_are_found() {
    const SYMBOL_SIZE: usize = 16;
    let mut file = fs::read(exceptions("v7emf", &["-O2"]).elf()).unwrap();
    let object = object::File::parse(&file[..]).unwrap();
    let symbols = object.section_by_name(".symtab").unwrap().file_range();
    let end = object.symbol_by_name("__exidx_end").unwrap();
    let value = symbols.unwrap().0 as usize + end.index().0 * SYMBOL_SIZE + 4;
    let three_entries_early = end.address() as u32 - 24;
    file[value..][..4].copy_from_slice(&three_entries_early.to_le_bytes());
    let findings = unwind_findings(&file);
    assert!(
        findings
            .iter()
            .any(|own| own.contains("entries lie outside")),
        "{findings:?}"
    );
}

#[test]
fn no_garbage_in_the_tables_makes_the_check_panic() {
    let (original, entries) = read(exceptions("v7emf", &["-O2"]).elf());
    let (mut random, mut rejected) = (0x2545_F491_u32, 0);
    for (_, entry) in entries.iter().cycle().take(60) {
        let mut mutant = original.clone();
        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let near = entry
            .rows
            .first()
            .map_or(entry.place, |&(length, _)| length - 6);
        mutant.set_word(near + (random >> 30), random.rotate_left(13));
        rejected += usize::from(!unwind_findings(&mutant.file).is_empty());
    }
    assert!(rejected > 30, "{rejected}");
}
