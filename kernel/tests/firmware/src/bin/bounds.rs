//! Tasks that take their deepest paths under a timer's interrupts. For each, it prints the size of
//! its stack and how much of that was written.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::hint::black_box;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hopter::debug::semihosting::{dbg_eprintln, dbg_println, terminate};
use hopter::sync::{Mailbox, Mutex};
use hopter::{task, time};
use hopter_support::stack;

static DONE: Mailbox = Mailbox::new();
static FAILED: AtomicBool = AtomicBool::new(false);

/// Runs the workload in a restartable task, whose second instance reports on the first.
macro_rules! measure {
    ($workload:ident, $builder:expr) => {
        let entry = || {
            if FAILED.load(Relaxed) {
                FAILED.store(false, Relaxed);
                return report(stringify!($workload));
            }
            FAILED.store(true, Relaxed);
            stack::paint();
            $workload();
        };
        $builder
            .set_entry(entry)
            .spawn_restartable_no_concur()
            .unwrap();
        DONE.wait();
    };
}

#[task::main]
fn main(_: cortex_m::Peripherals) {
    measure!(formats, task::build().set_priority(3).set_stack_limit(3000));
    measure!(allocates, task::build());
    measure!(drops_deeply, task::build().set_priority(5));
    measure!(recurses, task::build().set_stack_limit(1500));
    terminate(true);
}

/// Printing would be deeper than some workloads, so another task does it.
#[inline(never)]
fn report(name: &'static str) {
    let (size, used) = stack::usage();
    let print = move || {
        dbg_println!("{} {} {}", name, size, used);
        DONE.notify_allow_isr();
    };
    task::build().set_entry(print).spawn().unwrap();
}

/// Keeps `N` bytes of stack in use until a tick has interrupted it.
#[inline(never)]
fn occupy<const N: usize>() {
    let mut frame = [0_u8; N];
    let start = time::get_tick();
    while time::get_tick() == start {
        black_box(&mut frame);
    }
}

#[inline(never)]
fn formats() {
    dbg_eprintln!("{:?} {:>8}", black_box(Some((1, "two"))), black_box(3_u64));
    panic!("on purpose");
}

#[inline(never)]
fn allocates() {
    static LOCK: Mutex<()> = Mutex::new(());
    let _held = LOCK.lock();
    let mut map = BTreeMap::new();
    for key in 0..black_box(40_u32) {
        map.insert(key, Box::new(key));
    }
    black_box(map[&black_box(40)].as_ref());
}

struct Deep;

impl Drop for Deep {
    fn drop(&mut self) {
        occupy::<1200>();
    }
}

/// The drop runs only in a landing pad.
#[inline(never)]
fn drops_deeply() {
    let _deep = Deep;
    panic!("on purpose");
}

#[inline(never)]
fn recurses() {
    #[inline(never)]
    fn descend(levels: u32) {
        assert!(black_box(levels) != 0, "on purpose");
        descend(levels - 1);
        occupy::<8>();
    }
    descend(3);
}
