//! 32-bit encodings (ARMv7-M Architecture Reference Manual, A5.3, and the ARMv8-M additions).

use super::Arithmetic::*;
use super::Operand::{Immediate, Register, Shifted};
use super::{Access, Bits, Block, Indexing, Instruction, LR, Op, Operand, PC, SP};
use super::{clobber, sign_extend};

pub(super) fn decode(encoding: u32, pc: u32) -> Instruction {
    let bits = Bits(encoding);
    let is_coprocessor = bits.field(27, 26) == 0b11;
    let (op, sets_flags) = match bits.field(28, 25) {
        _ if is_coprocessor => (coprocessor(bits), bits.bit(20)),
        0b0100 if bits.bit(22) => (dual_or_exclusive(bits), false),
        0b0100 => (multiple(bits), false),
        0b0101 => (shifted_register(bits), bits.bit(20)),
        0b1000..=0b1011 if bits.bit(15) => (control(bits, pc), true),
        0b1000 | 0b1010 => (
            data_processing(bits, Some(Immediate(expand(bits)))),
            bits.bit(20),
        ),
        0b1001 | 0b1011 => (plain_immediate(bits, pc), false),
        0b1100 => (single(bits), false),
        _ => (register_or_multiply(bits), bits.bit(20)),
    };
    // Coprocessors 10 and 11 are the FPU. 8, 9, 14 and 15 are the vector unit, which shares it.
    let uses_fpu = is_coprocessor && bits.bit(11);
    Instruction {
        op,
        length: 4,
        sets_flags,
        uses_fpu,
    }
}

fn signed_offset(bits: Bits, up: u32, magnitude: u32) -> Operand {
    Immediate(if bits.bit(up) {
        magnitude
    } else {
        magnitude.wrapping_neg()
    })
}

fn multiple(bits: Bits) -> Op {
    let (base, registers) = (bits.register(16), bits.field(15, 0));
    let block = |down| Block::of_core(registers, base, down, bits.bit(21)).into_op(bits.bit(20));
    match bits.field(24, 23) {
        // `clrm`
        0b01 if base == PC && !bits.bit(21) => Op::Clobber(registers as u16 & 0x5FFF),
        _ if bits.bit(SP.into()) || registers == 0 || base == PC => Op::Unknown,
        0b01 => block(false),
        0b10 => block(true),
        _ => Op::Unknown,
    }
}

fn dual_or_exclusive(bits: Bits) -> Op {
    let (base, register, load) = (bits.register(16), bits.register(12), bits.bit(20));
    let words = bits.field(7, 0) * 4;
    if bits.0 == 0xE97F_E97F {
        return Op::SecureGateway;
    }
    if bits.bit(24) || bits.bit(21) {
        let access = Access::new(register, 4, base, signed_offset(bits, 23, words));
        let indexing = indexing(bits.bit(24), bits.bit(21));
        return Access {
            second: Some(bits.register(8)),
            indexing,
            ..access
        }
        .into_op(load);
    }
    if !bits.bit(23) {
        let access = Access::new(register, 4, base, Immediate(words));
        return match (load, register) {
            (true, _) => Op::Load(access),
            // `tt`
            (false, PC) => clobber(bits.register(8)),
            (false, _) => Op::StoreExclusive(access, bits.register(8)),
        };
    }
    let access = Access::new(register, 1 << bits.field(5, 4), base, Immediate(0));
    match (load, bits.field(7, 4)) {
        (true, 0 | 1) => Op::TableBranch {
            base,
            width: access.width,
        },
        (true, 4 | 5 | 8..=10 | 12..=14) => Op::Load(access),
        (false, 8..=10) => Op::Store(access),
        (false, 4 | 5 | 12..=14) => Op::StoreExclusive(access, bits.register(0)),
        _ => Op::Unknown,
    }
}

fn indexing(before: bool, writeback: bool) -> Indexing {
    match (before, writeback) {
        (true, false) => Indexing::Offset,
        (true, true) => Indexing::Before,
        (false, _) => Indexing::After,
    }
}

fn shifted_register(bits: Bits) -> Op {
    let source = bits.register(0);
    if bits.field(24, 20) == 0b00101 {
        // ARMv8.1-M put `csel` and the 64-bit shifts into the forbidden corners of `orrs`.
        if bits.bit(15) {
            return clobber(bits.register(8));
        }
        if source == SP || source == PC {
            let (low, high) = (bits.register(16), bits.register(8));
            return if high == PC {
                clobber(low)
            } else {
                Op::Clobber(1 << (low & 14) | 1 << high)
            };
        }
    }
    let amount = (bits.field(14, 12) << 2 | bits.field(7, 6)) as u8;
    let right_amount = if amount == 0 { 32 } else { amount };
    let operand = match bits.field(5, 4) {
        0 if amount == 0 => Some(Register(source)),
        0 => Some(Shifted(source, ShiftLeft, amount)),
        1 => Some(Shifted(source, ShiftRight, right_amount)),
        2 => Some(Shifted(source, ShiftRightSigned, right_amount)),
        _ => None,
    };
    data_processing(bits, operand)
}

/// `ThumbExpandImm`
fn expand(bits: Bits) -> u32 {
    let (control, byte) = (twelve_bits(bits) >> 7, bits.field(7, 0));
    match control >> 1 {
        0 => byte,
        1 => byte * 0x0001_0001,
        2 => byte * 0x0100_0100,
        3 => byte * 0x0101_0101,
        _ => (byte | 0x80).rotate_right(control),
    }
}

fn twelve_bits(bits: Bits) -> u32 {
    bits.field(26, 26) << 11 | bits.field(14, 12) << 8 | bits.field(7, 0)
}

/// `operand` is `None` for a rotation.
fn data_processing(bits: Bits, operand: Option<Operand>) -> Op {
    let (target, first) = (bits.register(8), bits.register(16));
    if target == PC {
        // `tst`, `teq`, `cmn` and `cmp`
        let compares =
            bits.bit(20) && matches!(bits.field(24, 21), 0b0000 | 0b0100 | 0b1000 | 0b1101);
        return if compares { Op::Nothing } else { Op::Unknown };
    }
    let Some(operand) = operand else {
        return clobber(target);
    };
    let compute = |kind| Op::Compute(kind, target, Register(first), operand);
    match bits.field(24, 21) {
        0b0000 => compute(And),
        0b0001 => compute(AndNot),
        0b0010 if first == PC => Op::Move(target, operand),
        0b0010 => compute(Or),
        0b0011 if first == PC => Op::Compute(Xor, target, operand, Immediate(!0)),
        0b0100 => compute(Xor),
        0b1000 => compute(Add),
        0b1101 => compute(Subtract),
        0b1110 => Op::Compute(Subtract, target, operand, Register(first)),
        0b0011 | 0b0110 | 0b1010 | 0b1011 => clobber(target),
        _ => Op::Unknown,
    }
}

fn plain_immediate(bits: Bits, pc: u32) -> Op {
    let (target, first, small) = (bits.register(8), bits.register(16), twelve_bits(bits));
    let large = bits.field(19, 16) << 12 | small;
    let (lowest, highest) = (bits.field(14, 12) << 2 | bits.field(7, 6), bits.field(4, 0));
    let up_to_highest = u32::MAX >> (31 - highest);
    match bits.field(24, 20) {
        0b00000 if first == PC => Op::Address(target, (pc & !3).wrapping_add(small)),
        0b01010 if first == PC => Op::Address(target, (pc & !3).wrapping_sub(small)),
        0b00000 => Op::Compute(Add, target, Register(first), Immediate(small)),
        0b01010 => Op::Compute(Subtract, target, Register(first), Immediate(small)),
        0b00100 => Op::Move(target, Immediate(large)),
        0b01100 => Op::MoveTop(target, large as u16),
        // `bfc`, which aligns frames.
        0b10110 if first == PC => {
            let field = up_to_highest & u32::MAX << lowest;
            Op::Compute(AndNot, target, Register(target), Immediate(field))
        }
        0b10000..=0b11100 if !bits.bit(20) => clobber(target),
        _ => Op::Unknown,
    }
}

fn control(bits: Bits, pc: u32) -> Op {
    let (sign, j1, j2) = (bits.field(26, 26), bits.field(13, 13), bits.field(11, 11));
    let low = bits.field(10, 0) << 1;
    if bits.bit(12) {
        let high = sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22;
        let target = pc.wrapping_add(sign_extend(high | bits.field(25, 16) << 12 | low, 25));
        return if bits.bit(14) {
            Op::Call(target)
        } else {
            Op::Branch {
                target,
                conditional: false,
            }
        };
    }
    if bits.bit(14) {
        return low_overhead_loop(bits, pc);
    }
    if bits.field(25, 23) != 0b111 {
        let offset = sign << 20 | j2 << 19 | j1 << 18 | bits.field(21, 16) << 12 | low;
        return Op::Branch {
            target: pc.wrapping_add(sign_extend(offset, 21)),
            conditional: true,
        };
    }
    match bits.field(26, 20) {
        0b011_1000 | 0b011_1001 => Op::WriteSpecial(bits.0 as u8, bits.register(16)),
        0b011_1010 | 0b011_1011 => Op::Nothing,
        0b011_1110 | 0b011_1111 => clobber(bits.register(8)),
        0b111_1111 if bits.bit(13) => Op::Trap,
        _ => Op::Unknown,
    }
}

/// `dls`, `wls`, `le` and their vector forms (ARMv8.1-M). They count in LR.
fn low_overhead_loop(bits: Bits, pc: u32) -> Op {
    let distance = bits.field(10, 1) << 2 | bits.field(11, 11) << 1;
    if bits.field(26, 23) != 0 || !bits.bit(0) {
        Op::Unknown
    } else if bits.bit(13) {
        if bits.register(16) == PC {
            Op::Nothing
        } else {
            clobber(LR)
        }
    } else if bits.register(16) == PC {
        Op::Branch {
            target: pc.wrapping_sub(distance),
            conditional: true,
        }
    } else {
        Op::Branch {
            target: pc.wrapping_add(distance),
            conditional: true,
        }
    }
}

fn single(bits: Bits) -> Op {
    let (base, register) = (bits.register(16), bits.register(12));
    let (load, signed, width) = (bits.bit(20), bits.bit(24), 1 << bits.field(22, 21));
    let (offset, indexing) = if base == PC || bits.bit(23) {
        (signed_offset(bits, 23, bits.field(11, 0)), Indexing::Offset)
    } else if bits.bit(11) && (bits.bit(10) || bits.bit(8)) {
        (
            signed_offset(bits, 9, bits.field(7, 0)),
            indexing(bits.bit(10), bits.bit(8)),
        )
    } else if bits.field(11, 6) == 0 {
        (
            Shifted(bits.register(0), ShiftLeft, bits.field(5, 4) as u8),
            Indexing::Offset,
        )
    } else {
        return Op::Unknown;
    };
    if width == 8 || signed && (!load || width == 4) {
        Op::Unknown
    } else if load && register == PC && width < 4 {
        // A preload hint.
        let is_unprivileged = base != PC && !bits.bit(23) && bits.field(11, 8) == 0b1110;
        if indexing == Indexing::Offset && !is_unprivileged {
            Op::Nothing
        } else {
            Op::Unknown
        }
    } else {
        Access {
            signed,
            indexing,
            ..Access::new(register, width, base, offset)
        }
        .into_op(load)
    }
}

fn register_or_multiply(bits: Bits) -> Op {
    let (target, first) = (bits.register(8), bits.register(16));
    let (second, third) = (bits.register(0), bits.register(12));
    let compute = |kind, operand| Op::Compute(kind, target, Register(first), operand);
    let extend = |mask| Op::Compute(And, target, Register(second), Immediate(mask));
    match (bits.field(24, 20), bits.field(7, 4)) {
        (0b00000 | 0b00001, 0) => compute(ShiftLeft, Register(second)),
        (0b00010 | 0b00011, 0) => compute(ShiftRight, Register(second)),
        (0b00001, 8) if first == PC => extend(0xFFFF),
        (0b00101, 8) if first == PC => extend(0xFF),
        (0b10000, 0) if third == PC => compute(Multiply, Register(second)),
        (0b10000, 0) => Op::MultiplyAdd(target, first, second, third),
        // `autg` and `bxaut` check a signed return address; the second then branches to it.
        (0b10101, 0) if target == PC => Op::Nothing,
        (0b10101, 1) if target == PC => Op::BranchRegister(first),
        (0b11001 | 0b11011, 0xF) => clobber(target),
        // A long multiply writes two registers.
        (0b11000.., _) => Op::Clobber(1 << target | 1 << third),
        _ => clobber(target),
    }
}

fn coprocessor(bits: Bits) -> Op {
    let (base, register, load) = (bits.register(16), bits.register(12), bits.bit(20));
    let (before, up, writeback) = (bits.bit(24), bits.bit(23), bits.bit(21));
    let is_fpu = bits.field(11, 9) == 0b101;
    if bits.bit(25) {
        let reads_into_core = !bits.bit(24) && load && bits.bit(4) && register != PC;
        // The vector reductions and the custom instructions keep their results in other fields.
        let is_vector = bits.field(11, 9) == 0b111 && bits.field(23, 23) == 1 && !bits.bit(24);
        return match (reads_into_core, is_vector) {
            (true, _) => clobber(register),
            (_, true) => {
                Op::Clobber(1 << (register & 14) | 1 << (bits.field(22, 20) << 1 | 1) & 0x1FFF)
            }
            _ => Op::Nothing,
        };
    }
    if !before && !writeback && (!up || !is_fpu) {
        let is_pair_move = bits.bit(22) && !up;
        return match (is_pair_move, load) {
            (true, true) if bits.field(11, 9) == 0b111 => {
                Op::Clobber(1 << base | 1 << bits.register(0))
            }
            (true, true) => Op::Clobber(1 << base | 1 << register),
            _ => Op::Nothing,
        };
    }
    let bytes = bits.field(7, 0) * 4;
    if before && !writeback {
        let size = if !is_fpu {
            16
        } else if bits.bit(8) {
            8
        } else {
            4
        };
        let start = if up {
            bytes.cast_signed()
        } else {
            -bytes.cast_signed()
        };
        return Block {
            start,
            ..Block::new(0, size, base, false, false)
        }
        .into_op(load);
    }
    let first_word = 2 * bits.field(15, 12) + bits.field(22, 22) * if bits.bit(8) { 32 } else { 1 };
    match (is_fpu, before, up) {
        // `vlstm` and `vlldm`
        (true, false, false) => Block::new(0, 0x88, base, false, false).into_op(load),
        (true, true, true) => Op::Unknown,
        (true, ..)
            if bytes == 0 || base == SP && first_word + bytes / 4 > 32 + u32::from(bits.bit(8)) =>
        {
            Op::Unknown
        }
        (true, ..) => Block::new(0, bytes, base, before, writeback).into_op(load),
        // The FPU's control registers, which Secure entry functions push.
        _ if base == SP && bits.field(11, 7) == 0b11111 => {
            Block::new(0, bits.field(6, 0) * 4, SP, !up, true).into_op(load)
        }
        _ => clobber(if bits.bit(12) || !bits.bit(11) {
            base
        } else {
            base & 7
        }),
    }
}
