//! The time from a panic or an overflow to the entry of the new instance, as in the paper's Table 4.

#![no_std]
#![no_main]

use core::hint::black_box;
use core::panic::PanicInfo;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hopter::debug::semihosting::{dbg_print, terminate};
use hopter::{task, time::sleep_ms};
use hopter_bench_firmware::report;
use hopter_support::timer::{self, now};

const LIMIT: usize = 1024;

/// 0 until the first instance fails.
static FAILED_AT: AtomicU32 = AtomicU32::new(0);
static RESTARTED_AT: AtomicU32 = AtomicU32::new(0);

struct Local;

impl Drop for Local {
    fn drop(&mut self) {
        black_box(());
    }
}

#[inline(never)]
fn descend(depth: u32, overflows: bool) {
    let _local = Local;
    if depth > 1 {
        return descend(depth - 1, overflows);
    }
    FAILED_AT.store(now(), Relaxed);
    if overflows { too_large() } else { panic!() }
}

#[inline(never)]
fn too_large() {
    black_box(&mut [0_u8; LIMIT]);
}

#[task::main]
fn main(_: cortex_m::Peripherals) {
    timer::start_stopwatch();
    for (depth, name) in [(1, "1"), (4, "4"), (10, "10")] {
        for (cause, overflows) in [("panic", false), ("overflow", true)] {
            for (way, is_concurrent) in [("concurrent", true), ("in_place", false)] {
                let cycles = restart(black_box(depth), black_box(overflows), is_concurrent);
                dbg_print!("{}_{}_", cause, way);
                report(name, cycles, 1);
            }
        }
    }
    terminate(true);
}

fn restart(depth: u32, overflows: bool, is_concurrent: bool) -> u32 {
    FAILED_AT.store(0, Relaxed);
    let entry = move || match (now(), FAILED_AT.load(Relaxed)) {
        (_, 0) => descend(depth, overflows),
        (entered, _) => RESTARTED_AT.store(entered, Relaxed),
    };
    let task = task::build()
        .set_stack_limit(LIMIT)
        .disable_dynamic_stack()
        .set_entry(entry);
    sleep_ms(1).unwrap();
    match is_concurrent {
        true => task.spawn_restartable(),
        false => task.spawn_restartable_no_concur(),
    }
    .unwrap();
    sleep_ms(10).unwrap();
    RESTARTED_AT.load(Relaxed) - FAILED_AT.load(Relaxed)
}

/// Printing is no part of recovery.
#[hopter::debug::panic_hook]
fn stay_silent(_: &PanicInfo) {}
