//! How late an urgent task starts while an unimportant interrupt takes most of the CPU.

#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hopter::board::Interrupt;
use hopter::config::{IRQ_HIGH_PRIORITY, IRQ_MIN_PRIORITY, SYSTICK_FREQUENCY_HZ};
use hopter::debug::semihosting::terminate;
use hopter::interrupt::{declare::handler, owned};
use hopter::sync::Mailbox;
use hopter::task;
use hopter_bench_firmware::{report, spawn};
use hopter_support::timer::{TIMER0, TIMER1};

const SAMPLES: u32 = 2000;
const URGENT_PERIOD: u32 = 100_003;
/// 40 µs, or about 310 instructions.
const MEAN_GAP: u32 = SYSTICK_FREQUENCY_HZ / 25_000;

static URGENT: Mailbox = Mailbox::new();
static SEED: AtomicU32 = AtomicU32::new(1);

#[task::main]
fn main(_: cortex_m::Peripherals) {
    hopter_support::enable(Interrupt::TIMER0, IRQ_MIN_PRIORITY);
    hopter_support::enable(Interrupt::TIMER1, IRQ_HIGH_PRIORITY);
    // Something to interrupt, as FreeRTOS's idle task is.
    spawn(14, || {
        loop {
            core::hint::black_box(());
        }
    });
    TIMER0.start(MEAN_GAP);
    sample("flood");
    spawn(8, || {
        owned::own(Interrupt::TIMER0).unwrap();
        Mailbox::new().wait();
    });
    sample("flood_owned");
    terminate(true);
}

fn sample(name: &str) {
    for _ in 0..SAMPLES {
        TIMER1.start(URGENT_PERIOD);
        URGENT.wait();
        let late = TIMER1.overdue(URGENT_PERIOD);
        TIMER1.stop();
        report(name, late, 1);
    }
}

#[handler(TIMER1)]
fn urgent() {
    TIMER1.acknowledge();
    URGENT.notify_allow_isr();
}

#[handler(TIMER0)]
fn request() {
    TIMER0.acknowledge();
    let seed = SEED
        .load(Relaxed)
        .wrapping_mul(1_664_525)
        .wrapping_add(1_013_904_223);
    SEED.store(seed, Relaxed);
    TIMER0.start(MEAN_GAP / 2 + (((seed >> 16) * MEAN_GAP) >> 16));
    serve();
}

/// 200 instructions.
#[allow(unsafe_code)]
fn serve() {
    // SAFETY: it only counts down a register.
    unsafe {
        core::arch::asm!("2: subs r0, #1", "bne 2b", inout("r0") 100 => _, options(nomem, nostack))
    };
}
