//! Which values the registers and stack slots held where. DWARF's variables are tied to those.

use std::ops::Range;

use super::value::Value;
use crate::thumb::Reg;

/// One pass through straight code.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub code: Range<u32>,
    pub on_entry: [Value; 15],
    /// Where its writes lie among the function's.
    pub writes: Range<u32>,
}

/// A write to a register, with the address from which it holds.
pub(super) type Write = (u32, Reg, Value);

/// A word that an instruction loaded from the frame or stored into it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FrameAccess {
    pub address: u32,
    /// From the entry SP.
    pub offset: i32,
    pub value: Value,
}

#[derive(Debug, Default)]
pub(crate) struct History {
    /// Sorted by address, as are the others.
    pub(super) stretches: Vec<Stretch>,
    pub(super) writes: Vec<Write>,
    pub(super) accesses: Vec<FrameAccess>,
}

impl History {
    /// What `register` holds just before the instruction at `address`.
    pub(crate) fn value_at(&self, address: u32, register: Reg) -> Option<Value> {
        let after = self
            .stretches
            .partition_point(|stretch| stretch.code.start <= address);
        let stretch = self.stretches[..after]
            .last()
            .filter(|last| last.code.contains(&address))?;
        let written = self.writes[stretch.writes.start as usize..stretch.writes.end as usize]
            .iter()
            .rfind(|write| write.0 <= address && write.1 == register);
        written
            .map(|write| write.2)
            .or(stretch.on_entry.get(usize::from(register)).copied())
    }

    /// Every value that was written to a register, in order of address.
    pub(crate) fn writes(&self) -> impl Iterator<Item = (Reg, Value)> {
        self.writes.iter().map(|write| (write.1, write.2))
    }

    pub(crate) fn frame_accesses(&self) -> impl Iterator<Item = &FrameAccess> {
        self.accesses.iter()
    }
}
