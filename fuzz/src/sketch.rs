//! Wraps code and tables in a sound ELF file, so that the fuzzer spends no time on its headers.

use hopter_stack_linter::Config;
use object::build::elf::{Builder, SectionData, SectionId};
use object::{Endianness, elf};

const CODE: u32 = 0x1000;
const TABLES: u32 = 0x10_0000;
const INDEX: u32 = 0x20_0000;
const NAMES: [&str; 4] = [
    "main",
    "__cxa_throw",
    "_Unwind_RaiseException",
    "__gxx_personality_v0",
];

#[derive(Default)]
pub struct Sketch {
    pub code: Vec<u8>,
    /// The name and the offset of each function. One ends where the next starts.
    pub functions: Vec<(&'static str, usize)>,
    /// The offsets at which runs of data and of code take turns, data first.
    pub turns: Vec<usize>,
    /// `.ARM.exidx`
    pub index: Vec<u8>,
    /// `.ARM.extab`
    pub tables: Vec<u8>,
}

impl Sketch {
    /// Cuts `code` into functions of equal size.
    pub fn of_functions(code: &[u8]) -> Self {
        let size = code.len() / NAMES.len() / 2 * 2;
        Self {
            code: code.to_vec(),
            functions: (0..).zip(NAMES).map(|(n, name)| (name, n * size)).collect(),
            ..Self::default()
        }
    }

    /// Functions that call the next, have a landing pad, and share one generic unwind table.
    pub fn chain_of_calls() -> Self {
        // push {r4, lr}; bl next; pop {r4, pc}; bl next; udf; nop
        const CALLER: [u16; 8] = [
            0xB510, 0xF000, 0xF805, 0xBD10, 0xF000, 0xF802, 0xDE00, 0xBF00,
        ];
        const RETURNS: [u16; 8] = [0x4770; 8];
        const POP_R4_AND_LR: u32 = 0x00A8_B0B0;
        let code = [CALLER, CALLER, RETURNS, RETURNS].concat();
        let prel31 = |place: u32, target: u32| target.wrapping_sub(place) & !(1 << 31);
        let entry = |n: u32| {
            [
                prel31(INDEX + 8 * n, CODE + 16 * n),
                prel31(INDEX + 8 * n + 4, TABLES),
            ]
        };
        let header = [prel31(TABLES, CODE + 48), POP_R4_AND_LR];
        Self {
            index: (0..4).flat_map(entry).flat_map(u32::to_le_bytes).collect(),
            tables: header.into_iter().flat_map(u32::to_le_bytes).collect(),
            ..Self::of_functions(&Vec::from_iter(code.into_iter().flat_map(u16::to_le_bytes)))
        }
    }

    pub fn run(&self) {
        let verdict = crate::run_everything(&self.elf(), &Config::default());
        assert!(
            verdict.is_some() || self.code.is_empty(),
            "the sketch was refused"
        );
    }

    pub fn elf(&self) -> Vec<u8> {
        let mut file = Builder::new(Endianness::Little, false);
        (file.header.e_type, file.header.e_machine) = (elf::ET_EXEC, elf::EM_ARM);
        let vectors = [0x2000_1000, CODE | 1].map(u32::to_le_bytes).concat();
        add_section(&mut file, ".vector_table", 0, &vectors);
        add_section(&mut file, ".ARM.extab", TABLES, &self.tables);
        add_section(&mut file, ".ARM.exidx", INDEX, &self.index);
        let text = add_section(&mut file, ".text", CODE, &self.code);
        file.sections.get_mut(text).sh_flags |= elf::SHF_EXECINSTR;
        for (name, kind, data) in [
            (".shstrtab", elf::SHT_STRTAB, SectionData::SectionString),
            (".symtab", elf::SHT_SYMTAB, SectionData::Symbol),
            (".strtab", elf::SHT_STRTAB, SectionData::String),
        ] {
            let section = file.sections.add();
            (section.name, section.sh_type, section.data) = (name.into(), kind, data);
            section.sh_addralign = 4;
        }

        let mut add_symbol = |name: &'static str, kind, offset: usize, size: usize| {
            let symbol = file.symbols.add();
            (symbol.name, symbol.section) = (name.into(), Some(text));
            (symbol.st_value, symbol.st_size) = (u64::from(CODE) + offset as u64, size as u64);
            symbol.set_st_info(elf::STB_LOCAL, kind);
        };
        for (name, &offset) in ["$t", "$d"]
            .into_iter()
            .cycle()
            .zip([0].iter().chain(&self.turns))
        {
            add_symbol(name, elf::STT_NOTYPE, offset, 0);
        }
        let ends = self.functions.iter().skip(1).map(|next| next.1);
        for (&(name, start), end) in self.functions.iter().zip(ends.chain([self.code.len()])) {
            add_symbol(name, elf::STT_FUNC, start | 1, end - start);
        }
        let mut bytes = Vec::new();
        file.write(&mut bytes).unwrap();
        bytes
    }
}

fn add_section(
    file: &mut Builder<'_>,
    name: &'static str,
    address: u32,
    bytes: &[u8],
) -> SectionId {
    let section = file.sections.add();
    section.sh_addralign = 4;
    (section.name, section.sh_type) = (name.into(), elf::SHT_PROGBITS);
    (section.sh_flags, section.sh_addr) = (elf::SHF_ALLOC, address.into());
    section.data = SectionData::Data(bytes.to_vec().into());
    section.id()
}
