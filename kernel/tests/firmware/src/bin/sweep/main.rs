//! Steps a task's limit by 8 bytes through each workload, under a timer's interrupts, until the
//! workload fits. Its first stacklet changes size too, so that the boundaries fall everywhere.
//!
//! The kernel is built with fences, and halts if a stacklet's is written. For each workload this
//! prints how many limits made it overflow.

#![no_std]
#![no_main]

extern crate alloc;

mod ledger;
mod workloads;

use core::panic::PanicInfo;
use core::sync::atomic::Ordering::SeqCst;

use hopter::board::Interrupt;
use hopter::config::IRQ_NORMAL_PRIORITY;
use hopter::debug::get_free_heap_size;
use hopter::debug::segmented_stack::{get_active_stacklet_count, get_stack_extend_count};
use hopter::debug::semihosting::{dbg_eprintln, dbg_println, terminate};
use hopter::interrupt::declare::handler;
use hopter::task;
use hopter_support::timer::TIMER0;
use portable_atomic::AtomicU32;

use workloads::{LOCK, WORKLOADS};

const WORKER: u8 = 5;
/// Below that of a task that unwinds.
const LEAST_URGENT: u8 = 14;

static STARTS: AtomicU32 = AtomicU32::new(0);
static OVERFLOWS: AtomicU32 = AtomicU32::new(0);
static INTERRUPTS: AtomicU32 = AtomicU32::new(0);

#[task::main]
fn main(_: cortex_m::Peripherals) {
    task::change_current_priority(LEAST_URGENT).unwrap();
    hopter_support::enable(Interrupt::TIMER0, IRQ_NORMAL_PRIORITY);
    TIMER0.start(500);
    for &(name, workload) in WORKLOADS {
        let limits = (8..).step_by(8);
        let count = limits
            .take_while(|&limit| overflows(name, workload, limit))
            .count();
        dbg_println!("{} {}", name, count);
    }
    terminate(INTERRUPTS.load(SeqCst) > 1000 && get_stack_extend_count() > 1000);
}

/// Runs the workload to its end or to its restart, and checks what it leaves behind.
#[inline(never)]
fn overflows(name: &str, workload: fn(), limit: usize) -> bool {
    STARTS.store(0, SeqCst);
    OVERFLOWS.store(0, SeqCst);
    let heap = get_free_heap_size();
    let entry = move || {
        if STARTS.fetch_add(1, SeqCst) == 0 {
            workload();
        }
    };
    let builder = task::build().set_priority(WORKER).set_entry(entry);
    let builder = builder
        .set_stack_limit(limit)
        .set_stack_init_size(limit * 37 % 2048);
    match limit % 16 {
        0 => builder.spawn_restartable(),
        _ => builder.spawn_restartable_no_concur(),
    }
    .unwrap();

    let overflows = OVERFLOWS.load(SeqCst);
    let fault = match ledger::audit() {
        Err(fault) => fault,
        Ok(()) if STARTS.load(SeqCst) != overflows + 1 => "the task did not restart",
        Ok(()) if LOCK.try_lock().is_none() => "the lock is still held",
        Ok(()) if get_active_stacklet_count() != 0 => "a stacklet is still in use",
        Ok(()) if get_free_heap_size() != heap => "the heap is not back at its level",
        Ok(()) => return overflows > 0,
    };
    dbg_eprintln!("{} at a limit of {}: {}", name, limit, fault);
    terminate(false)
}

#[hopter::debug::panic_hook]
fn count_overflow(info: &PanicInfo) {
    if info.message().as_str() != Some("stack overflow") {
        dbg_eprintln!(info.message().as_str().unwrap_or("an assertion failed"));
        terminate(false);
    }
    OVERFLOWS.fetch_add(1, SeqCst);
}

#[handler(TIMER0)]
fn interrupt() {
    TIMER0.stop();
    TIMER0.acknowledge();
    let count = INTERRUPTS.fetch_add(1, SeqCst);
    // A function with a guard, which a handler must pass straight through.
    assert!(workloads::triangle(2) == 3, "a wrong result in the handler");
    TIMER0.start(700 + count * 131 % 1009);
}
