//! The one lock type behind every mutex and spin lock: a value, a protocol that excludes other
//! holders, and something that is held off meanwhile.

#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use stable_deref_trait::StableDeref;

use crate::arch::switch::Suspension;
use crate::interrupt::mask::{HeldInterrupt, MaskableIrq};

/// The way in which holders exclude each other. Only this crate can name the trait. A lock is sound
/// as long as its protocol admits one holder at a time.
pub trait Protocol {
    #[track_caller]
    fn acquire(&self);
    fn try_acquire(&self) -> bool;
    fn release(&self);
}

/// Something that is held off for as long as a lock is held.
pub trait HoldOff {
    type Held;
    fn hold_off() -> Self::Held;
}

pub struct Nothing;
pub struct Switching;
pub struct Interrupts<I>(PhantomData<I>);

impl HoldOff for Nothing {
    type Held = ();
    #[inline(always)]
    fn hold_off() {}
}

impl HoldOff for Switching {
    type Held = Suspension;
    #[inline(always)]
    fn hold_off() -> Suspension {
        Suspension::new()
    }
}

impl<I: MaskableIrq> HoldOff for Interrupts<I> {
    type Held = HeldInterrupt<I>;
    fn hold_off() -> Self::Held {
        I::mask()
    }
}

impl<A: HoldOff, B: HoldOff> HoldOff for (A, B) {
    /// Backwards, so that they end in the opposite order to that in which they began.
    type Held = (B::Held, A::Held);
    fn hold_off() -> Self::Held {
        let first = A::hold_off();
        (B::hold_off(), first)
    }
}

/// A value that one task or handler at a time can use. It goes by its aliases, such as
/// [`Mutex`](super::Mutex) and [`Spin`](super::Spin).
pub struct Lock<T: ?Sized, P, H> {
    pub(super) protocol: P,
    held_off: PhantomData<fn() -> H>,
    value: UnsafeCell<T>,
}

// SAFETY: the protocol admits one holder at a time, so the value only ever moves between contexts.
unsafe impl<T: ?Sized + Send, P: Sync, H> Sync for Lock<T, P, H> {}

impl<T, P, H> Lock<T, P, H> {
    pub(super) const fn with_protocol(protocol: P, value: T) -> Self {
        Self {
            protocol,
            held_off: PhantomData,
            value: UnsafeCell::new(value),
        }
    }

    /// Takes the value out.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized, P: Protocol, H: HoldOff> Lock<T, P, H> {
    /// Takes the lock, and blocks if it is held.
    ///
    /// # Panics
    ///
    /// If it is held and the caller cannot block, as in a handler.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> Guard<'_, T, P, H> {
        let held = H::hold_off();
        self.protocol.acquire();
        Guard {
            lock: self,
            _held: held,
            stays: PhantomData,
        }
    }

    /// Takes the lock if it is free. Works in a handler.
    #[inline]
    pub fn try_lock(&self) -> Option<Guard<'_, T, P, H>> {
        let held = H::hold_off();
        self.protocol.try_acquire().then(|| Guard {
            lock: self,
            _held: held,
            stays: PhantomData,
        })
    }

    /// The value, which needs no lock while nobody else can reach it.
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    /// Releases the lock without its guard. What the guard holds off stays held off.
    ///
    /// # Safety
    ///
    /// The guard is never used or dropped. A handler may release only what a handler has locked.
    pub unsafe fn force_unlock(&self) {
        self.protocol.release();
    }
}

/// Access to the value in a [`Lock`]. Dropping it releases the lock, also during unwinding.
#[must_use = "the lock is released at once if the guard is not kept"]
pub struct Guard<'a, T: ?Sized, P: Protocol, H: HoldOff> {
    lock: &'a Lock<T, P, H>,
    _held: H::Held,
    /// A lock is released by the context that took it.
    stays: PhantomData<*const ()>,
}

// SAFETY: a shared guard gives out only `&T`.
unsafe impl<T: ?Sized + Sync, P: Protocol, H: HoldOff> Sync for Guard<'_, T, P, H> {}

// SAFETY: the value lies in the lock, which is borrowed and so cannot move.
unsafe impl<T: ?Sized, P: Protocol, H: HoldOff> StableDeref for Guard<'_, T, P, H> {}

impl<T: ?Sized, P: Protocol, H: HoldOff> Deref for Guard<'_, T, P, H> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this is the lock's only guard.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T: ?Sized, P: Protocol, H: HoldOff> DerefMut for Guard<'_, T, P, H> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the lock's only guard, and it is borrowed mutably.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T: ?Sized, P: Protocol, H: HoldOff> Drop for Guard<'_, T, P, H> {
    #[inline]
    fn drop(&mut self) {
        self.lock.protocol.release();
    }
}

impl<T: ?Sized + fmt::Debug, P: Protocol, H: HoldOff> fmt::Debug for Guard<'_, T, P, H> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

/// A lock that a [`CondVar`](super::CondVar) can take again after waiting.
pub trait Lockable {
    /// What holds the lock.
    type Guard<'a>
    where
        Self: 'a;

    /// Takes the lock.
    fn relock(&self) -> Self::Guard<'_>;
}

/// A guard that a [`CondVar`](super::CondVar) can give up while it waits.
pub trait UnlockableGuard<'a>: Sized {
    /// What the guard holds.
    type Lock: Lockable<Guard<'a> = Self> + ?Sized + 'a;

    /// Releases the lock, and returns it.
    fn unlock(guard: Self) -> &'a Self::Lock;
}

impl<T: ?Sized, P: Protocol, H: HoldOff> Lockable for Lock<T, P, H> {
    type Guard<'a>
        = Guard<'a, T, P, H>
    where
        Self: 'a;

    fn relock(&self) -> Self::Guard<'_> {
        self.lock()
    }
}

impl<'a, T: ?Sized, P: Protocol, H: HoldOff> UnlockableGuard<'a> for Guard<'a, T, P, H> {
    type Lock = Lock<T, P, H>;

    fn unlock(guard: Self) -> &'a Self::Lock {
        guard.lock
    }
}
