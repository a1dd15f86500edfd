//! What follows a panic.

#![no_std]
#![no_main]

extern crate alloc;

mod hopeless;
mod misuse;
mod restart;
mod unwinding;

#[hopter::task::main]
fn main(_: cortex_m::Peripherals) -> ! {
    hopter_test_firmware::run(&[
        hopeless::CASES,
        misuse::CASES,
        restart::CASES,
        unwinding::CASES,
    ])
}

/// Runs a function when it is dropped.
struct OnDrop(fn());

impl Drop for OnDrop {
    fn drop(&mut self) {
        (self.0)();
    }
}
