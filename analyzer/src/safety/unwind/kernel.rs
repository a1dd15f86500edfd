//! The part of EHABI that our kernel's unwinder, `kernel/src/unwind/ehabi.rs`, leaves out.

use std::collections::BTreeMap;

use super::{fate, layout};
use crate::ehabi::{Entry, Index, Opcode, Personality, Table};
use crate::program::Program;
use crate::safety::results::{FlawKind, TableFlaw};
use crate::safety::scene::Scene;
use crate::thumb::SP;

/// Of the entries that a root reaches.
pub(super) fn flaws(scene: &Scene<'_>, index: &Index) -> Vec<TableFlaw> {
    let program = scene.program;
    let unwinders = program
        .functions
        .select(|own| own.is_one_of(&["_Unwind_Resume"]));
    let Some(&unwinder) = unwinders.first() else {
        return Vec::new();
    };
    let has_fpu = program.flow(unwinder).uses_fpu;
    let callers = scene
        .reached()
        .filter(|&id| program.flow(id).sites.iter().any(|own| !own.is_tail));
    let entries = callers.filter_map(|id| index.find(scene.function(id).address()));
    let entries: BTreeMap<_, _> = entries.map(|entry| (entry.place, entry)).collect();
    let flaw = |entry: &Entry| {
        let what = unsupported(program, entry, entry.table()?, has_fpu)?;
        let detail = format!("the kernel's unwinder does not support {what}");
        Some(layout::flaw(scene, entry, FlawKind::Unsupported, detail))
    };
    entries.into_values().filter_map(flaw).collect()
}

fn unsupported(
    program: &Program<'_>,
    entry: &Entry,
    table: &Table,
    has_fpu: bool,
) -> Option<String> {
    let is_in_index = table.header.start == entry.place + 4;
    match table.personality {
        Personality::Compact(number) if is_in_index || number == 0 => {}
        Personality::Compact(_) if program.image.word(table.header.end) == Some(0) => {}
        Personality::Compact(_) => return Some("the descriptors of the compact model".to_owned()),
        own if fate::is_routine(program, own, "rust_eh_personality") => {}
        Personality::Generic(address) => {
            let routine = program
                .functions
                .at(address)
                .map(|id| program.functions[id].name());
            return Some(format!("the personality `{}`", routine.unwrap_or("?")));
        }
    }
    if table.lsda.as_ref().is_some_and(|lsda| lsda.has_wide_rows) {
        return Some("call-site rows of fixed width".to_owned());
    }
    let mut opcodes = table.decoded();
    let (_, bytes) = opcodes.find(|&(opcode, bytes)| !is_supported(opcode, bytes[0], has_fpu))?;
    Some(format!("the opcode {bytes:02x?}"))
}

fn is_supported(opcode: Opcode, first_byte: u8, has_fpu: bool) -> bool {
    match opcode {
        Opcode::Adjust(_) | Opcode::Refuse => true,
        Opcode::Restore(register) => (4..12).contains(&register),
        Opcode::Pop(mask) => mask & 1 << SP == 0,
        Opcode::PopDoubles { .. } => has_fpu && matches!(first_byte, 0xC9 | 0xD0..=0xD7),
        Opcode::PopAuthentication | Opcode::Modifier | Opcode::Invalid => false,
    }
}
