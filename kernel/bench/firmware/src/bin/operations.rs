//! The costs that are held against FreeRTOS.

#![no_std]
#![no_main]

use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hopter::board::Interrupt;
use hopter::config::IRQ_NORMAL_PRIORITY;
use hopter::debug::semihosting::terminate;
use hopter::interrupt::declare::handler;
use hopter::sync::{Mailbox, Mutex, create_channel};
use hopter::task;
use hopter_bench_firmware::{ROUNDS, report, spawn, time};
use hopter_support::timer::{self, TIMER0, now};

const MAIN: u8 = 5;
const URGENT: u8 = 4;
/// A prime, so that the interrupt falls on every instruction of the tasks' loop.
const PERIOD: u32 = 10_007;

static PING: Mailbox = Mailbox::new();
static PONG: Mailbox = Mailbox::new();
static RAISED: Mailbox = Mailbox::new();
static TIMED: Mailbox = Mailbox::new();
static WOKEN_AT: AtomicU32 = AtomicU32::new(0);
static WORST: AtomicU32 = AtomicU32::new(0);
static FIRED: AtomicU32 = AtomicU32::new(0);

fn ping_pong() {
    PING.notify_allow_isr();
    PONG.wait();
}

#[task::main]
fn main(_: cortex_m::Peripherals) {
    task::change_current_priority(MAIN).unwrap();
    timer::start_stopwatch();
    hopter_support::enable(Interrupt::TIMER0, IRQ_NORMAL_PRIORITY);
    hopter_support::enable(Interrupt::TIMER1, IRQ_NORMAL_PRIORITY);

    spawn(MAIN, || {
        loop {
            PING.wait();
            PONG.notify_allow_isr();
        }
    });
    time("context_switch", 2, ping_pong);

    spawn(URGENT, || {
        loop {
            RAISED.wait();
            WOKEN_AT.store(now(), Relaxed);
        }
    });
    let mut total = 0;
    for _ in 0..ROUNDS {
        let start = now();
        hopter_support::raise(Interrupt::TIMER1);
        total += WOKEN_AT.load(Relaxed) - start;
    }
    report("irq_to_task", total, ROUNDS);

    let mutex = Mutex::new(());
    let mutex = black_box(&mutex);
    time("mutex", 1, || drop(mutex.lock()));

    let (producer, consumer) = create_channel::<u32, 4>();
    spawn(URGENT, move || {
        loop {
            black_box(consumer.consume());
        }
    });
    time("channel", 1, || producer.produce(7));

    spawn(URGENT, || {
        loop {
            TIMED.wait();
        }
    });
    worst_latency("irq_latency_idle", || ());
    worst_latency("irq_latency", ping_pong);
    terminate(true);
}

fn worst_latency(name: &str, background: fn()) {
    WORST.store(0, Relaxed);
    FIRED.store(0, Relaxed);
    TIMER0.start(PERIOD);
    while FIRED.load(Relaxed) < ROUNDS {
        background();
    }
    TIMER0.stop();
    report(name, WORST.load(Relaxed), 1);
}

#[handler(TIMER0)]
fn timed() {
    let late = TIMER0.overdue(PERIOD);
    TIMER0.acknowledge();
    WORST.store(WORST.load(Relaxed).max(late), Relaxed);
    FIRED.store(FIRED.load(Relaxed) + 1, Relaxed);
    TIMED.notify_allow_isr();
}

#[handler(TIMER1)]
fn raised() {
    RAISED.notify_allow_isr();
}
