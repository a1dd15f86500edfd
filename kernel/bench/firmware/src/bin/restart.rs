//! The time from a panic to the entry of the new instance, as in the paper's Table 4.

#![no_std]
#![no_main]

use core::hint::black_box;
use core::panic::PanicInfo;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hopter::debug::semihosting::terminate;
use hopter::{task, time::sleep_ms};
use hopter_bench_firmware::report;
use hopter_support::timer::{self, now};

const CASES: [(u32, &str, &str); 3] = [
    (1, "concurrent_1", "in_place_1"),
    (4, "concurrent_4", "in_place_4"),
    (10, "concurrent_10", "in_place_10"),
];

/// 0 until the first instance fails.
static FAILED_AT: AtomicU32 = AtomicU32::new(0);

struct Local;

impl Drop for Local {
    fn drop(&mut self) {
        black_box(());
    }
}

#[inline(never)]
fn descend(depth: u32) {
    let _local = Local;
    if depth > 1 {
        descend(depth - 1);
    } else if black_box(true) {
        FAILED_AT.store(now(), Relaxed);
        panic!();
    }
}

#[task::main]
fn main(_: cortex_m::Peripherals) {
    timer::start_stopwatch();
    for (depth, concurrent, in_place) in CASES {
        for name in [concurrent, in_place] {
            FAILED_AT.store(0, Relaxed);
            let task = task::build().set_stack_limit(1024).set_entry(move || {
                match (now(), FAILED_AT.load(Relaxed)) {
                    (_, 0) => descend(depth),
                    (entered, failed) => report(name, entered - failed, 1),
                }
            });
            sleep_ms(1).unwrap();
            if name == concurrent {
                task.spawn_restartable()
            } else {
                task.spawn_restartable_no_concur()
            }
            .unwrap();
            sleep_ms(10).unwrap();
        }
    }
    terminate(true);
}

/// Printing is no part of recovery.
#[hopter::debug::panic_hook]
fn stay_silent(_: &PanicInfo) {}
