//! Past each limit of `docs/limits.md` a file is refused, in little memory and time.

use std::fs::{self, File};

use object::{Object, ObjectSection};

use crate::project::{Project, assert_mentions};

const MIB: usize = 1 << 20;
const SOURCE: &str = r#"
    KEEP void start(void) {}
    __asm__(".text\n .space 1 << 20");
    VECTORS(start)"#;

/// An ELF file to which tables can be appended, in place of its own.
#[derive(Clone)]
struct Elf(Vec<u8>);

impl Elf {
    const SECTION_HEADER: usize = 40;

    fn put(&mut self, at: usize, bytes: &[u8]) {
        self.0[at..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Appends `bytes`, and writes their offset to `pointer`.
    fn append(&mut self, pointer: usize, bytes: &[u8]) {
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self.put(pointer, &(self.0.len() as u32).to_le_bytes());
        self.0.extend(bytes);
    }

    fn section_headers(&self) -> usize {
        u32::from_le_bytes(*self.0[32..].first_chunk().unwrap()) as usize
    }

    fn header_of(&self, section: &str) -> usize {
        let file = object::File::parse(&self.0[..]).unwrap();
        let index = file.section_by_name(section).unwrap().index();
        self.section_headers() + index.0 * Self::SECTION_HEADER
    }

    fn with_section(mut self, name: &str, bytes: &[u8]) -> Self {
        let header = self.header_of(name);
        self.append(header + 16, bytes);
        self.put(header + 20, &(bytes.len() as u32).to_le_bytes());
        self
    }

    /// A section that says that it unpacks to `size` bytes.
    fn with_compressed(mut self, name: &str, size: u32) -> Self {
        const SHF_COMPRESSED: u32 = 0x800;
        const ZLIB: u32 = 1;
        self.put(self.header_of(name) + 8, &SHF_COMPRESSED.to_le_bytes());
        self.with_section(name, &[ZLIB, size, 1].map(u32::to_le_bytes).concat())
    }

    /// Functions of one name, two bytes apart in the second section.
    fn with_functions(self, count: u32, size: usize, name_length: usize) -> Self {
        const LOCAL_FUNCTION: u32 = 2 | 2 << 16;
        let symbol = |n: u32| [1, 0x0800_0009 + 2 * n, size as u32, LOCAL_FUNCTION];
        let symbols = (0..=count).flat_map(symbol).flat_map(u32::to_le_bytes);
        let names = format!("\0{}\0", "f".repeat(name_length));
        self.with_section(".strtab", names.as_bytes())
            .with_section(".symtab", &Vec::from_iter(symbols))
    }

    fn with_copies_of(mut self, section: &str, count: usize) -> Self {
        let copy = &self.0[self.header_of(section)..][..Self::SECTION_HEADER];
        let headers = [&self.0[self.section_headers()..], &copy.repeat(count)].concat();
        self.append(32, &headers);
        self.put(
            48,
            &((headers.len() / Self::SECTION_HEADER) as u16).to_le_bytes(),
        );
        self
    }

    fn with_segments(mut self, count: u16) -> Self {
        self.append(28, &vec![0; 32 * usize::from(count)]);
        self.put(44, &count.to_le_bytes());
        self
    }
}

#[track_caller]
fn assert_refused(project: &Project, command: &str, words: &[&str]) {
    let run = project.run_capped(command);
    assert_eq!(run.status, 2, "{words:?}: {}", run.stderr);
    assert_mentions(&run.stderr, words);
}

#[test]
fn an_image_past_a_limit_is_refused() {
    let project = Project::from_c(SOURCE);
    let sound = Elf(fs::read(project.path("app.elf")).unwrap());
    type Change = fn(Elf) -> Elf;
    let changes: [(Change, &str); 9] = [
        (|elf| elf.with_segments(1025), "1024 segments"),
        (
            |elf| elf.with_copies_of(".comment", 1 << 14),
            "16384 sections",
        ),
        (
            |elf| elf.with_copies_of(".text", 256),
            "bytes of code and data",
        ),
        (|elf| elf.with_functions(4_000_000, 2, 1), "4000000 symbols"),
        (
            |elf| elf.with_functions(1_000_001, 2, 1),
            "1000000 functions",
        ),
        (|elf| elf.with_functions(100, MIB, 1), "bytes in functions"),
        (|elf| elf.with_functions(1, 2, MIB + 1), "one symbol's name"),
        (
            |elf| elf.with_functions(300, 2, MIB),
            "bytes of symbol names",
        ),
        (
            |elf| elf.with_compressed(".debug_info", 3 << 30),
            "uncompressed DWARF",
        ),
    ];
    for (change, limit) in changes {
        project.write("large.elf", change(sound.clone()).0);
        assert_refused(
            &project,
            "analyze large.elf",
            &["large.elf", "more than the limit", limit],
        );
    }
}

#[test]
fn a_file_that_is_too_long_or_endless_is_refused() {
    let project = Project::from_c(SOURCE);
    let sparse = File::create(project.path("huge")).unwrap();
    sparse.set_len(3 << 30).unwrap();
    for (command, cause) in [
        ("analyze huge", "2 GiB"),
        ("analyze app.elf --debug-file huge", "2 GiB"),
        ("analyze /dev/zero", "not an ELF file"),
        ("analyze app.elf --config huge", "4 MiB"),
        ("analyze app.elf --config /dev/zero", "4 MiB"),
        ("check app.elf --baseline /dev/zero", "4 MiB"),
        ("flash app.elf --memory /dev/zero", "4 MiB"),
        (&format!("analyze {}", "folder/".repeat(5000)), "too long"),
    ] {
        assert_refused(&project, command, &[cause]);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let project = Project::from_c(SOURCE);
    let [lists, keys, brackets] = ["[", "a.", "("].map(|open| open.repeat(500_000));
    for (text, command) in [
        (format!("root = {lists}"), "analyze app.elf --config deep"),
        (format!("{keys}a = 1"), "analyze app.elf --config deep"),
        (
            format!("{{\"schema\": 1, \"findings\": {lists}"),
            "check app.elf --baseline deep",
        ),
        (
            format!("{{\"schema\": 1, \"more\": {lists}"),
            "diff deep app.elf",
        ),
        (
            format!("MEMORY {{ FLASH : ORIGIN = {brackets}"),
            "flash app.elf --memory deep",
        ),
    ] {
        project.write("deep", text);
        assert_refused(&project, command, &["deep"]);
    }
}

#[test]
fn the_largest_configuration_is_read() {
    let project = Project::from_c(SOURCE);
    let entry = "[[function]]\nname = 'start'\nstack = 8\n";
    project.configure(&entry.repeat(4 * MIB / entry.len()));
    assert_mentions(
        &project.run_capped("why start app.elf").stdout,
        &["needs 8 B"],
    );
}

#[test]
fn a_name_that_would_demangle_to_gigabytes_stays_mangled() {
    // Each parameter is a pair of the one before it.
    let doubled = |n: u32| {
        let digit = char::from_digit(n, 36).unwrap().to_ascii_uppercase();
        format!("S_IS{digit}_S{digit}_E")
    };
    let name = "_Z1f1PIiiE".to_owned() + &String::from_iter((0..35).map(doubled));
    let project = Project::from_c(&format!("KEEP void {name}(void) {{}} VECTORS({name})"));
    assert_mentions(
        &project.run_capped("analyze app.elf --format json").stdout,
        &[&name],
    );
}

#[test]
fn an_lsda_that_every_entry_shares_is_not_read_for_each() {
    let project = Project::from_assembly(
        ".type start, %function\nstart: bx lr
        .section .rodata
        __exidx_start:
        .rept 20000\n.word 0, table - .\n.endr
        __exidx_end:
        table: .word 0, 0xB0B0B0
        .byte 0xFF, 0xFF, 1\n.uleb128 80000\n.space 80000",
    );
    assert_mentions(
        &project.run_capped("why start app.elf").stdout,
        &["start needs"],
    );
}

#[test]
fn a_table_ends_with_its_section_whatever_its_symbol_says() {
    let project = Project::from_assembly(
        ".type start, %function\nstart: ldr r1, =table; ldr pc, [r1, r0, lsl #2]
        .size start, . - start
        .type leaf, %function\nleaf: push {r4, lr}; pop {r4, pc}
        .section .rodata
        .type table, %object\ntable: .word leaf, leaf\n.size table, 0xF0000000",
    );
    let why = project.run_capped("why start app.elf").stdout;
    assert_mentions(&why, &["needs 8 B"]);
}
