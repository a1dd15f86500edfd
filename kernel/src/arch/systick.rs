//! The timer behind the 1 ms tick.

use cortex_m::peripheral::{SYST, syst::SystClkSource};

use crate::config::SYSTICK_FREQUENCY_HZ;

pub(crate) const CYCLES_PER_TICK: u32 = SYSTICK_FREQUENCY_HZ / 1000;

pub(super) fn start(timer: &mut SYST) {
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CYCLES_PER_TICK - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

/// The cycles since the last tick, and whether a tick has passed since the previous call.
pub(crate) fn phase() -> (u32, bool) {
    const COUNTFLAG: u32 = 1 << 16;
    let before = SYST::get_current();
    // SAFETY: the read clears COUNTFLAG, which nothing else in the kernel uses.
    let wrapped = unsafe { (*SYST::PTR).csr.read() } & COUNTFLAG != 0;
    // The counter runs down, and a tick begins as it reaches 0.
    match if wrapped { SYST::get_current() } else { before } {
        0 => (0, wrapped),
        left => (CYCLES_PER_TICK.wrapping_sub(left), wrapped),
    }
}
