//! What stands in for the unwinder below the `unwind` rung, where a panic halts the system.

use core::panic::PanicInfo;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::debug::fault::{Fault, halt};

#[inline(always)]
pub(crate) fn contain(root: impl FnOnce()) -> Result<(), ()> {
    root();
    Ok(())
}

#[inline(always)]
pub(crate) fn is_unwinding() -> bool {
    false
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    // The hook itself may panic.
    if !REPORTED.load(Relaxed) {
        REPORTED.store(true, Relaxed);
        crate::debug::report::panic(info);
    }
    halt(Fault::Panic)
}

/// What code that was compiled to unwind refers to.
#[cfg(panic = "unwind")]
#[allow(unsafe_code)]
mod never_called {
    #[lang = "eh_personality"]
    extern "C" fn personality() {}

    #[unsafe(export_name = "_Unwind_Resume")]
    extern "C" fn resume() -> ! {
        super::halt(super::Fault::Panic)
    }
}
