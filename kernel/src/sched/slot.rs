//! Tasks as small numbers, so that a set of them is one word and needs no links.

use core::ops::{BitAnd, Index, IndexMut};
use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicU32;

use crate::config::MAX_TASK_NUMBER;

/// A place in the task table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot(u8);

impl Slot {
    /// The idle task is created first and never ends.
    pub(crate) const IDLE: Self = Self(0);

    #[inline(always)]
    pub(crate) const fn new(number: u8) -> Self {
        Self(number)
    }

    #[inline(always)]
    pub(crate) const fn number(self) -> u8 {
        self.0
    }

    /// The remainder changes no slot. It spares a bounds check, and with it a path to a panic.
    #[inline(always)]
    const fn index(self) -> usize {
        self.0 as usize % MAX_TASK_NUMBER
    }
}

/// One value for each slot.
#[repr(transparent)]
pub(crate) struct PerTask<T>([T; MAX_TASK_NUMBER]);

impl<T> PerTask<T> {
    pub(crate) const fn new(values: [T; MAX_TASK_NUMBER]) -> Self {
        Self(values)
    }
}

impl<T> Index<Slot> for PerTask<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &T {
        &self.0[slot.index()]
    }
}

impl<T> IndexMut<Slot> for PerTask<T> {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        &mut self.0[slot.index()]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SlotSet(u32);

impl SlotSet {
    pub(crate) const EMPTY: Self = Self(0);
    pub(crate) const ALL: Self = Self(u32::MAX >> (32 - MAX_TASK_NUMBER));

    #[inline(always)]
    pub(crate) const fn of(slot: Slot) -> Self {
        Self(1 << slot.index())
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub(crate) fn contains(self, slot: Slot) -> bool {
        !(self & Self::of(slot)).is_empty()
    }

    #[inline(always)]
    pub(crate) fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, slot: Slot) {
        self.0 |= Self::of(slot).0;
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, slot: Slot) {
        *self = self.without(Self::of(slot));
    }

    #[inline(always)]
    pub(crate) fn iter(mut self) -> impl Iterator<Item = Slot> {
        core::iter::from_fn(move || {
            let lowest = (!self.is_empty()).then(|| Slot(self.0.trailing_zeros() as u8));
            self.0 &= self.0.wrapping_sub(1);
            lowest
        })
    }
}

impl BitAnd for SlotSet {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// A set that any context may change, with or without the scheduler's lock.
pub(crate) struct SharedSlotSet(AtomicU32);

impl SharedSlotSet {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> SlotSet {
        SlotSet(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn add(&self, slots: SlotSet) {
        self.0.fetch_or(slots.0, Relaxed);
    }

    /// Whether the slot was there. Of several contexts that race, one is told so.
    #[inline(always)]
    pub(crate) fn remove(&self, slot: Slot) -> bool {
        SlotSet(self.0.fetch_and(!SlotSet::of(slot).0, Relaxed)).contains(slot)
    }

    #[cfg(feature = "soft-lock")]
    pub(crate) fn take(&self) -> SlotSet {
        SlotSet(self.0.swap(0, Relaxed))
    }
}
