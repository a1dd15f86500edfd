//! Counts the instructions of one second of hovering, for `scripts/bench`.
//!
//! The least urgent task runs a loop of known length whenever nothing else has work. What is left
//! of the second, less the simulator's share, belongs to the flight software and the kernel.

#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::peripheral::SYST;
use hopter::config::SYSTICK_FREQUENCY_HZ;
use hopter::debug::semihosting::{dbg_println, terminate};
use hopter::{task, time::sleep_ms};

use crate::{commander, simulator};

const SPIN_INSTRUCTIONS: u32 = 3;

static SPINS: AtomicU32 = AtomicU32::new(0);
static EXEMPT_CYCLES: AtomicU32 = AtomicU32::new(0);

/// Leaves the time until it is dropped out of the count. No tick may fall into it.
pub(crate) struct Exempt(u32);

impl Exempt {
    pub(crate) fn start() -> Self {
        Self(SYST::get_current())
    }
}

impl Drop for Exempt {
    fn drop(&mut self) {
        EXEMPT_CYCLES.fetch_add(self.0.wrapping_sub(SYST::get_current()), Relaxed);
    }
}

fn spin() {
    // SAFETY: it only stores words to the counter.
    unsafe {
        core::arch::asm!("2: adds r0, #1", "str r0, [r1]", "b 2b", in("r0") 0, in("r1") SPINS.as_ptr(), options(noreturn));
    }
}

pub(crate) fn count_busy_instructions() {
    sleep_ms(3000).unwrap();
    task::build()
        .set_priority(15)
        .set_entry(spin)
        .spawn()
        .unwrap();
    EXEMPT_CYCLES.store(0, Relaxed);
    sleep_ms(1000).unwrap();
    let cycles = SYSTICK_FREQUENCY_HZ - EXEMPT_CYCLES.load(Relaxed);
    dbg_println!("window {} 1", cycles);
    dbg_println!("spare {} 1", SPINS.load(Relaxed) * SPIN_INSTRUCTIONS);
    terminate(simulator::TRUTH.lock().position.distance(commander::HOVER) < 0.3);
}
