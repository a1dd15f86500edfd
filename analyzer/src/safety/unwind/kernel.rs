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

#[cfg(test)]
#[path = "../../../../kernel/src/unwind/ehabi.rs"]
mod unwinder;

#[cfg(test)]
mod tests {
    use super::unwinder::{Memory, Registers, advance_to_landing_pad};
    use super::*;

    /// A frame whose opcodes are under test, below one with a landing pad.
    struct TwoFrames([u8; 2]);

    impl Memory for TwoFrames {
        fn word(&self, address: u32) -> u32 {
            const POP_LR: u32 = 0x8400_B0B0;
            let [first, second] = self.0;
            match address {
                // The index: functions at 0x100 and 0x200, with tables at 0x10 and 0x20.
                0x00 => 0x100,
                0x04 => 0x0C,
                0x08 => 0x1F8,
                0x0C => 0x14,
                0x10 => u32::from_be_bytes([0x81, 1, first, second]),
                0x14 => POP_LR,
                // A personality, no opcodes, and a row that has a pad for the whole function.
                0x20 | 0x24 => 0,
                0x28 => u32::from_le_bytes([0xFF, 0xFF, 1, 4]),
                0x2C => u32::from_le_bytes([0, 0x7F, 2, 0]),
                // Every word of the stack is the return address.
                _ => 0x211,
            }
        }
    }

    fn kernel_unwinds<const FLOATS: usize>(opcode: [u8; 2]) -> bool {
        let mut registers = Registers {
            floats: [0; FLOATS],
            r4_to_r11: [0x8000; 8],
            sp: 0x8000,
            pc: 0x111,
        };
        advance_to_landing_pad(&TwoFrames(opcode), 0..0x10, &mut registers).is_ok()
    }

    #[test]
    fn the_kernel_supports_the_opcodes_that_are_said_to_be() {
        for first in (0..=0xFF).filter(|&first| first != 0xB0) {
            let bytes = [first, 0x01];
            let table = Table {
                personality: Personality::Compact(1),
                opcodes: bytes[..].into(),
                header: 0..0,
                lsda: None,
            };
            let (opcode, _) = table.decoded().next().unwrap();
            assert_eq!(
                is_supported(opcode, first, true),
                kernel_unwinds::<16>(bytes),
                "{first:#x}"
            );
            assert_eq!(
                is_supported(opcode, first, false),
                kernel_unwinds::<0>(bytes),
                "{first:#x}"
            );
        }
    }
}
