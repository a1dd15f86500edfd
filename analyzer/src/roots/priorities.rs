//! Exception priorities, recovered from the code that writes the priority registers.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::flow::{Term, Value, Values};
use crate::program::Program;
use crate::thumb::Arithmetic;

/// One byte for each exception: the SCB's SHPR from number 4, and the NVIC's IPR from 16.
const REGISTERS: [(Range<u32>, u16); 2] = [
    (0xE000_ED18..0xE000_ED24, 4),
    (0xE000_E400..0xE000_E5F0, 16),
];

/// The exceptions for which every write in the image sets the same constant.
pub(super) fn stored(program: &Program<'_>) -> FxHashMap<u16, u8> {
    let mut written = FxHashMap::<u16, Option<u8>>::default();
    for (function, flow) in program.flows() {
        for store in &flow.stores {
            let Some(address) = flow.values.as_constant(store.address) else {
                // A store that depends on arguments is seen again, with them, in each caller.
                let is_replayed = flow.summary.writes_to(&flow.values, store.address)
                    && !program.callers(function).is_empty();
                let is_near = |constant: &u32| {
                    (0xE000_E100..=0xE000_E5F0).contains(constant)
                        || (0xE000_ED00..0xE000_ED24).contains(constant)
                };
                if !is_replayed
                    && flow
                        .values
                        .constants_in([store.address])
                        .iter()
                        .any(is_near)
                    && is_priority_store(&flow.values, store.address)
                {
                    return FxHashMap::default();
                }
                continue;
            };
            for lane in 0..u32::from(store.width) {
                let Some(number) = exception_at(address.wrapping_add(lane)) else {
                    continue;
                };
                let priority = match byte(&flow.values, store.value, lane, 0) {
                    Byte::Kept => continue,
                    Byte::Known(priority) => Some(priority),
                    Byte::Unknown => None,
                };
                written
                    .entry(number)
                    .and_modify(|earlier| *earlier = earlier.filter(|_| *earlier == priority))
                    .or_insert(priority);
            }
        }
    }
    written
        .into_iter()
        .filter_map(|(number, priority)| Some((number, priority?)))
        .collect()
}

fn exception_at(address: u32) -> Option<u16> {
    let (range, first) = REGISTERS
        .iter()
        .find(|(range, _)| range.contains(&address))?;
    Some(first + (address - range.start) as u16)
}

/// Whether an indexed address is based on a priority register. The constant may be in two parts.
fn is_priority_store(values: &Values, address: Value) -> bool {
    let (base, offset) = values.split(address);
    let mut bases = values.constants_in([base]).into_iter().chain([0]);
    bases.any(|base| {
        [0, 4]
            .iter()
            .any(|&bias| exception_at(base.wrapping_add_signed(offset + bias)).is_some())
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Known(u8),
    /// Written back as it was read. ARMv6-M can only write these registers as whole words.
    Kept,
    Unknown,
}

fn byte(values: &Values, value: Value, lane: u32, nesting: u32) -> Byte {
    match values[value] {
        Term::Constant(constant) if !value.is_stale() => {
            Byte::Known((constant >> (8 * lane)) as u8)
        }
        Term::Load { address, .. }
            if values.as_constant(address).and_then(exception_at).is_some() =>
        {
            Byte::Kept
        }
        // An addition that cannot carry stands in for an `or`.
        Term::Offset(base, constant) if nesting < 8 => match (
            byte(values, base, lane, nesting + 1),
            (constant >> (8 * lane)) as u8,
        ) {
            (own, 0) => own,
            (Byte::Known(0), added) => Byte::Known(added),
            _ => Byte::Unknown,
        },
        Term::Binary(op, a, b) if nesting < 8 => match (
            op,
            byte(values, a, lane, nesting + 1),
            byte(values, b, lane, nesting + 1),
        ) {
            (
                Arithmetic::And | Arithmetic::AndNot | Arithmetic::Or,
                Byte::Known(a),
                Byte::Known(b),
            ) => Byte::Known(op.apply(a.into(), b.into()) as u8),
            (Arithmetic::And, Byte::Known(0), _)
            | (Arithmetic::And, _, Byte::Known(0))
            | (Arithmetic::AndNot, _, Byte::Known(0xFF)) => Byte::Known(0),
            (Arithmetic::Or, Byte::Known(0xFF), _) | (Arithmetic::Or, _, Byte::Known(0xFF)) => {
                Byte::Known(0xFF)
            }
            (Arithmetic::And, Byte::Known(0xFF), other)
            | (Arithmetic::And, other, Byte::Known(0xFF))
            | (Arithmetic::AndNot | Arithmetic::Or, other, Byte::Known(0))
            | (Arithmetic::Or, Byte::Known(0), other) => other,
            _ => Byte::Unknown,
        },
        _ => Byte::Unknown,
    }
}
