//! A function as a list of instructions and stretches of data, each with its cause.

use std::ops::Range;

use super::Cause;
use super::hopter;
use crate::image::Image;
use crate::thumb::{self, Access, Arithmetic, Op, Operand, PC};

#[derive(Debug)]
pub(super) struct Line {
    pub range: Range<u32>,
    /// `None` for data: a word of a literal pool, or part of a table.
    pub op: Option<Op>,
    pub is_comparison: bool,
    /// Whether it is in an IT block.
    pub is_conditional: bool,
    pub cause: Cause,
}

/// Lines in order of address. They cover the range that they were read from.
pub(super) struct Listing(pub Vec<Line>);

impl Listing {
    pub(super) fn read(image: &Image<'_>, range: Range<u32>, cause: Cause) -> Self {
        let (mut lines, mut at, mut left_in_block) = (Vec::new(), range.start, 0u32);
        let mut unmarked_data_end = 0;
        while at < range.end {
            let data_end = image.symbols.end_of_data(at);
            let data_end = data_end.or((at < unmarked_data_end).then_some(unmarked_data_end));
            let instruction = match data_end {
                None => thumb::decode(image.bytes_at(at), at),
                Some(_) => None,
            };
            let end = match instruction {
                Some(instruction) => at.saturating_add(instruction.length),
                None => (at | 3).saturating_add(1).min(data_end.unwrap_or(u32::MAX)),
            };
            let op = instruction.map(|instruction| instruction.op);
            lines.push(Line {
                range: at..end.min(range.end),
                op,
                is_comparison: instruction.is_some_and(|it| it.op == Op::Nothing && it.sets_flags),
                is_conditional: left_in_block > 0,
                cause,
            });
            left_in_block = match op {
                Some(Op::IfThen(mask)) => 4u32.saturating_sub(mask.trailing_zeros()),
                _ => left_in_block.saturating_sub(1),
            };
            if hopter::ends_with_request(&lines) {
                unmarked_data_end = end.saturating_add(hopter::OPERAND_BYTES);
            }
            at = end;
        }
        Self(lines)
    }

    /// The index of the line that holds `address`.
    pub(super) fn find(&self, address: u32) -> Option<usize> {
        let index = self.0.partition_point(|line| line.range.end <= address);
        let line = self.0.get(index)?;
        line.range.contains(&address).then_some(index)
    }

    /// The indices of the lines that start in `range`.
    pub(super) fn within(&self, range: &Range<u32>) -> Range<usize> {
        let position = |at| self.0.partition_point(|line| line.range.start < at);
        position(range.start)..position(range.end.max(range.start))
    }

    /// The addresses that the code forms, each with the index of the line that completes it.
    ///
    /// A lone `movw` is a number: where flash starts at 0, it would often pass for an address.
    pub(super) fn addresses(&self, image: &Image<'_>) -> Vec<(usize, u32)> {
        let (mut found, mut low_halves) = (Vec::new(), [None; 16]);
        let mut formed = [None; 16];
        for (index, line) in self.0.iter().enumerate() {
            let address = match line.op {
                Some(Op::Move(register, Operand::Immediate(low))) => {
                    low_halves[usize::from(register)] = Some(low & 0xFFFF);
                    None
                }
                Some(Op::MoveTop(register, high)) => {
                    low_halves[usize::from(register)].map(|low| u32::from(high) << 16 | low)
                }
                Some(Op::Address(_, address)) => Some(address),
                Some(Op::Compute(
                    Arithmetic::Add,
                    _,
                    Operand::Register(base),
                    Operand::Immediate(offset),
                )) => {
                    formed[usize::from(base)].and_then(|anchor| past_anchor(image, anchor, offset))
                }
                _ => line.literal().and_then(|literal| image.word(literal)),
            };
            found.extend(address.map(|address| (index, address)));
            if let Some(
                Op::Move(to, _)
                | Op::MoveTop(to, _)
                | Op::Compute(_, to, ..)
                | Op::Load(Access { register: to, .. }),
            ) = line.op
            {
                formed[usize::from(to)] = address;
            }
            // Assembly often has its literal pool behind the end of the function.
            let pool = line.literal().filter(|&at| self.find(at).is_none());
            found.extend(pool.map(|address| (index, address)));
        }
        found
    }
}

/// GCC reaches a file's constants from the first of them, its section anchor.
fn past_anchor(image: &Image<'_>, anchor: u32, offset: u32) -> Option<u32> {
    let first = image
        .symbols
        .object_at(anchor)
        .filter(|first| first.address == anchor)?;
    let is_unnamed =
        |&address: &u32| image.is_constant(address) && image.symbols.object_at(address).is_none();
    anchor
        .checked_add(offset)
        .filter(|_| offset >= first.size)
        .filter(is_unnamed)
}

impl Line {
    /// The address of the literal that it loads.
    pub(super) fn literal(&self) -> Option<u32> {
        match self.op? {
            Op::Load(Access {
                base: PC,
                offset: Operand::Immediate(offset),
                ..
            }) => Some((self.range.start.wrapping_add(4) & !3).wrapping_add(offset)),
            _ => None,
        }
    }
}
