//! Atomics before each access to which a handler may run.

use std::cell::Cell;
pub(crate) use std::sync::atomic::{Ordering, compiler_fence};

use crate::explorer::preemption_point;

pub(crate) struct Atomic<T>(Cell<T>);
pub(crate) type AtomicBool = Atomic<bool>;
pub(crate) type AtomicUsize = Atomic<usize>;

impl<T: Copy + PartialEq> Atomic<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }

    pub(crate) fn load(&self, _: Ordering) -> T {
        preemption_point();
        self.0.get()
    }

    pub(crate) fn store(&self, value: T, _: Ordering) {
        preemption_point();
        self.0.set(value);
    }

    pub(crate) fn compare_exchange(
        &self,
        old: T,
        new: T,
        order: Ordering,
        _: Ordering,
    ) -> Result<T, T> {
        match self.load(order) {
            found if found == old => Ok(self.0.replace(new)),
            found => Err(found),
        }
    }
}
