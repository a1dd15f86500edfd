//! 16-bit encodings (ARMv7-M Architecture Reference Manual, A5.2).

use super::Arithmetic::*;
use super::Operand::{Immediate, Register, Shifted};
use super::{Access, Bits, Block, Instruction, LR, Op, PC, SP, clobber, sign_extend};

pub(super) fn decode(encoding: u32, pc: u32) -> Instruction {
    let op = operation(Bits(encoding), pc);
    // Inside an IT block only the comparisons set flags, and they decode to `Nothing`.
    Instruction {
        op,
        length: 2,
        sets_flags: op == Op::Nothing,
        uses_fpu: false,
    }
}

fn operation(bits: Bits, pc: u32) -> Op {
    let (low, middle, high) = (
        bits.low_register(0),
        bits.low_register(3),
        bits.low_register(8),
    );
    let (five, byte) = (bits.field(10, 6), bits.field(7, 0));
    let load = bits.bit(11);
    let shift = |kind, amount| Op::Move(low, Shifted(middle, kind, amount as u8));
    let right_amount = if five == 0 { 32 } else { five };
    let scaled = |width: u8| Access::new(low, width, middle, Immediate(five * u32::from(width)));
    match bits.field(15, 11) {
        0b00000 if five == 0 => Op::Move(low, Register(middle)),
        0b00000 => shift(ShiftLeft, five),
        0b00001 => shift(ShiftRight, right_amount),
        0b00010 => shift(ShiftRightSigned, right_amount),
        0b00011 => {
            let third = bits.low_register(6);
            let operand = if bits.bit(10) {
                Immediate(third.into())
            } else {
                Register(third)
            };
            Op::Compute(
                if bits.bit(9) { Subtract } else { Add },
                low,
                Register(middle),
                operand,
            )
        }
        0b00100 => Op::Move(high, Immediate(byte)),
        0b00101 => Op::Nothing,
        0b00110 => Op::Compute(Add, high, Register(high), Immediate(byte)),
        0b00111 => Op::Compute(Subtract, high, Register(high), Immediate(byte)),
        0b01000 if bits.bit(10) => high_registers(bits),
        0b01000 => data_processing(bits),
        0b01001 => Op::Load(Access::new(high, 4, PC, Immediate(byte * 4))),
        0b01010 | 0b01011 => {
            let kind = bits.field(11, 9);
            let width = [4, 2, 1, 1, 4, 2, 1, 2][kind as usize];
            let access = Access::new(low, width, middle, Register(bits.low_register(6)));
            Access {
                signed: kind & 3 == 3,
                ..access
            }
            .into_op(kind >= 3)
        }
        0b01100 | 0b01101 => scaled(4).into_op(load),
        0b01110 | 0b01111 => scaled(1).into_op(load),
        0b10000 | 0b10001 => scaled(2).into_op(load),
        0b10010 | 0b10011 => Access::new(high, 4, SP, Immediate(byte * 4)).into_op(load),
        0b10100 => Op::Address(high, (pc & !3).wrapping_add(byte * 4)),
        0b10101 => Op::Compute(Add, high, Register(SP), Immediate(byte * 4)),
        0b10110 | 0b10111 => miscellaneous(bits, pc),
        0b11000 | 0b11001 if byte == 0 => Op::Unknown,
        0b11000 | 0b11001 => {
            let loads_base = load && bits.bit(high.into());
            Block::of_core(byte, high, false, !loads_base).into_op(load)
        }
        0b11010 | 0b11011 => match bits.field(11, 8) {
            0b1110 => Op::Trap,
            0b1111 => Op::SupervisorCall(byte as u8),
            _ => Op::Branch {
                target: pc.wrapping_add(sign_extend(byte << 1, 9)),
                conditional: true,
            },
        },
        _ => {
            let offset = sign_extend(bits.field(10, 0) << 1, 12);
            Op::Branch {
                target: pc.wrapping_add(offset),
                conditional: false,
            }
        }
    }
}

fn data_processing(bits: Bits) -> Op {
    let (target, source) = (bits.low_register(0), Register(bits.low_register(3)));
    let compute = |kind| Op::Compute(kind, target, Register(target), source);
    match bits.field(9, 6) {
        0b0000 => compute(And),
        0b0001 => compute(Xor),
        0b0010 => compute(ShiftLeft),
        0b0011 => compute(ShiftRight),
        0b0100 => compute(ShiftRightSigned),
        0b1000 | 0b1010 | 0b1011 => Op::Nothing,
        0b1001 => Op::Compute(Subtract, target, Immediate(0), source),
        0b1100 => compute(Or),
        0b1101 => compute(Multiply),
        0b1110 => compute(AndNot),
        0b1111 => Op::Compute(Xor, target, source, Immediate(!0)),
        _ => clobber(target),
    }
}

fn high_registers(bits: Bits) -> Op {
    let target = bits.low_register(0) | u8::from(bits.bit(7)) << 3;
    let source = bits.register(3);
    match bits.field(9, 8) {
        0b00 => Op::Compute(Add, target, Register(target), Register(source)),
        0b01 => Op::Nothing,
        0b10 => Op::Move(target, Register(source)),
        _ if bits.bit(7) => Op::CallRegister(source),
        _ => Op::BranchRegister(source),
    }
}

fn miscellaneous(bits: Bits, pc: u32) -> Op {
    let (low, byte) = (bits.low_register(0), bits.field(7, 0));
    let extend = |mask| Op::Compute(And, low, Register(bits.low_register(3)), Immediate(mask));
    let with = |register: u8| byte | u32::from(bits.bit(8)) << register;
    match bits.field(11, 8) {
        0b0000 => {
            let kind = if bits.bit(7) { Subtract } else { Add };
            Op::Compute(kind, SP, Register(SP), Immediate(bits.field(6, 0) * 4))
        }
        0b0001 | 0b0011 | 0b1001 | 0b1011 => {
            let offset = bits.field(9, 9) << 6 | bits.field(7, 3) << 1;
            Op::Branch {
                target: pc.wrapping_add(offset),
                conditional: true,
            }
        }
        0b0010 => match bits.field(7, 6) {
            0b10 => extend(0xFFFF),
            0b11 => extend(0xFF),
            _ => clobber(low),
        },
        0b0100 | 0b1100 if byte == 0 => Op::Unknown,
        0b0100 | 0b0101 => Op::StoreBlock(Block::of_core(with(LR), SP, true, true)),
        0b1100 | 0b1101 => Op::LoadBlock(Block::of_core(with(PC), SP, false, true)),
        0b0110 if bits.field(7, 4) == 0b0111 => Op::DisableInterrupts,
        0b0110 if bits.field(7, 4) == 0b0110 => Op::Nothing,
        0b1010 if bits.field(7, 6) != 0b10 => clobber(low),
        0b1110 => Op::Breakpoint,
        0b1111 if byte & 0xF == 0 => Op::Nothing,
        0b1111 => Op::IfThen(byte as u8),
        _ => Op::Unknown,
    }
}
