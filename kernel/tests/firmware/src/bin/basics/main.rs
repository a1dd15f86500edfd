//! What every rung of the feature ladder does.

#![no_std]
#![no_main]

extern crate alloc;

mod bounds;
mod faults;
mod heap;
mod interrupts;
mod locks;
mod signals;
mod tasks;
mod time;

#[hopter::task::main]
fn main(_: cortex_m::Peripherals) -> ! {
    hopter_test_firmware::run(&[
        faults::CASES,
        heap::CASES,
        interrupts::CASES,
        locks::CASES,
        signals::CASES,
        tasks::CASES,
        time::CASES,
    ])
}
