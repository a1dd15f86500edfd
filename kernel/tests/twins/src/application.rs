//! Each `IS_FAULTY` chooses between a fault and its repair. It exits with 0 if its panic was caught.

#![allow(unsafe_code)]

use core::arch::naked_asm;
use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hopter::debug::semihosting::terminate;
use hopter::interrupt::declare::handler;
use hopter::sync::{Semaphore, Spin};
use hopter::unwind::unw_catch::catch_unwind;
use hopter::{task, time};

use crate::IS_FAULTY;

static DROPS: AtomicU32 = AtomicU32::new(0);
static CATCHES: AtomicU32 = AtomicU32::new(0);
static READINGS: Semaphore = Semaphore::new(1, 0);
static TOTAL: Spin<u32> = Spin::new(0);

#[task::main]
fn main(_: cortex_m::Peripherals) {
    task::build().set_entry(catcher).spawn().unwrap();
    task::build().set_entry(summer).spawn().unwrap();
    task::build().set_entry(logger).spawn().unwrap();
    time::sleep_ms(50).unwrap();
    terminate((DROPS.load(Relaxed), CATCHES.load(Relaxed)) == (2, 1));
}

fn catcher() {
    CATCHES.fetch_add(catch_unwind(unwound::outer).is_err().into(), Relaxed);
}

struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Relaxed);
    }
}

/// A panic passes every call that these make to each other.
mod unwound {
    use super::{Counted, IS_FAULTY, black_box, with_table, without_table};

    #[inline(never)]
    pub(super) fn outer() {
        let _counted = Counted;
        if IS_FAULTY {
            without_table(floats)
        } else {
            with_table(floats)
        }
    }

    #[inline(never)]
    extern "C-unwind" fn floats() {
        let ratio = black_box(1.5_f32) * 3.0;
        large_frame();
        black_box(ratio);
    }

    #[inline(never)]
    fn large_frame() {
        let mut buffer = [0_u8; 300];
        black_box(&mut buffer);
        inner(black_box(&buffer[..0]));
        black_box(&mut buffer);
    }

    #[inline(never)]
    fn inner(bytes: &[u8]) {
        let _counted = Counted;
        black_box(bytes[3]);
    }
}

#[unsafe(naked)]
extern "C-unwind" fn without_table(callback: extern "C-unwind" fn()) {
    naked_asm!("push {{r4, lr}}", "blx r0", "pop {{r4, pc}}")
}

#[unsafe(naked)]
extern "C-unwind" fn with_table(callback: extern "C-unwind" fn()) {
    naked_asm!(
        ".fnstart",
        ".save {{r4, lr}}",
        "push {{r4, lr}}",
        "blx r0",
        "pop {{r4, pc}}",
        ".fnend"
    )
}

#[handler(TIMER0)]
fn sample() {
    *TOTAL.lock() += 1;
    if IS_FAULTY {
        READINGS.up();
    } else {
        _ = READINGS.try_up_allow_isr();
    }
}

fn summer() {
    match TOTAL.try_lock() {
        Some(mut total) => *total += 1,
        None => rest(),
    }
    let mut total = TOTAL.lock();
    if IS_FAULTY {
        cortex_m::interrupt::free(|_| black_box(&mut *total));
        rest();
    }
    *total += 1;
    drop(total);
    rest();
}

#[inline(never)]
fn rest() {
    time::sleep_ms(1).unwrap();
}

struct Log;

impl Log {
    #[inline(never)]
    fn flush(&mut self) {
        black_box(&mut [0_u8; 700]);
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if IS_FAULTY {
            self.flush();
        }
    }
}

fn logger() {
    let mut log = Log;
    if !IS_FAULTY {
        log.flush();
    }
}
