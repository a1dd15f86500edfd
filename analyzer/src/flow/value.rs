//! Values as expressions over a function's entry state. Equal expressions are the same value.

use std::ops::{Index, Range};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::lists::Lists;
use crate::thumb::{Arithmetic, Reg, SP};

/// A [`Term`], and whether it is stale.
///
/// A stale value was in memory while code ran that could have overwritten it. It is still the
/// best guess, but nothing may be concluded from it without further evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(u32);

impl Value {
    /// What `register` held when the function was entered.
    pub(crate) const fn entry(register: Reg) -> Self {
        Self((register as u32) << 1)
    }

    pub(crate) fn is_stale(self) -> bool {
        self.0 & 1 == 1
    }

    pub(crate) fn fresh(self) -> Self {
        Self(self.0 & !1)
    }

    pub(crate) fn stale_if(self, stale: bool) -> Self {
        Self(self.0 | u32::from(stale))
    }

    /// A number that sorts like the pair of this base and `offset`.
    pub(super) fn order_of(self, offset: i32) -> i64 {
        (i64::from(self.0) << 32) + i64::from(offset)
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Entry(Reg),
    Constant(u32),
    /// The first value is never a constant or another offset.
    Offset(Value, i32),
    Binary(Arithmetic, Value, Value),
    /// What memory held on entry, unless it may have been written since.
    Load {
        address: Value,
        width: u8,
        after_write: bool,
    },
    /// Any of [`Values::inputs`], where paths meet.
    Merge(Origin),
    Opaque(Origin),
}

impl Term {
    fn constant_part(self) -> Option<u32> {
        match self {
            Self::Constant(constant) => Some(constant),
            Self::Offset(base, offset) if base != Value::entry(SP) => Some(offset.cast_unsigned()),
            _ => None,
        }
    }

    /// The term as plain numbers, which hash and compare without a branch.
    #[inline(always)]
    fn key(self) -> (u32, u32, u16) {
        let (variant, small, first, second) = match self {
            Self::Entry(register) => (0, register, 0, 0),
            Self::Constant(constant) => (1, 0, constant, 0),
            Self::Offset(base, offset) => (2, 0, base.0, offset.cast_unsigned()),
            Self::Binary(op, a, b) => (3, op as u8, a.0, b.0),
            Self::Load {
                address,
                width,
                after_write,
            } => (4, width, address.0, after_write.into()),
            Self::Merge(origin) => (5, origin.kind as u8, origin.place, origin.detail),
            Self::Opaque(origin) => (6, origin.kind as u8, origin.place, origin.detail),
        };
        (first, second, u16::from_le_bytes([variant, small]))
    }
}

/// Names a value by the place that makes it, so that a second visit finds the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
// Without padding it leaves room for a term's tag, and terms are most of a flow's memory.
#[repr(Rust, packed)]
pub(crate) struct Origin {
    kind: OriginKind,
    place: u32,
    detail: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum OriginKind {
    Result,
    Call,
    Register,
    Slot,
}

impl Origin {
    fn new(kind: OriginKind, place: u32, detail: u32) -> Self {
        Self {
            kind,
            place,
            detail,
        }
    }

    /// A value of the callee, at the call at `address`.
    pub(super) fn call(address: u32, value: Value) -> Self {
        Self::new(OriginKind::Call, address, value.0)
    }

    pub(super) fn register(point: u32, register: Reg) -> Self {
        Self::new(OriginKind::Register, point, register.into())
    }

    pub(super) fn slot(point: u32, address: Value) -> Self {
        Self::new(OriginKind::Slot, point, address.0)
    }

    /// The address of the instruction whose result it is.
    pub(crate) fn as_result(self) -> Option<u32> {
        (self.kind == OriginKind::Result).then_some(self.place)
    }

    /// The meeting point, and the address of the slot.
    pub(super) fn as_slot(self) -> Option<(u32, Value)> {
        (self.kind == OriginKind::Slot).then_some((self.place, Value(self.detail)))
    }
}

#[derive(Debug)]
pub(crate) struct Values {
    terms: Vec<Term>,
    inputs: Lists<Value>,
    inputs_added: usize,
    ids: FxHashMap<(u32, u32, u16), Value>,
    /// For each term, whether the caller can evaluate it from the entry state.
    is_from_entry: Vec<bool>,
}

impl Index<Value> for Values {
    type Output = Term;

    fn index(&self, value: Value) -> &Term {
        &self.terms[value.index()]
    }
}

impl Values {
    /// With room for `expected` values.
    pub(super) fn new(expected: usize) -> Self {
        let mut values = Self {
            terms: Vec::with_capacity(expected),
            inputs: Lists::Growing(Vec::with_capacity(expected)),
            inputs_added: 0,
            ids: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
            is_from_entry: Vec::with_capacity(expected),
        };
        values.terms.extend((0..15).map(Term::Entry));
        values.is_from_entry.resize(15, true);
        values
    }

    /// Frees what only the making of new values needs.
    pub(super) fn finish(&mut self) {
        (self.ids, self.is_from_entry) = Default::default();
        self.terms = self.terms.to_vec();
        self.inputs.pack();
    }

    /// Each caller makes one kind of term, so inlined it takes no branch on the kind.
    #[inline(always)]
    pub(super) fn intern(&mut self, term: Term) -> Value {
        let next = Value((self.terms.len() as u32) << 1);
        let (first, second, kind) = term.key();
        let value = self.id_or(next, first, second, kind);
        if value == next {
            self.is_from_entry.push(match term {
                Term::Entry(_) | Term::Constant(_) => true,
                Term::Offset(base, _) => self.is_from_entry(base),
                Term::Binary(_, a, b) => self.is_from_entry(a) && self.is_from_entry(b),
                Term::Load { address, .. } => self.is_from_entry(address),
                Term::Merge(_) | Term::Opaque(_) => false,
            });
            self.terms.push(term);
        }
        value
    }

    /// The parts of a key come apart, so that they stay in registers.
    #[inline(never)]
    fn id_or(&mut self, next: Value, first: u32, second: u32, kind: u16) -> Value {
        *self.ids.entry((first, second, kind)).or_insert(next)
    }

    pub(super) fn is_from_entry(&self, value: Value) -> bool {
        self.is_from_entry[value.index()]
    }

    pub(super) fn constant(&mut self, constant: u32) -> Value {
        self.intern(Term::Constant(constant))
    }

    /// The constants among the terms after the first `seen`, which then counts them all.
    pub(super) fn new_constants<'a>(
        &'a self,
        seen: &mut usize,
    ) -> impl Iterator<Item = u32> + use<'a> {
        let recent = &self.terms[std::mem::replace(seen, self.terms.len())..];
        recent.iter().filter_map(|term| match term {
            Term::Constant(constant) => Some(*constant),
            _ => None,
        })
    }

    pub(super) fn opaque(&mut self, address: u32, result: u32) -> Value {
        self.intern(Term::Opaque(Origin::new(
            OriginKind::Result,
            address,
            result,
        )))
    }

    pub(super) fn offset(&mut self, value: Value, by: i32) -> Value {
        let (base, offset) = self.split(value);
        let sum = match (self[base], offset.wrapping_add(by)) {
            (Term::Constant(constant), _) => self.constant(constant.wrapping_add_signed(by)),
            (_, 0) => base,
            (_, offset) => self.intern(Term::Offset(base, offset)),
        };
        sum.stale_if(value.is_stale())
    }

    pub(super) fn binary(&mut self, op: Arithmetic, a: Value, b: Value) -> Value {
        use Arithmetic::{Add, And, AndNot, Or, ShiftLeft, Subtract};
        let frame = self.frame_offset(a);
        match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b)),
            // A stale constant may be an index by now, and a table's address must stay apart.
            (Add, None, Some(b)) if !self.is_stale_constant(a) || b < 0x100 => {
                self.offset(a, b.cast_signed())
            }
            (Add, Some(a), None) if !self.is_stale_constant(b) => self.offset(b, a.cast_signed()),
            (Subtract, None, Some(b)) => self.offset(a, b.cast_signed().wrapping_neg()),
            (ShiftLeft | Or, _, Some(0)) => a,
            (AndNot, _, Some(mask)) if frame.is_some() && is_low_mask(mask) => {
                self.aligned(a, mask)
            }
            (And, _, Some(mask)) if frame.is_some() && is_low_mask(!mask) => self.aligned(a, !mask),
            (ShiftLeft, _, Some(bits @ ..32)) if let Some(pointer) = self.shifted_out(a, b) => {
                self.aligned(pointer, (1 << bits) - 1)
            }
            _ => self.intern(Term::Binary(op, a, b)),
        }
    }

    /// The pointer into the frame of which `value` is the right shift by `bits`.
    fn shifted_out(&self, value: Value, bits: Value) -> Option<Value> {
        let Term::Binary(Arithmetic::ShiftRight, pointer, by) = self[value] else {
            return None;
        };
        (by == bits && self.frame_offset(pointer).is_some()).then_some(pointer)
    }

    /// A pointer into the frame with its low bits cleared, at the lowest place where it can land.
    fn aligned(&mut self, pointer: Value, low_bits: u32) -> Value {
        let offset = self.split(pointer).1;
        self.offset(pointer, -(offset & 3) - (low_bits & !3).cast_signed())
    }

    /// Records that `merge` may be `input`.
    pub(super) fn add_input(&mut self, merge: Value, input: Value) {
        if input != merge && self.inputs.insert(merge.index(), input) {
            self.inputs_added += 1;
        }
    }

    /// A count that grows whenever a merge gains an input.
    pub(super) fn inputs_added(&self) -> usize {
        self.inputs_added
    }

    pub(super) fn forget_inputs_at_meeting_points(&mut self) {
        self.inputs.clear_where(|merge| {
            !matches!(self.terms[merge], Term::Merge(origin) if origin.kind == OriginKind::Call)
        });
    }

    pub(crate) fn inputs(&self, merge: Value) -> &[Value] {
        self.inputs.get(merge.index())
    }

    pub(crate) fn as_constant(&self, value: Value) -> Option<u32> {
        match self[value] {
            Term::Constant(constant) if !value.is_stale() => Some(constant),
            _ => None,
        }
    }

    fn is_stale_constant(&self, value: Value) -> bool {
        value.is_stale() && matches!(self[value], Term::Constant(_))
    }

    /// The value as a fresh base plus a constant.
    pub(crate) fn split(&self, value: Value) -> (Value, i32) {
        match self[value] {
            Term::Offset(base, offset) => (base, offset),
            _ => (value.fresh(), 0),
        }
    }

    /// A pointer, without the `orr #1` that code may apply before it jumps.
    pub(crate) fn without_thumb_bit(&self, value: Value) -> Value {
        match self[value] {
            Term::Binary(Arithmetic::Or, pointer, bit) if self.as_constant(bit) == Some(1) => {
                pointer.stale_if(value.is_stale())
            }
            _ => value,
        }
    }

    /// How far above the entry SP the value points.
    pub(crate) fn frame_offset(&self, value: Value) -> Option<i32> {
        let (base, offset) = self.split(value);
        (base == Value::entry(SP)).then_some(offset)
    }

    /// The number of which the value is a multiple, if it is a scaled index.
    pub(crate) fn scale(&self, value: Value) -> Option<u32> {
        let Term::Binary(op, a, b) = self[value] else {
            return None;
        };
        match (op, self.as_constant(a), self.as_constant(b)) {
            (Arithmetic::ShiftLeft, _, Some(bits)) => 1u32.checked_shl(bits),
            (Arithmetic::Multiply, Some(factor), _) | (Arithmetic::Multiply, _, Some(factor)) => {
                Some(factor.cast_signed().unsigned_abs().max(1))
            }
            (Arithmetic::And, _, Some(mask)) if mask < 1 << 16 => {
                1u32.checked_shl(mask.trailing_zeros())
            }
            _ => None,
        }
    }

    /// The values that are not merges and that `value` may be.
    pub(crate) fn alternatives(&self, value: Value) -> Vec<Value> {
        let mut found = self.closure([value], false);
        found.retain(|&value| !matches!(self[value], Term::Merge(_)));
        found
    }

    /// The `roots`, and all that they are merged or computed from. Loads are not looked into.
    pub(crate) fn ingredients(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        self.closure(roots, true)
    }

    /// The constants among the ingredients. `table + index` is kept as an offset, so those count.
    pub(crate) fn constants_in(&self, roots: impl IntoIterator<Item = Value>) -> Vec<u32> {
        let ingredients = self.ingredients(roots).into_iter();
        ingredients
            .filter_map(|value| self[value].constant_part())
            .collect()
    }

    /// Whether [`Self::constants_in`] could find one in `range`, for any value.
    pub(crate) fn has_constant_in(&self, range: Range<u32>) -> bool {
        let mut constants = self.terms.iter().filter_map(|term| term.constant_part());
        constants.any(|constant| range.contains(&constant))
    }

    fn closure(&self, roots: impl IntoIterator<Item = Value>, with_operands: bool) -> Vec<Value> {
        // One bit for each term when it is fresh, and one for when it is stale.
        let mut seen: SmallVec<[u64; 16]> = smallvec![0; self.terms.len().div_ceil(32)];
        let seen = &mut seen[..];
        let mut add = |found: &mut Vec<Value>, value: Value| {
            let (word, bit) = (&mut seen[value.0 as usize / 64], 1 << (value.0 % 64));
            if *word & bit == 0 {
                *word |= bit;
                found.push(value);
            }
        };
        let (mut found, mut next) = (Vec::with_capacity(32), 0);
        roots.into_iter().for_each(|root| add(&mut found, root));
        while let Some(&value) = found.get(next) {
            let parts = match self[value] {
                Term::Merge(_) => self.inputs(value),
                Term::Offset(base, _) if with_operands => &[base],
                Term::Binary(_, a, b) if with_operands => &[a, b],
                _ => &[],
            };
            for part in parts {
                add(&mut found, part.stale_if(value.is_stale()));
            }
            next += 1;
        }
        found
    }
}

fn is_low_mask(mask: u32) -> bool {
    mask < 1 << 20 && (mask + 1).is_power_of_two()
}
