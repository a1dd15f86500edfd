//! Reads the unwind tables: sections 6, 7 and 10 of the "Exception Handling ABI for the Arm
//! Architecture", and the call-site table that the compiler puts after them.
//!
//! This is arithmetic on a [`Memory`], so the host tests run it too. Nothing in it can panic.

use core::ops::Range;

pub(crate) trait Memory {
    /// `address` is a multiple of 4.
    fn word(&self, address: u32) -> u32;
}

/// The registers that a call preserves, and the return address.
#[repr(C)]
pub(crate) struct Registers<const FLOATS: usize> {
    /// From s16 up, if there is a floating-point unit.
    pub(crate) floats: [u32; FLOATS],
    pub(crate) r4_to_r11: [u32; 8],
    pub(crate) sp: u32,
    /// Where the frame goes on, with the Thumb bit set.
    pub(crate) pc: u32,
}

impl<const FLOATS: usize> Registers<FLOATS> {
    /// An address inside the call that the frame is making, which may end its function.
    pub(crate) fn call(&self) -> u32 {
        (self.pc & !1).wrapping_sub(1)
    }
}

/// A frame has no table, or one that forbids unwinding or that this module cannot follow.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct CannotUnwind;

type Result<T> = core::result::Result<T, CannotUnwind>;

/// Leaves frames until one has a landing pad for its call, and points `pc` at that pad.
///
/// What the pad is for does not matter. It resumes after a clean-up, stays after a catch, and
/// panics again where unwinding is forbidden.
pub(crate) fn advance_to_landing_pad<const FLOATS: usize>(
    memory: &impl Memory,
    index: Range<u32>,
    registers: &mut Registers<FLOATS>,
) -> Result<()> {
    loop {
        let call = registers.call();
        let entry = Entry::find(memory, index.clone(), call)?;
        if let Some(table) = entry.call_sites
            && let Some(pad) = landing_pad(memory, table, call.wrapping_sub(entry.function))?
        {
            registers.pc = entry.function.wrapping_add(pad) | 1;
            return Ok(());
        }
        leave_frame(memory, entry.opcodes, registers)?;
    }
}

/// Turns `registers` into those of the caller, and runs no landing pad.
#[allow(dead_code, reason = "only guards use it")]
#[inline(always)]
pub(crate) fn step<const FLOATS: usize>(
    memory: &impl Memory,
    index: Range<u32>,
    registers: &mut Registers<FLOATS>,
) -> Result<()> {
    let entry = Entry::find(memory, index, registers.call())?;
    leave_frame(memory, entry.opcodes, registers)
}

struct Entry {
    function: u32,
    /// Positions as [`Bytes`] counts them.
    opcodes: Range<u32>,
    call_sites: Option<u32>,
}

impl Entry {
    fn find(memory: &impl Memory, index: Range<u32>, address: u32) -> Result<Self> {
        const ROW: u32 = 8;
        const CANTUNWIND: u32 = 1;
        const COMPACT: u32 = 1 << 31;

        let (mut row, mut rows) = (index.start, index.end.wrapping_sub(index.start) / ROW);
        while rows > 1 {
            let middle = row.wrapping_add((rows / 2).wrapping_mul(ROW));
            if prel31(memory, middle) & !1 <= address {
                row = middle;
            }
            rows = rows.div_ceil(2);
        }
        let function = prel31(memory, row) & !1;
        let mut table = row.wrapping_add(4);
        if rows == 0 || function > address || memory.word(table) == CANTUNWIND {
            return Err(CannotUnwind);
        }
        if memory.word(table) & COMPACT == 0 {
            table = prel31(memory, table);
        }
        let [kind, extra_words, ..] = memory.word(table).to_be_bytes();
        let (first, extra_words) = match kind {
            0x80 => (1, 0),
            0x81 | 0x82 => (2, extra_words),
            // The address of the personality routine comes first.
            0x00..0x80 => (5, memory.word(table.wrapping_add(4)).to_be_bytes()[0]),
            _ => return Err(CannotUnwind),
        };
        let first = table.wrapping_add(first);
        let end = (first | 3).wrapping_add(1 + 4 * u32::from(extra_words));
        Ok(Self {
            function,
            opcodes: first..end,
            call_sites: (kind < 0x80).then_some(end),
        })
    }
}

/// The address that the 31-bit relative offset at `place` stands for.
fn prel31(memory: &impl Memory, place: u32) -> u32 {
    place.wrapping_add_signed((memory.word(place) << 1).cast_signed() >> 1)
}

struct Bytes<'a, M> {
    memory: &'a M,
    position: u32,
    /// 3 for opcodes, which run from the top of each word down, and 0 for ordinary bytes.
    order: u32,
}

impl<M: Memory> Bytes<'_, M> {
    #[inline(never)]
    fn byte(&mut self) -> u32 {
        let address = self.position ^ self.order;
        self.position = self.position.wrapping_add(1);
        self.memory.word(address & !3) >> (8 * (address % 4)) & 0xFF
    }

    #[inline(never)]
    fn uleb128(&mut self) -> u32 {
        let (mut value, mut shift) = (0, 0_u32);
        loop {
            let byte = self.byte();
            value |= (byte & 0x7F).wrapping_shl(shift);
            shift = shift.wrapping_add(7);
            if byte < 0x80 {
                return value;
            }
        }
    }
}

/// The pad for the call at `offset` in its function, as an offset too.
fn landing_pad(memory: &impl Memory, table: u32, offset: u32) -> Result<Option<u32>> {
    const OMITTED: u32 = 0xFF;
    const ULEB128: u32 = 0x01;

    let mut bytes = Bytes {
        memory,
        position: table,
        order: 0,
    };
    let pad_base = bytes.byte();
    if bytes.byte() != OMITTED {
        let _type_table = bytes.uleb128();
    }
    if pad_base != OMITTED || bytes.byte() != ULEB128 {
        return Err(CannotUnwind);
    }
    let end = bytes.uleb128().wrapping_add(bytes.position);
    while bytes.position < end {
        let (start, length, pad, _action) = (
            bytes.uleb128(),
            bytes.uleb128(),
            bytes.uleb128(),
            bytes.uleb128(),
        );
        if offset.wrapping_sub(start) < length {
            return Ok((pad != 0).then_some(pad));
        }
    }
    // The compiler held that this call cannot unwind.
    Err(CannotUnwind)
}

/// Turns `registers` into those of the caller.
fn leave_frame<const FLOATS: usize>(
    memory: &impl Memory,
    opcodes: Range<u32>,
    registers: &mut Registers<FLOATS>,
) -> Result<()> {
    const LR: u32 = 1 << 14;

    let mut bytes = Bytes {
        memory,
        position: opcodes.start,
        order: 3,
    };
    let mut return_address = None;
    let mut sp = registers.sp;
    while bytes.position < opcodes.end {
        let opcode = bytes.byte();
        let (mut core, mut doubles) = (0_u32, 0..0);
        match opcode {
            0x00..=0x3F => sp = sp.wrapping_add(4 * opcode + 4),
            0x40..=0x7F => sp = sp.wrapping_sub(4 * (opcode & 0x3F) + 4),
            0x80..=0x8F => match (opcode & 0xF) << 12 | bytes.byte() << 4 {
                0 => return Err(CannotUnwind),
                mask => core = mask,
            },
            0x94..=0x9B => sp = registers.r4_to_r11[(opcode as usize - 0x94) % 8],
            0xA0..=0xAF => {
                core = ((0x20 << (opcode & 7)) - 0x10) | if opcode & 8 == 0 { 0 } else { LR }
            }
            0xB0 => break,
            0xB1 => core = bytes.byte() & 0xF,
            0xB2 => sp = sp.wrapping_add(0x204).wrapping_add(bytes.uleb128() << 2),
            0xC9 if FLOATS > 0 => {
                let operand = bytes.byte();
                doubles = operand >> 4..(operand >> 4) + (operand & 0xF) + 1;
            }
            0xD0..=0xD7 if FLOATS > 0 => doubles = 8..9 + (opcode & 7),
            _ => return Err(CannotUnwind),
        }
        let mut pop = || {
            let value = memory.word(sp);
            sp = sp.wrapping_add(4);
            value
        };
        let mut number = 0_usize;
        while core != 0 {
            if core & 1 != 0 {
                match (number, pop()) {
                    (4..=11, value) => registers.r4_to_r11[number - 4] = value,
                    (13, _) => return Err(CannotUnwind),
                    (14 | 15, value) => return_address = Some(value),
                    // Pushed only to keep the stack aligned.
                    _ => {}
                }
            }
            (core, number) = (core >> 1, number.wrapping_add(1));
        }
        for single in 2 * doubles.start..2 * doubles.end {
            let value = pop();
            if let Some(register) = registers.floats.get_mut((single as usize).wrapping_sub(16)) {
                *register = value;
            }
        }
    }
    // A function that has made a call has saved its return address, unless it never returns.
    registers.pc = return_address.ok_or(CannotUnwind)?;
    registers.sp = sp;
    Ok(())
}
