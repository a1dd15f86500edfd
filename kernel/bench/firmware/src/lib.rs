//! What the benchmarks share. `../freertos/bench.c` does the same things in the same order.

#![no_std]

use hopter::debug::semihosting::dbg_println;
use hopter::task;
use hopter_support::timer::now;

pub const ROUNDS: u32 = 10_000;

/// Tells the host that `count` operations took `cycles` in all.
pub fn report(name: &str, cycles: u32, count: u32) {
    dbg_println!("{} {} {}", name, cycles, count);
}

/// Times `round`, which does the operation `per_round` times.
#[inline(always)]
pub fn time(name: &str, per_round: u32, mut round: impl FnMut()) {
    let start = now();
    for _ in 0..ROUNDS {
        round();
    }
    report(name, now() - start, ROUNDS * per_round);
}

/// A restartable task, as an application would have.
pub fn spawn(priority: u8, entry: impl FnOnce() + Clone + Send + Sync + 'static) {
    task::build()
        .set_priority(priority)
        .set_entry(entry)
        .spawn_restartable()
        .unwrap();
}
