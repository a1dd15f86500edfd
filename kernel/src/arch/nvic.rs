//! The enable bits of the interrupt controller. Unlike `cortex_m::NVIC`, these cannot panic.

const SET_ENABLE: usize = 0xE000_E100;
const CLEAR_ENABLE: usize = 0xE000_E180;

fn locate(bank: usize, interrupt: u8) -> (*mut u32, u32) {
    let word = bank + 4 * usize::from(interrupt / 32);
    (word as *mut u32, 1 << (interrupt % 32))
}

pub(crate) fn is_enabled(interrupt: u8) -> bool {
    let (word, bit) = locate(SET_ENABLE, interrupt);
    // SAFETY: the word lies in the controller's bank, and reading it has no effect.
    unsafe { word.read_volatile() & bit != 0 }
}

/// On return the interrupt's handler cannot start.
pub(crate) fn disable(interrupt: u8) {
    let (word, bit) = locate(CLEAR_ENABLE, interrupt);
    // SAFETY: the word lies in the controller's bank, and the write affects one interrupt.
    unsafe { word.write_volatile(bit) };
    super::synchronize();
}

/// Only for an interrupt that was enabled when [`disable`] was called.
pub(crate) fn enable_again(interrupt: u8) {
    let (word, bit) = locate(SET_ENABLE, interrupt);
    // SAFETY: as in `disable`. The application had enabled the interrupt itself.
    unsafe { word.write_volatile(bit) };
    super::synchronize();
}
