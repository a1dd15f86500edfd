//! A function's instructions in the order of their addresses.

use std::ops::Range;

use crate::image::Image;
use crate::thumb::{self, Access, Op, PC};

pub(super) struct Line {
    pub address: u32,
    pub end: u32,
    pub op: Op,
    /// Its halfwords, the first on top. A 16-bit one has zeros below.
    pub bits: u32,
    /// Whether it lies in an IT block.
    pub is_conditional: bool,
}

/// Leaves out what the mapping symbols mark as data.
pub(super) fn list(image: &Image<'_>, range: Range<u32>) -> Vec<Line> {
    let (mut lines, mut address, mut conditional) =
        (Vec::with_capacity(range.len() / 2), range.start, 0u32);
    // The rest of the current run of code.
    let (mut bytes, mut data): (&[u8], _) = (&[], 0);
    while address < range.end {
        if address >= data || bytes.is_empty() {
            if let Some(end) = image.symbols.end_of_data(address) {
                address = end;
                continue;
            }
            (bytes, data) = (
                image.bytes_at(address),
                image.symbols.start_of_data(address),
            );
        }
        let Some(instruction) = thumb::decode(bytes, address) else {
            break;
        };
        let own = bytes
            .split_off(..instruction.length as usize)
            .unwrap_or_default();
        let bits = own
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        lines.push(Line {
            address,
            end: address + instruction.length,
            op: instruction.op,
            bits: bits.rotate_left(16),
            is_conditional: conditional > 0,
        });
        conditional = match instruction.op {
            Op::IfThen(pattern) => 4u32.saturating_sub(pattern.trailing_zeros()),
            _ => conditional.saturating_sub(1),
        };
        address += instruction.length;
    }
    lines
}

/// The index of the instruction that starts at `address`.
pub(super) fn position(lines: &[Line], address: u32) -> Option<usize> {
    lines
        .binary_search_by_key(&address, |line| line.address)
        .ok()
}

impl Line {
    pub(super) fn is_call(&self) -> bool {
        matches!(self.op, Op::Call(_) | Op::CallRegister(_))
    }

    /// Whether it returns, or makes a tail call through a register.
    pub(super) fn leaves(&self) -> bool {
        match self.op {
            Op::LoadBlock(block) => block.registers >> PC == 1,
            Op::Load(access) => access.register == PC && access.base == thumb::SP,
            Op::BranchRegister(_) | Op::Trap => true,
            _ => false,
        }
    }

    /// Whether it jumps through a table.
    pub(super) fn switches(&self) -> bool {
        let writes_pc = matches!(
            self.op,
            Op::TableBranch { .. }
                | Op::Move(PC, _)
                | Op::Compute(_, PC, ..)
                | Op::Load(Access { register: PC, .. })
        );
        writes_pc && !self.leaves()
    }
}
