//! Masking chosen interrupts for a while. Masks nest, and may end in any order. An interrupt that
//! comes meanwhile stays pending.

use core::marker::PhantomData;

use super::line::Line;
use crate::sched;

/// One interrupt or several that can be masked: a type from [`irq!`](super::declare::irq), or a
/// tuple of up to ten.
pub trait MaskableIrq: Sized {
    /// Masks the interrupts until the result is dropped.
    fn mask() -> HeldInterrupt<Self> {
        HeldInterrupt {
            _token: Self::__hold(),
            stays: PhantomData,
        }
    }

    /// What unmasks the interrupts when it is dropped.
    #[doc(hidden)]
    type Token;

    #[doc(hidden)]
    fn __hold() -> Self::Token;
}

/// While it exists, the interrupts `I` are masked.
#[must_use = "the interrupt is unmasked at once if this is not kept"]
pub struct HeldInterrupt<I: MaskableIrq> {
    _token: I::Token,
    stays: PhantomData<*const ()>,
}

/// Declares a type that stands for an interrupt: `irq!(Tim2Irq, pac::Interrupt::TIM2)`.
#[doc(hidden)]
#[macro_export]
macro_rules! __irq {
    ($name:ident, $interrupt:expr $(,)?) => {
        /// An interrupt that can be masked.
        pub struct $name;

        impl $crate::interrupt::mask::MaskableIrq for $name {
            type Token = $crate::__private::Masked;

            fn __hold() -> Self::Token {
                $crate::__private::Masked::new($crate::__private::InterruptNumber::number(
                    $interrupt,
                ))
            }
        }
    };
}

/// One mask on one interrupt.
#[doc(hidden)]
pub struct Masked(Line);

impl Masked {
    #[inline(never)]
    pub fn new(number: u16) -> Self {
        match Line::new(number) {
            Some(line) if sched::enter(|_| line.mask()) => Self(line),
            _ => panic!("an interrupt does not exist, or is masked 64 times over"),
        }
    }
}

impl Drop for Masked {
    #[inline(never)]
    fn drop(&mut self) {
        sched::enter(|_| self.0.unmask());
    }
}

macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: MaskableIrq, $($rest: MaskableIrq),+> MaskableIrq for ($first, $($rest),+) {
            type Token = ($first::Token, $($rest::Token),+);

            fn __hold() -> Self::Token {
                ($first::__hold(), $($rest::__hold()),+)
            }
        }
        tuples!($($rest)+);
    };
}
tuples!(A B C D E F G H I J);

#[cfg(not(armv6m))]
pub use all::AllIrqExceptSvc;

#[cfg(not(armv6m))]
mod all {
    use core::sync::atomic::Ordering::Relaxed;

    use portable_atomic::AtomicUsize;

    use crate::arch::{self, switch::Suspension};
    use crate::config::{IRQ_DISABLE_BASEPRI_PRIORITY, IRQ_ENABLE_BASEPRI_PRIORITY};

    /// Every interrupt from `IRQ_MAX_PRIORITY` down, the tick included. It suspends switching too.
    pub struct AllIrqExceptSvc;

    pub struct Token {
        _suspension: Suspension,
    }

    static DEPTH: AtomicUsize = AtomicUsize::new(0);

    impl super::MaskableIrq for AllIrqExceptSvc {
        type Token = Token;

        fn __hold() -> Token {
            let suspension = Suspension::new();
            DEPTH.fetch_add(1, Relaxed);
            arch::set_mask(IRQ_DISABLE_BASEPRI_PRIORITY);
            Token {
                _suspension: suspension,
            }
        }
    }

    impl Drop for Token {
        fn drop(&mut self) {
            crate::sched::fence();
            if DEPTH.fetch_sub(1, Relaxed) == 1 {
                arch::set_mask(IRQ_ENABLE_BASEPRI_PRIORITY);
            }
        }
    }
}
