//! A bounded queue for contexts that nest. Nobody waits: a handler that preempts an operation
//! works on the cells beside it, and treats the one in use as not yet available.

#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::{AtomicBool, AtomicUsize};

use crate::sched::fence;

pub(super) struct Ring<T, const N: usize> {
    /// How many pops and pushes have begun. Both wrap, which is why `N` is a power of two.
    popped: AtomicUsize,
    pushed: AtomicUsize,
    /// Set when a push has ended, and cleared when a pop has.
    filled: [AtomicBool; N],
    cells: [UnsafeCell<MaybeUninit<T>>; N],
}

// SAFETY: `claim` gives each cell to one context at a time, and values are only moved.
unsafe impl<T: Send, const N: usize> Sync for Ring<T, N> {}

impl<T, const N: usize> Ring<T, N> {
    pub(super) const fn new() -> Self {
        const {
            assert!(
                N.is_power_of_two(),
                "a channel's capacity must be a power of two"
            )
        };
        Self {
            popped: AtomicUsize::new(0),
            pushed: AtomicUsize::new(0),
            filled: [const { AtomicBool::new(false) }; N],
            cells: [const { UnsafeCell::new(MaybeUninit::uninit()) }; N],
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.pushed
            .load(Relaxed)
            .wrapping_sub(self.popped.load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn push(&self, value: T) -> Result<(), T> {
        let has_room = |position: usize| {
            position.wrapping_sub(self.popped.load(Relaxed)) < N
                && !self.filled[position % N].load(Relaxed)
        };
        let Some(position) = claim(&self.pushed, has_room) else {
            return Err(value);
        };
        // SAFETY: the cell is empty. No pop takes it before it is marked, and until that pop has
        // begun, no push comes round to it again.
        unsafe { (*self.cells[position % N].get()).write(value) };
        fence();
        self.filled[position % N].store(true, Relaxed);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn pop(&self) -> Option<T> {
        let has_value = |position: usize| {
            position != self.pushed.load(Relaxed) && self.filled[position % N].load(Relaxed)
        };
        let position = claim(&self.popped, has_value)?;
        // SAFETY: the cell is filled. No push takes it before the mark is cleared, and until that
        // push has begun, no pop comes round to it again.
        let value = unsafe { (*self.cells[position % N].get()).assume_init_read() };
        fence();
        self.filled[position % N].store(false, Relaxed);
        Some(value)
    }
}

/// Takes the next position from `counter`, if it is `available`. The answer counts only if no
/// handler has moved the counter meanwhile.
#[inline(always)]
fn claim(counter: &AtomicUsize, available: impl Fn(usize) -> bool) -> Option<usize> {
    loop {
        let position = counter.load(Relaxed);
        fence();
        let available = available(position);
        fence();
        if !available && counter.load(Relaxed) == position {
            return None;
        }
        if available
            && counter
                .compare_exchange(position, position.wrapping_add(1), Relaxed, Relaxed)
                .is_ok()
        {
            fence();
            return Some(position);
        }
    }
}

impl<T, const N: usize> Drop for Ring<T, N> {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}
