//! Stacks that grow, and what follows an overflow.

#![no_std]
#![no_main]

extern crate alloc;

mod deferral;
mod exhaustion;
mod stacklets;

use core::hint::black_box;

use hopter::task::{self, TaskBuilder};
use hopter_test_firmware::{Counter, allow_panic};

#[task::main]
fn main(_: cortex_m::Peripherals) -> ! {
    allow_panic("stack overflow");
    hopter_test_firmware::run(&[deferral::CASES, exhaustion::CASES, stacklets::CASES])
}

const LIMIT: usize = 512;
/// About what a level of [`descend`] takes.
const LEVEL: usize = 72;

static LEVELS: Counter = Counter::new();

fn limited<F: FnOnce() + Send + 'static>(entry: F) -> TaskBuilder<F> {
    task::build().set_stack_limit(LIMIT).set_entry(entry)
}

#[inline(never)]
fn descend(levels: u32) {
    let mut frame = [0_u8; 56];
    LEVELS.increment();
    if black_box(levels) > 1 {
        descend(levels - 1);
    }
    black_box(&mut frame);
}

/// Goes well past [`LIMIT`], and comes back.
fn overflow() {
    descend(20);
}
