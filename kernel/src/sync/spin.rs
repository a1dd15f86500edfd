//! Locks of one byte, for values that are seldom or never contended.

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicBool;

use super::lock::{Guard, HoldOff, Interrupts, Lock, Nothing, Protocol, Switching};
use crate::{sched, time};

/// A lock with no queue, no inheritance and no poisoning.
///
/// On one core, spinning would only keep the holder from running. So a task that finds it held
/// tries again at each tick, and a handler panics.
pub type Spin<T> = Lock<T, Flag, Nothing>;
/// Holds a [`Spin`].
pub type SpinGuard<'a, T> = Guard<'a, T, Flag, Nothing>;

/// A [`Spin`] that suspends task switching while it is held.
pub type SpinSchedSafe<T> = Lock<T, Flag, Switching>;
/// Holds a [`SpinSchedSafe`].
pub type SpinSchedSafeGuard<'a, T> = Guard<'a, T, Flag, Switching>;

/// A [`Spin`] that masks the interrupts `I` while it is held.
pub type SpinIrqSafe<T, I> = Lock<T, Flag, Interrupts<I>>;
/// Holds a [`SpinIrqSafe`].
pub type SpinIrqSafeGuard<'a, T, I> = Guard<'a, T, Flag, Interrupts<I>>;

/// A [`Spin`] that suspends task switching and masks the interrupts `I` while it is held.
pub type SpinSchedIrqSafe<T, I> = Lock<T, Flag, (Switching, Interrupts<I>)>;
/// Holds a [`SpinSchedIrqSafe`].
pub type SpinSchedIrqSafeGuard<'a, T, I> = Guard<'a, T, Flag, (Switching, Interrupts<I>)>;

impl<T, H: HoldOff> Lock<T, Flag, H> {
    /// An unlocked spin lock.
    pub const fn new(value: T) -> Self {
        Self::with_protocol(Flag(AtomicBool::new(false)), value)
    }
}

pub struct Flag(AtomicBool);

impl Protocol for Flag {
    #[inline]
    fn acquire(&self) {
        while !self.try_acquire() {
            sched::assert_may_block();
            time::sleep_until(time::get_tick().wrapping_add(1));
        }
    }

    #[inline]
    fn try_acquire(&self) -> bool {
        let held = self.0.swap(true, Relaxed);
        sched::fence();
        !held
    }

    #[inline]
    fn release(&self) {
        sched::fence();
        self.0.store(false, Relaxed);
    }
}
