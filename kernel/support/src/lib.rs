//! The few drivers that the applications, tests and benchmarks need on QEMU.
//!
//! The timers and the UART are the micro:bit's on ARMv6-M, and the MPS2's otherwise.

#![no_std]
#![allow(unsafe_code)]

pub mod host;
pub mod stack;
pub mod timer;
pub mod uart;

use cortex_m::peripheral::NVIC;
use hopter::board::Interrupt;

/// Gives an interrupt its priority, and enables it.
pub fn enable(interrupt: Interrupt, priority: u8) {
    // SAFETY: no program here relies on an interrupt's priority or mask before it has called this.
    unsafe {
        cortex_m::Peripherals::steal()
            .NVIC
            .set_priority(interrupt, priority);
        NVIC::unmask(interrupt);
    }
}

/// Raises an interrupt. If nothing holds it back, its handler has run on return.
pub fn raise(interrupt: Interrupt) {
    NVIC::pend(interrupt);
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
}

/// The registers of one device.
#[derive(Clone, Copy)]
struct Device(usize);

impl Device {
    #[inline(always)]
    fn read(self, offset: usize) -> u32 {
        // SAFETY: this crate names only registers of the board, which nothing else drives.
        unsafe { ((self.0 + offset) as *const u32).read_volatile() }
    }

    #[inline(always)]
    fn write(self, offset: usize, value: u32) {
        // SAFETY: as in `read`. None of the devices can write to memory.
        unsafe { ((self.0 + offset) as *mut u32).write_volatile(value) }
    }
}
