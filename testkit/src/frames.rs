//! The compiler's own frame sizes: LLVM's `.stack_sizes`, and GCC's stack usage reports.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

pub(crate) fn read(elf: &Path) -> Result<BTreeMap<u64, u64>> {
    let bytes = fs::read(crate::build::linked(elf))?;
    let file = object::File::parse(&*bytes)?;
    let mut addresses = BTreeMap::<&str, Vec<u64>>::new();
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text)
    {
        addresses
            .entry(symbol.name()?)
            .or_default()
            .push(symbol.address() & !1);
    }

    let mut frames = BTreeMap::new();
    for section in file
        .sections()
        .filter(|section| section.name() == Ok(".stack_sizes"))
    {
        frames.extend(parse_stack_sizes(section.data()?).context("bad .stack_sizes")?);
    }
    // The linker leaves the records of discarded functions behind, at address 0.
    frames.remove(&0);

    for entry in fs::read_dir(elf.with_file_name(""))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "ci") {
            for (name, size) in fs::read_to_string(path)?.lines().filter_map(parse_gcc_node) {
                // Of two static functions with one name, there is no telling which is meant.
                if let Some(&[address]) = addresses.get(name).map(Vec::as_slice) {
                    frames.insert(address, size);
                }
            }
        }
    }
    Ok(frames)
}

/// Each record is a 32-bit address and a ULEB128 size.
fn parse_stack_sizes(mut data: &[u8]) -> Option<Vec<(u64, u64)>> {
    let mut records = Vec::new();
    while !data.is_empty() {
        let (address, rest) = data.split_first_chunk()?;
        let size;
        (size, data) = rest.split_at(rest.iter().position(|byte| byte & 0x80 == 0)? + 1);
        let size = size
            .iter()
            .rfold(0, |high, byte| high << 7 | u64::from(byte & 0x7f));
        records.push((u64::from(u32::from_le_bytes(*address) & !1), size));
    }
    Some(records)
}

/// Reads `node: { title: "[FILE:]SYMBOL" label: "…\n24 bytes (static)…" }`.
fn parse_gcc_node(line: &str) -> Option<(&str, u64)> {
    let (title, label) = line.strip_prefix("node: { title: \"")?.split_once('"')?;
    let (_, size) = label.split_once(" bytes (static)")?.0.rsplit_once("\\n")?;
    Some((title.rsplit(':').next()?, size.parse().ok()?))
}
