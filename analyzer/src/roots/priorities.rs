//! Exception priorities, recovered from the code that writes the priority registers.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::flow::{Term, Value, Values};
use crate::program::Program;
use crate::thumb::Arithmetic;

/// The System Control Space, which holds the priority registers.
const SYSTEM_CONTROL: Range<u32> = 0xE000_E000..0xE000_F000;

/// One byte for each exception: the SCB's SHPR from number 4, and the NVIC's IPR from 16.
const REGISTERS: [(Range<u32>, u16); 2] = [
    (0xE000_ED18..0xE000_ED24, 4),
    (0xE000_E400..0xE000_E5F0, 16),
];

/// The exceptions for which every write in the image sets the same constant.
pub(super) fn stored(program: &Program<'_>) -> FxHashMap<u16, u8> {
    let mut written = FxHashMap::<u16, Option<u8>>::default();
    let is_relevant =
        program.map_functions(|id| program.flow(id).values.has_constant_in(SYSTEM_CONTROL));
    for (function, flow) in program.flows().filter(|(id, _)| is_relevant[id.index()]) {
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
            if exception_at(address).is_none() {
                continue;
            }
            let bits = Bits::of(&flow.values, store.value, 0);
            for lane in 0..u32::from(store.width) {
                let Some(number) = exception_at(address.wrapping_add(lane)) else {
                    continue;
                };
                let [zero, one, kept] =
                    [bits.zero, bits.one, bits.kept].map(|mask| (mask >> (8 * lane)) as u8);
                if kept == 0xFF {
                    continue;
                }
                let priority = (zero | one == 0xFF).then_some(one);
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
        [0, 4].iter().any(|&bias| {
            exception_at(base.wrapping_add_signed(offset.wrapping_add(bias))).is_some()
        })
    })
}

/// What is known of each bit of a word.
#[derive(Clone, Copy, Default)]
struct Bits {
    zero: u32,
    one: u32,
    /// Written back as it was read. ARMv6-M can only write these registers as whole words.
    kept: u32,
}

impl Bits {
    fn constant(constant: u32) -> Self {
        Self {
            zero: !constant,
            one: constant,
            kept: 0,
        }
    }

    fn of(values: &Values, value: Value, nesting: u32) -> Self {
        let of = |part| {
            if nesting < 8 {
                Self::of(values, part, nesting + 1)
            } else {
                Self::default()
            }
        };
        match values[value] {
            Term::Constant(constant) if !value.is_stale() => Self::constant(constant),
            Term::Load { address, .. }
                if values.as_constant(address).and_then(exception_at).is_some() =>
            {
                Self {
                    kept: !0,
                    ..Self::default()
                }
            }
            // An addition that cannot carry stands in for an `or`.
            Term::Offset(base, added) if added.cast_unsigned() & !of(base).zero == 0 => {
                of(base).or(Self::constant(added.cast_unsigned()))
            }
            Term::Binary(Arithmetic::Or, a, b) => of(a).or(of(b)),
            Term::Binary(Arithmetic::And, a, b) => of(a).and(of(b)),
            Term::Binary(Arithmetic::AndNot, a, b) => {
                let Self { zero, one, .. } = of(b);
                of(a).and(Self {
                    zero: one,
                    one: zero,
                    kept: 0,
                })
            }
            _ => Self::default(),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            zero: self.zero | other.zero,
            one: self.one & other.one,
            kept: self.kept & other.one | other.kept & self.one,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            zero: self.zero & other.zero,
            one: self.one | other.one,
            kept: self.kept & other.zero | other.kept & self.zero,
        }
    }
}
