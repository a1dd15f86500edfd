//! The cost of a switch, as a notification goes round a ring of more and more tasks.

#![no_std]
#![no_main]

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hopter::debug::semihosting::terminate;
use hopter::sync::Mailbox;
use hopter::task;
use hopter_bench_firmware::time;

static MAILBOXES: [Mailbox; 16] = [const { Mailbox::new() }; 16];
static TASKS: AtomicUsize = AtomicUsize::new(1);

#[inline(never)]
fn pass_on(place: usize) {
    MAILBOXES[(place + 1) & (TASKS.load(Relaxed) - 1)].notify_allow_isr();
    MAILBOXES[place].wait();
}

#[task::main]
fn main(_: cortex_m::Peripherals) {
    hopter_support::timer::start_stopwatch();
    for (name, tasks) in [("ring_2", 2), ("ring_4", 4), ("ring_8", 8), ("ring_16", 16)] {
        for (place, mailbox) in MAILBOXES[..tasks]
            .iter()
            .enumerate()
            .skip(TASKS.load(Relaxed))
        {
            let member = move || {
                mailbox.wait();
                loop {
                    pass_on(place);
                }
            };
            task::build()
                .set_priority(0)
                .set_entry(member)
                .spawn()
                .unwrap();
        }
        TASKS.store(tasks, Relaxed);
        time(name, tasks as u32, || pass_on(0));
    }
    terminate(true);
}
