//! Takes addresses apart into a pointer, a constant offset and a run-time index.

use smallvec::{SmallVec, smallvec};

use crate::flow::{Term, Value, Values};
use crate::image::Image;
use crate::thumb::Arithmetic;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pointer {
    Value(Value),
    /// A table whose address is kept as the offset of its index.
    Table(u32),
}

/// `pointer + offset + any multiple of stride`
#[derive(Debug, Clone, Copy)]
pub(super) struct Part {
    pub pointer: Pointer,
    pub offset: i32,
    pub stride: u32,
    /// Whether the other operand of a sum may be the pointer instead.
    pub is_guess: bool,
}

pub(super) fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// The alternatives that `value` is made of, or nothing if it is neither a sum nor a merge.
/// `is_typed` breaks the tie between two operands that could each be the pointer.
pub(super) fn parts(
    image: &Image<'_>,
    values: &Values,
    value: Value,
    is_typed: impl Fn(Value) -> bool,
) -> SmallVec<[Part; 2]> {
    let part = |pointer, offset, stride| Part {
        pointer,
        offset,
        stride,
        is_guess: false,
    };
    match values[value] {
        Term::Offset(base, offset) => {
            let table = offset.cast_unsigned();
            let is_address = table >= 0x40 && image.section_at(table).is_some();
            match index_stride(values, base)
                .or((table > 0xFFFF).then_some((0, 1)))
                .filter(|_| is_address)
            {
                Some((start, stride)) => smallvec![part(Pointer::Table(table), start, stride)],
                None => smallvec![part(Pointer::Value(base), offset, 0)],
            }
        }
        Term::Binary(Arithmetic::Add, a, b) => {
            let is_address = |value| {
                values.frame_offset(value).is_some()
                    || matches!(values[value], Term::Constant(0x100..))
            };
            let ordered = [(a, b), (b, a)];
            if let Some((pointer, (start, stride))) = ordered
                .iter()
                .find_map(|&(pointer, index)| Some((pointer, index_stride(values, index)?)))
            {
                return smallvec![part(Pointer::Value(pointer), start, stride)];
            }
            let known = ordered
                .iter()
                .map(|pair| pair.0)
                .find(|&pointer| is_address(pointer));
            let guess = if is_typed(b) && !is_typed(a) { b } else { a };
            smallvec![Part {
                is_guess: known.is_none(),
                ..part(Pointer::Value(known.unwrap_or(guess)), 0, 1)
            }]
        }
        Term::Binary(Arithmetic::Subtract, pointer, index) => {
            let (start, stride) = index_stride(values, index).unwrap_or((0, 1));
            smallvec![part(Pointer::Value(pointer), start.wrapping_neg(), stride)]
        }
        Term::Merge(_) => {
            let (stride, starts) = induction(values, value);
            starts
                .into_iter()
                .map(|start| part(Pointer::Value(start), 0, stride))
                .collect()
        }
        _ => SmallVec::new(),
    }
}

/// The step by which a loop advances a merged value, and the values that it starts from.
fn induction(values: &Values, merge: Value) -> (u32, SmallVec<[Value; 2]>) {
    let inputs = values.inputs(merge);
    let advance = |input: Value| {
        Some(values.split(input)).filter(|(base, by)| *base == merge.fresh() && *by != 0)
    };
    let steps: SmallVec<[i32; 2]> = inputs
        .iter()
        .filter_map(|&input| advance(input))
        .map(|(_, by)| by)
        .collect();
    let starts = inputs
        .iter()
        .copied()
        .filter(|&input| advance(input).is_none());
    (
        steps
            .iter()
            .fold(0, |stride, by| gcd(stride, by.unsigned_abs())),
        starts.collect(),
    )
}

/// If the value can only be an index: its remainder, and the step by which it varies.
fn index_stride(values: &Values, value: Value) -> Option<(i32, u32)> {
    const MOST_PARTS: usize = 24;
    let (mut start, mut stride) = (None, 0);
    let (mut pending, mut seen) = (vec![(value, 0i32)], Vec::<(Value, i32)>::new());
    while let Some((value, offset)) = pending.pop() {
        let (base, own) = values.split(value);
        let mut offset = offset.wrapping_add(own);
        if let Some(&(_, earlier)) = seen.iter().find(|(other, _)| *other == base) {
            stride = gcd(stride, offset.abs_diff(earlier));
            continue;
        }
        seen.push((base, offset));
        match values[base] {
            _ if seen.len() > MOST_PARTS => return None,
            Term::Merge(_) => {
                pending.extend(values.inputs(base).iter().map(|&input| (input, offset)));
                continue;
            }
            Term::Constant(constant) if constant.cast_signed().unsigned_abs() < 0x100 => {
                offset = offset.wrapping_add_unsigned(constant);
                stride = if value.is_stale() { 1 } else { stride };
            }
            Term::Load { width: 1 | 2, .. } => stride = 1,
            _ => stride = gcd(stride, values.scale(base)?),
        }
        stride = gcd(stride, offset.abs_diff(*start.get_or_insert(offset)));
    }
    let stride = stride.max(1);
    Some((start?.checked_rem(stride.cast_signed())?, stride))
}
