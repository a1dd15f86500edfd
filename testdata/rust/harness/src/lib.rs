//! What all the Rust test firmware shares: the probe, a chip, and ways to use up stack.

#![no_std]

pub mod device;
pub mod tasks;

use core::{ffi::c_char, hint::black_box};

use cortex_m_rt as _;

core::arch::global_asm!(include_str!("../../../probe.s"), options(raw));

unsafe extern "C" {
    fn probe_begin(name: *const c_char);
    /// Reports the stack used since the measurement began.
    pub safe fn probe_end();
    /// Ends the run.
    pub safe fn probe_exit(failed: bool) -> !;
}

/// Starts to measure the main stack as a whole.
pub fn begin_system() {
    // SAFETY: the name is a static C string, and nothing lives below SP.
    unsafe { probe_begin(c"system".as_ptr()) }
}

/// Ends the measurement and the run, for code that never returns.
pub fn finish() -> ! {
    probe_end();
    probe_exit(false)
}

/// Runs `then` while `N` written bytes lie in the caller's own frame.
#[inline(always)]
pub fn holding<const N: usize, R>(then: impl FnOnce() -> R) -> R {
    let mut bytes = [0x11_u8; N];
    black_box(&mut bytes);
    let result = then();
    black_box(&mut bytes);
    result
}

/// Writes `N` bytes in a frame of its own.
#[inline(never)]
pub fn burn<const N: usize>() {
    holding::<N, _>(|| ());
}

/// Defines `main`, which runs the set-up in brackets, if any, and then measures each of the functions.
///
/// It calls them directly, because a pointer to one would make it a candidate for indirect calls.
#[macro_export]
macro_rules! measure {
    ($([$setup:expr],)? $($case:ident),+ $(,)?) => {
        #[unsafe(export_name = "main")]
        extern "C" fn measure_all() -> ! {
            $($setup;)?
            $({
                let _: extern "C" fn() = $case;
                // In assembly, so that all three calls see the same SP.
                #[unsafe(naked)]
                extern "C" fn measure_one(name: *const u8) {
                    core::arch::naked_asm!(
                        "push {{r4, lr}}",
                        "bl probe_begin",
                        "bl {case}",
                        "bl probe_end",
                        "pop {{r4, pc}}",
                        case = sym $case,
                    )
                }
                measure_one(concat!(stringify!($case), "\0").as_ptr());
            })+
            $crate::probe_exit(false)
        }
    };
}

/// Defines a panic handler that fails the run and formats nothing.
#[macro_export]
macro_rules! fail_on_panic {
    () => {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            $crate::probe_exit(true)
        }
    };
}
