//! A narrow Thumb decoder for ARMv6-M, v7-M and v8-M.
//!
//! It keeps what a stack analysis needs: length, control flow, and every write to a core register
//! or to memory. Arithmetic that cannot form an address is reduced to the registers it overwrites,
//! and an encoding that is not understood is [`Op::Unknown`], never a guess.

mod narrow;
#[cfg(test)]
mod tests;
mod wide;

/// A core register, 0 to 15.
pub(crate) type Reg = u8;

pub(crate) const SP: Reg = 13;
pub(crate) const LR: Reg = 14;
pub(crate) const PC: Reg = 15;

/// The `SYSm` number of the main stack pointer in `msr` and `mrs`.
pub(crate) const SYSM_MSP: u8 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Instruction {
    pub op: Op,
    pub length: u32,
    /// Whether it may change the condition flags from inside an IT block.
    pub sets_flags: bool,
    /// Whether it needs the FPU, which makes exception frames larger.
    pub uses_fpu: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    And,
    AndNot,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Immediate(u32),
    Register(Reg),
    Shifted(Reg, Arithmetic, u8),
}

/// A load or store of one register, or of a pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Access {
    pub register: Reg,
    pub second: Option<Reg>,
    pub width: u8,
    pub signed: bool,
    pub base: Reg,
    pub offset: Operand,
    pub indexing: Indexing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indexing {
    /// `[base, offset]`
    Offset,
    /// `[base, offset]!`
    Before,
    /// `[base], offset`
    After,
}

/// A load or store of consecutive words: `push`, `pop`, `ldm`, `stm` and their FPU forms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Block {
    /// A mask of core registers. It is empty for FPU registers.
    pub registers: u16,
    pub bytes: u16,
    pub base: Reg,
    /// The lowest address, from the base.
    pub start: i32,
    /// What is added to the base afterwards.
    pub writeback: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    /// No effect on core registers, memory or control flow.
    Nothing,
    Move(Reg, Operand),
    /// `movt`
    MoveTop(Reg, u16),
    /// `adr`
    Address(Reg, u32),
    Compute(Arithmetic, Reg, Operand, Operand),
    /// `mla`: the first register becomes the product of the next two, plus the last.
    MultiplyAdd(Reg, Reg, Reg, Reg),
    /// Overwrites a mask of registers with values that are not followed.
    Clobber(u16),
    Load(Access),
    Store(Access),
    /// `strex`, with the register that receives its status.
    StoreExclusive(Access, Reg),
    LoadBlock(Block),
    StoreBlock(Block),
    Branch {
        target: u32,
        conditional: bool,
    },
    Call(u32),
    /// `bx`
    BranchRegister(Reg),
    /// `blx`
    CallRegister(Reg),
    /// `tbb` and `tbh`
    TableBranch {
        base: Reg,
        width: u8,
    },
    /// `it`, with its `firstcond:mask` byte.
    IfThen(u8),
    /// `svc`
    SupervisorCall(u8),
    /// `bkpt`
    Breakpoint,
    /// `udf`
    Trap,
    /// `cpsid`
    DisableInterrupts,
    /// `msr`, with its `SYSm` number.
    WriteSpecial(u8, Reg),
    /// `sg`: the image has Secure code that Non-secure code can call.
    SecureGateway,
    Unknown,
}

/// Decodes the instruction at the start of `bytes`, which lie at `address`.
pub(crate) fn decode(bytes: &[u8], address: u32) -> Option<Instruction> {
    let halfword = |at: usize| {
        Some(u32::from(u16::from_le_bytes(
            *bytes.get(at..)?.first_chunk()?,
        )))
    };
    let first = halfword(0)?;
    let pc = address.wrapping_add(4);
    Some(if first >> 11 < 0b11101 {
        narrow::decode(first, pc)
    } else {
        wide::decode(first << 16 | halfword(2)?, pc)
    })
}

/// The condition of the instruction at the start of `bytes`, if it is a `b<cond>`.
pub(crate) fn branch_condition(bytes: &[u8]) -> Option<u8> {
    let condition = match *bytes {
        [_, high @ 0xD0..=0xDD, ..] => high & 0xF,
        [low, high @ 0xF0..=0xF7, _, last, ..] if last & 0xD0 == 0x80 => (high & 3) << 2 | low >> 6,
        _ => return None,
    };
    (condition < 0b1110).then_some(condition)
}

/// The registers of a mask, lowest first.
pub(crate) fn registers(mut mask: u16) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as Reg)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

impl Arithmetic {
    pub(crate) fn apply(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::And => a & b,
            Self::AndNot => a & !b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.checked_shl(b & 0xFF).unwrap_or(0),
            Self::ShiftRight => a.checked_shr(b & 0xFF).unwrap_or(0),
            Self::ShiftRightSigned => (a.cast_signed() >> (b & 0xFF).min(31)).cast_unsigned(),
        }
    }
}

impl Access {
    fn new(register: Reg, width: u8, base: Reg, offset: Operand) -> Self {
        let indexing = Indexing::Offset;
        Self {
            register,
            second: None,
            width,
            signed: false,
            base,
            offset,
            indexing,
        }
    }

    fn into_op(self, load: bool) -> Op {
        if load {
            Op::Load(self)
        } else {
            Op::Store(self)
        }
    }
}

impl Block {
    /// Words from the base upwards, or up to the base if `down`.
    fn new(registers: u16, bytes: u32, base: Reg, down: bool, writeback: bool) -> Self {
        let step = if down {
            -bytes.cast_signed()
        } else {
            bytes.cast_signed()
        };
        let writeback = if writeback { step } else { 0 };
        Self {
            registers,
            bytes: bytes as u16,
            base,
            start: step.min(0),
            writeback,
        }
    }

    fn of_core(registers: u32, base: Reg, down: bool, writeback: bool) -> Self {
        Self::new(
            registers as u16,
            4 * registers.count_ones(),
            base,
            down,
            writeback,
        )
    }

    fn into_op(self, load: bool) -> Op {
        if load {
            Op::LoadBlock(self)
        } else {
            Op::StoreBlock(self)
        }
    }
}

/// The fields of an encoding. A 32-bit one has its first halfword on top.
#[derive(Clone, Copy)]
struct Bits(u32);

impl Bits {
    fn field(self, high: u32, low: u32) -> u32 {
        self.0 >> low & ((1 << (high - low + 1)) - 1)
    }

    fn bit(self, index: u32) -> bool {
        self.0 >> index & 1 == 1
    }

    fn low_register(self, at: u32) -> Reg {
        self.field(at + 2, at) as Reg
    }

    fn register(self, at: u32) -> Reg {
        self.field(at + 3, at) as Reg
    }
}

fn sign_extend(value: u32, bits: u32) -> u32 {
    ((value << (32 - bits)).cast_signed() >> (32 - bits)).cast_unsigned()
}

fn clobber(register: Reg) -> Op {
    Op::Clobber(1 << register)
}
