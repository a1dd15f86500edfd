//! The index in words, so that tests can hold it against other tools.

use super::{Contents, Entry, Index, Opcode, Personality};
use crate::{Image, thumb};

/// For each entry, the address of its function and what it says. This is no part of the API.
#[doc(hidden)]
pub fn dump_unwind_index(image: &Image<'_>) -> Vec<(u32, Vec<String>)> {
    let entries = Index::read(image).entries;
    entries
        .iter()
        .map(|entry| (entry.function, describe(entry)))
        .collect()
}

fn describe(entry: &Entry) -> Vec<String> {
    let table = match &entry.contents {
        Contents::CannotUnwind => return vec!["CantUnwind".to_owned()],
        Contents::Unreadable(cause) => return vec![(*cause).to_owned()],
        Contents::Table(table) => table,
    };
    let personality = match table.personality {
        Personality::Compact(number) => format!("compact {number}"),
        Personality::Generic(address) => format!("generic {address:#x}"),
    };
    let opcodes = table.decoded().map(|(opcode, _)| in_words(opcode));
    [personality].into_iter().chain(opcodes).collect()
}

fn in_words(opcode: Opcode) -> String {
    let pop = |bank: char, numbers: Vec<u8>| {
        let names: Vec<_> = numbers
            .iter()
            .map(|number| format!("{bank}{number}"))
            .collect();
        format!("pop {{{}}}", names.join(", "))
    };
    match opcode {
        Opcode::Adjust(bytes @ 0..) => format!("vsp = vsp + {bytes}"),
        Opcode::Adjust(bytes) => format!("vsp = vsp - {}", -bytes),
        Opcode::Restore(register) => format!("vsp = r{register}"),
        Opcode::Pop(mask) => pop('r', thumb::registers(mask).collect()),
        Opcode::PopDoubles { first, count, .. } => pop('d', (first..first + count).collect()),
        Opcode::PopAuthentication => "pop ra_auth_code".to_owned(),
        Opcode::Refuse => "refuse to unwind".to_owned(),
        Opcode::Modifier | Opcode::Invalid => format!("{opcode:?}"),
    }
}
