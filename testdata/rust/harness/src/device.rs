//! A chip with six interrupts that only software raises, so that it fits every QEMU board.

use cortex_m::interrupt::InterruptNumber;

pub use Interrupt as interrupt;

/// ARMv6-M, the one target without atomics, has two. Most small ARMv7-M chips have three.
pub const NVIC_PRIO_BITS: u8 = if cfg!(target_has_atomic = "32") { 3 } else { 2 };

#[derive(Clone, Copy)]
pub enum Interrupt {
    UART,
    ADC,
    TIMER,
    RADIO,
    SWI0,
    SWI1,
}

// SAFETY: each variant has a number of its own, which is its place in `__INTERRUPTS`.
unsafe impl InterruptNumber for Interrupt {
    fn number(self) -> u16 {
        self as u16
    }
}

unsafe extern "C" {
    fn UART();
    fn ADC();
    fn TIMER();
    fn RADIO();
    fn SWI0();
    fn SWI1();
}

#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [unsafe extern "C" fn(); 6] = [UART, ADC, TIMER, RADIO, SWI0, SWI1];

/// Pends `interrupt`. If it may preempt, it has run by the time this returns.
#[inline(always)]
pub fn raise(interrupt: Interrupt) {
    cortex_m::peripheral::NVIC::pend(interrupt);
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
}
