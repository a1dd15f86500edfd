//! The frame-unwinding instructions (EHABI 10.3). They move a virtual SP, `vsp`, and pop from it.

use gimli::{EndianSlice, LittleEndian, Reader};

use crate::thumb::{LR, PC, Reg, SP};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opcode {
    /// `vsp += bytes`
    Adjust(i32),
    /// `vsp = register`
    Restore(Reg),
    /// A mask of core registers.
    Pop(u16),
    /// `count` registers from `d<first>`. The FSTMX form has a word of padding after them.
    PopDoubles {
        first: u8,
        count: u8,
        padded: bool,
    },
    /// The return address's authentication code.
    PopAuthentication,
    /// `vsp` is the modifier of that code.
    Modifier,
    Refuse,
    /// Reserved, cut short, or for a coprocessor that no Cortex-M has.
    Invalid,
}

const FINISH: u8 = 0xB0;

pub(super) fn decode(mut bytes: &[u8]) -> impl Iterator<Item = (Opcode, &[u8])> {
    std::iter::from_fn(move || {
        bytes.first().filter(|&&first| first != FINISH)?;
        let mut rest = EndianSlice::new(bytes, LittleEndian);
        let opcode = read(&mut rest).unwrap_or(Opcode::Invalid);
        let (own, rest) = bytes.split_at(bytes.len() - rest.len());
        bytes = rest;
        Some((opcode, own))
    })
}

fn read(bytes: &mut EndianSlice<'_, LittleEndian>) -> Option<Opcode> {
    let first = bytes.read_u8().ok()?;
    let words = i32::from(first & 0x3F) + 1;
    let doubles = |first, last: u8, padded| Opcode::PopDoubles {
        first,
        count: last + 1,
        padded,
    };
    Some(match first {
        0x00..=0x3F => Opcode::Adjust(4 * words),
        0x40..=0x7F => Opcode::Adjust(-4 * words),
        0x80..=0x8F => match u16::from_be_bytes([first, bytes.read_u8().ok()?]) << 4 {
            0 => Opcode::Refuse,
            mask => Opcode::Pop(mask),
        },
        0x90..=0x9F if ![SP, PC].contains(&(first & 0xF)) => Opcode::Restore(first & 0xF),
        0xA0..=0xAF => {
            let from_r4 = (0x20 << (first & 7)) - 0x10;
            Opcode::Pop(from_r4 | u16::from(first & 8 != 0) << LR)
        }
        0xB1 => match bytes.read_u8().ok()? {
            mask @ 1..=0xF => Opcode::Pop(mask.into()),
            _ => return None,
        },
        0xB2 => {
            let words = i32::try_from(bytes.read_uleb128().ok()?).ok()?;
            Opcode::Adjust(words.checked_mul(4)?.checked_add(0x204)?)
        }
        0xB3 | 0xC8 | 0xC9 => {
            let operand = bytes.read_u8().ok()?;
            let bank = if first == 0xC8 { 16 } else { 0 };
            doubles(bank + (operand >> 4), operand & 0xF, first == 0xB3)
        }
        0xB4 => Opcode::PopAuthentication,
        0xB5 => Opcode::Modifier,
        0xB8..=0xBF | 0xD0..=0xD7 => doubles(8, first & 7, first < 0xD0),
        _ => return None,
    })
}
