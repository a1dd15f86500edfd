//! Which types may cross between tasks. The compiler checks all of it.

use alloc::rc::Rc;
use core::cell::Cell;

use hopter::interrupt::mask::HeldInterrupt;
use hopter::sync::{CeilingMutex, Consumer, Mutex, MutexGuard, Producer, Spin, SpinSchedSafeGuard};
use hopter_test_firmware::LowIrq;
use stable_deref_trait::StableDeref;

macro_rules! is {
    ($bound:path: $($type:ty),+) => {
        const _: () = {
            const fn check<T: $bound>() {}
            $(check::<$type>();)+
        };
    };
}

/// A type with the bound has two implementations of `Unique`, and the call is ambiguous.
macro_rules! is_not {
    ($bound:path: $($type:ty),+) => {
        const _: () = {
            trait Unique<Marker> {
                fn check() {}
            }
            impl<T> Unique<()> for T {}
            impl<T: $bound> Unique<u8> for T {}
            $(let _ = <$type as Unique<_>>::check;)+
        };
    };
}

is!(Sync: Mutex<Cell<u8>>, Spin<Cell<u8>>, Producer<Cell<u8>, 2>, MutexGuard<'static, u8>);
is!(Send: Mutex<Cell<u8>>, Consumer<Cell<u8>, 2>);
is!(StableDeref: MutexGuard<'static, u8>, SpinSchedSafeGuard<'static, u8>);
is_not!(Sync: Mutex<Rc<u8>>, Spin<Rc<u8>>, CeilingMutex<Rc<u8>>, MutexGuard<'static, Cell<u8>>);
is_not!(Send: Mutex<Rc<u8>>, Producer<Rc<u8>, 2>, MutexGuard<'static, u8>, HeldInterrupt<LowIrq>);
