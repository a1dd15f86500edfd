//! The registers and the known memory at one point of a function.

use std::cmp::Ordering;
use std::sync::Arc;

use super::value::{Origin, Term, Value, Values};
use crate::thumb::{Arithmetic, LR, Reg, SP};

const FRAME: Value = Value::entry(SP);

/// Known contents of memory: in the frame, or behind a pointer that the caller can evaluate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot {
    pub base: Value,
    pub offset: i32,
    pub width: u8,
    pub value: Value,
}

impl Slot {
    fn key(&self) -> (Value, i32) {
        (self.base, self.offset)
    }

    fn order(&self) -> i64 {
        self.base.order_of(self.offset)
    }

    pub(super) fn is_in_own_frame(&self) -> bool {
        self.base == FRAME && self.offset < 0
    }

    /// Its address, if it holds the merge that was made for it at `point`.
    fn merged_at(&self, values: &Values, point: u32) -> Option<Value> {
        let Term::Merge(origin) = values[self.value] else {
            return None;
        };
        let (own, address) = origin.as_slot()?;
        (own == point && values.split(address) == self.key()).then_some(address)
    }

    /// No pointer leads to a saved LR. Other pushed registers may only make room for variables.
    fn is_return_address(&self) -> bool {
        self.base == FRAME && self.value == Value::entry(LR)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct State {
    pub registers: [Value; 15],
    /// Sorted by base and offset. Shared between states until one of them writes.
    slots: Arc<Vec<Slot>>,
    /// The lowest offset in the frame to which other code may hold a pointer.
    exposed: i32,
    /// Whether a pointer may be used to reach below where it points, as C's `container_of` does.
    reaches_down: bool,
    /// Whether memory outside the frame may differ from what it held on entry.
    pub has_written: bool,
    /// Whether some write is not among the slots.
    pub has_unlisted_writes: bool,
}

impl State {
    pub(super) fn on_entry(reaches_down: bool) -> Self {
        Self {
            registers: std::array::from_fn(|register| Value::entry(register as Reg)),
            slots: Arc::default(),
            exposed: i32::MAX,
            reaches_down,
            has_written: false,
            has_unlisted_writes: false,
        }
    }

    pub(crate) fn register(&self, register: Reg) -> Value {
        self.registers[usize::from(register)]
    }

    /// Bytes below the entry SP.
    pub(super) fn depth(&self, values: &Values) -> i32 {
        values.split(self.register(SP)).1.wrapping_neg()
    }

    /// The constants that pass `test`, in the scratch registers and in slots that are not stale.
    pub(super) fn fresh_constants(&self, values: &Values, test: impl Fn(u32) -> bool) -> Vec<u32> {
        let held = self.registers[..4]
            .iter()
            .chain(self.slots.iter().map(|slot| &slot.value));
        held.filter_map(|&value| values.as_constant(value))
            .filter(|&constant| test(constant))
            .collect()
    }

    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    fn slots_mut(&mut self) -> &mut Vec<Slot> {
        /// Each call keeps a copy, so a copy must not double at the first store.
        const SPARE: usize = 4;
        if Arc::strong_count(&self.slots) > 1 {
            let mut own = Vec::with_capacity(self.slots.len() + SPARE);
            own.extend_from_slice(&self.slots);
            self.slots = Arc::new(own);
        }
        Arc::make_mut(&mut self.slots)
    }

    fn position(&self, base: Value, offset: i32) -> usize {
        let wanted = base.order_of(offset);
        self.slots.partition_point(|slot| slot.order() < wanted)
    }

    /// The positions of the slots that overlap `length` bytes at `base + offset`.
    fn overlapping(&self, base: Value, offset: i32, length: u32) -> std::ops::Range<usize> {
        let start = self.position(base, offset);
        let reaches_in = |slot: &Slot| {
            slot.base == base && slot.offset.saturating_add(slot.width.into()) > offset
        };
        let before = self.slots[..start].last().is_some_and(reaches_in);
        let end = base.order_of(offset.saturating_add_unsigned(length));
        let inside = self.slots[start..]
            .iter()
            .take_while(|slot| slot.order() < end);
        start - usize::from(before)..start + inside.count()
    }

    /// What was last stored at exactly this place.
    pub(crate) fn stored(&self, base: Value, offset: i32, width: u8) -> Option<Value> {
        let slot = self.slots.get(self.position(base, offset))?;
        // Outside the stack, an interrupt handler may have stored something else since.
        (slot.key() == (base, offset) && slot.width == width)
            .then(|| slot.value.stale_if(base != FRAME))
    }

    /// Whether a place without a slot may have changed since the function was entered.
    pub(crate) fn may_have_changed(&self, base: Value, offset: i32) -> bool {
        let is_private = base == FRAME && (0..self.exposed).contains(&offset);
        self.has_written && !is_private || !self.overlapping(base, offset, 4).is_empty()
    }

    /// Whether the word at `address` is the saved LR.
    pub(super) fn is_return_address(&self, values: &Values, address: Value) -> bool {
        let (base, offset) = values.split(address);
        self.slots[self.overlapping(base, offset, 4)]
            .iter()
            .any(Slot::is_return_address)
    }

    pub(super) fn load(&self, values: &mut Values, address: Value, width: u8) -> Value {
        let (base, offset) = values.split(address);
        let value = match self.stored(base, offset, width) {
            Some(word) if width == 4 => word,
            Some(narrow) => {
                let mask = values.constant((1 << (8 * width)) - 1);
                values.binary(Arithmetic::And, narrow, mask)
            }
            None => {
                let after_write =
                    base == FRAME && offset < 0 || self.may_have_changed(base, offset);
                values.intern(Term::Load {
                    address: address.fresh(),
                    width,
                    after_write,
                })
            }
        };
        value.stale_if(address.is_stale())
    }

    pub(super) fn store(&mut self, values: &Values, address: Value, width: u8, value: Value) {
        const MOST_SLOTS: usize = 2048;
        self.expose(values, value);
        let (base, offset) = values.split(address);
        if values.as_constant(address).is_some() {
            return;
        }
        if base != FRAME
            && width == 4
            && (values.split(self.register(SP)).1 + 1..=0).contains(&self.exposed)
            && values
                .ingredients([base])
                .iter()
                .any(|part| part.fresh() == FRAME)
        {
            // An index into the frame may be counted from either end of its array.
            self.expose(values, self.register(SP));
        }
        let is_listed = values.is_from_entry(base) && self.slots.len() < MOST_SLOTS;
        if !is_listed
            || address.is_stale()
            || base != FRAME && !matches!(values[base], Term::Entry(_))
        {
            self.make_exposed_stale();
        }
        if base != FRAME {
            self.has_written = true;
            self.make_stale(|slot| slot.base != FRAME && slot.base != base);
        }
        if !is_listed || address.is_stale() {
            self.has_unlisted_writes = true;
        }
        let replaced = self.overlapping(base, offset, width.into());
        let slot = Slot {
            base,
            offset,
            width,
            value: value.stale_if(address.is_stale()),
        };
        if is_listed || !replaced.is_empty() {
            let slots = self.slots_mut();
            match (is_listed, replaced.len()) {
                (true, 0) => slots.insert(replaced.start, slot),
                (true, 1) => slots[replaced.start] = slot,
                _ => _ = slots.splice(replaced, is_listed.then_some(slot)),
            }
        }
    }

    /// `length` bytes at `address` now hold something unknown.
    pub(super) fn overwrite(&mut self, values: &Values, address: Value, length: u32) {
        let (base, offset) = values.split(address);
        let is_own = base == FRAME && offset.saturating_add_unsigned(length) <= 0;
        if !is_own || address.is_stale() {
            self.expose(values, address);
            self.write_anywhere();
        }
        let replaced = self.overlapping(base, offset, length);
        if !replaced.is_empty() {
            self.slots_mut().drain(replaced);
        }
    }

    /// Code ran that may write wherever it holds a pointer.
    pub(super) fn write_anywhere(&mut self) {
        self.has_written = true;
        self.has_unlisted_writes = true;
        self.make_exposed_stale();
    }

    /// If `value` points into the frame, it is from now on used in ways that are not followed.
    pub(super) fn expose(&mut self, values: &Values, value: Value) {
        // Below SP it is what a callee left behind, a pointer into a frame that is gone.
        let lowest = values.split(self.register(SP)).1;
        if let Some(offset) = values
            .frame_offset(value)
            .filter(|&offset| offset >= lowest)
        {
            self.exposed = self
                .exposed
                .min(if self.reaches_down { lowest } else { offset });
        }
    }

    fn make_exposed_stale(&mut self) {
        let exposed = self.exposed;
        self.make_stale(|slot| {
            slot.base != FRAME || slot.offset >= exposed && !slot.is_return_address()
        });
    }

    fn make_stale(&mut self, affected: impl Fn(&Slot) -> bool) {
        if self
            .slots
            .iter()
            .any(|slot| !slot.value.is_stale() && affected(slot))
        {
            for slot in self.slots_mut() {
                slot.value = slot.value.stale_if(affected(slot));
            }
        }
    }

    /// The state that covers both `self` and `other`, where paths meet at `point`.
    pub(super) fn merge(&self, other: &Self, values: &mut Values, point: u32) -> Self {
        let mut merged = Self {
            exposed: self.exposed.min(other.exposed),
            has_written: self.has_written || other.has_written,
            has_unlisted_writes: self.has_unlisted_writes || other.has_unlisted_writes,
            ..self.clone()
        };
        for register in 0..15 {
            let pair = [self.register(register), other.register(register)];
            merged.registers[usize::from(register)] =
                merged.either(values, pair, |_| Origin::register(point, register));
        }
        if self.slots == other.slots {
            return merged;
        }
        let mut slots = Vec::with_capacity(self.slots.len());
        for place in side_by_side(&self.slots, &other.slots) {
            let (slot, other_value) = match place {
                Side::Both(own, theirs) if own.width == theirs.width => (own, theirs.value),
                Side::Left(only) | Side::Right(only)
                    if only.is_in_own_frame() && !is_worth_keeping(values, only.value) =>
                {
                    continue;
                }
                Side::Both(own, _) | Side::Left(own) => (own, other.load_at(values, own)),
                Side::Right(theirs) => (theirs, self.load_at(values, theirs)),
            };
            let origin = |values: &mut Values| match values[slot.value] {
                Term::Merge(own) if slot.merged_at(values, point).is_some() => own,
                _ => Origin::slot(point, values.offset(slot.base, slot.offset)),
            };
            slots.push(Slot {
                value: merged.either(values, [slot.value, other_value], origin),
                ..slot
            });
        }
        if slots != *self.slots {
            merged.slots = Arc::new(slots);
        }
        merged
    }

    /// What this state holds in the place of another's slot.
    fn load_at(&self, values: &mut Values, place: Slot) -> Value {
        let address = values.offset(place.base, place.offset);
        self.load(values, address, place.width)
    }

    /// Makes what `incoming` holds an input of the merges that this state made at `point`.
    pub(super) fn add_inputs_from(&self, incoming: &Self, values: &mut Values, point: u32) {
        for (register, merge) in (0..).zip(self.registers) {
            if values[merge] == Term::Merge(Origin::register(point, register)) {
                values.add_input(merge.fresh(), incoming.register(register));
            }
        }
        for slot in self.slots.iter() {
            if let Some(address) = slot.merged_at(values, point) {
                let input = incoming.load(values, address, slot.width);
                values.add_input(slot.value.fresh(), input);
            }
        }
    }

    fn either(
        &mut self,
        values: &mut Values,
        [a, b]: [Value; 2],
        origin: impl FnOnce(&mut Values) -> Origin,
    ) -> Value {
        if a.fresh() == b.fresh() {
            return a.stale_if(b.is_stale());
        }
        let origin = origin(values);
        let merge = if values[a] == Term::Merge(origin) {
            a.fresh()
        } else {
            values.intern(Term::Merge(origin))
        };
        for input in [a, b] {
            self.expose(values, input);
            values.add_input(merge, input);
        }
        // Once stale it stays so, or a loop would never settle.
        merge.stale_if(a == merge.stale_if(true))
    }
}

/// Which of two states have a slot at some place.
enum Side {
    Left(Slot),
    Right(Slot),
    Both(Slot, Slot),
}

fn side_by_side<'a>(mut left: &'a [Slot], mut right: &'a [Slot]) -> impl Iterator<Item = Side> {
    std::iter::from_fn(move || {
        let order = |slots: &[Slot]| slots.first().map_or(i64::MAX, Slot::order);
        Some(match order(left).cmp(&order(right)) {
            Ordering::Less => Side::Left(*left.split_off_first()?),
            Ordering::Greater => Side::Right(*right.split_off_first()?),
            Ordering::Equal => Side::Both(*left.split_off_first()?, *right.split_off_first()?),
        })
    })
}

/// Whether a slot that only one of two paths has written could still explain a call.
fn is_worth_keeping(values: &Values, value: Value) -> bool {
    match values[value] {
        Term::Constant(constant) => constant > 0x3F,
        Term::Merge(origin) => origin.as_slot().is_some(),
        _ => values.frame_offset(value).is_some(),
    }
}
