//! Two timers, one preempting the other, signal a task a million times. Their periods sweep in
//! steps of less than an instruction, so they fall everywhere in the kernel and in each other.
//!
//! A count shows a duplicate, but a lost wake-up is hidden by the next. So the least urgent task
//! keeps checking that, whenever it gets to run, nothing is outstanding.

#![no_std]
#![no_main]

use hopter::sync::{
    CondVar, Consumer, Mailbox, Mutex, Producer, Semaphore, SpinSchedIrqSafe, create_channel,
};
use hopter::task;
use hopter_support::timer::{TIMER0, TIMER1, Timer};
use hopter_test_firmware::*;

const TOTAL: u32 = 1_000_000;
/// In timer cycles. At the short end the handlers leave no time for any task.
const SHORTEST: u32 = 100;
const SWEEPS: [u32; 2] = [2003, 2111];
/// Emulating a change of period is slow. But QEMU's micro:bit timer falls silent if it expires
/// again before it has been acknowledged, so that one is stopped and set anew each time.
const FIRINGS_PER_PERIOD: u32 = if cfg!(target_has_atomic = "32") { 8 } else { 1 };

static SENT: [Counter; 2] = [Counter::new(), Counter::new()];
static RECEIVED: Counter = Counter::new();
static CHECKS: Counter = Counter::new();

fn sent() -> u32 {
    SENT[0].get() + SENT[1].get()
}

trait Primitive {
    /// Signals for the `number`th time from one of the two handlers, unless there is no room.
    fn send(source: usize, number: u32) -> bool;
    /// Blocks for one signal.
    fn receive();
    /// Whether a signal is there. The storm is over.
    fn has_spare() -> bool;
}

fn fire<P: Primitive>(source: usize, timer: Timer) {
    static FIRED: [Counter; 2] = [Counter::new(), Counter::new()];
    if FIRINGS_PER_PERIOD == 1 {
        timer.stop();
    }
    timer.acknowledge();
    let number = SENT[source].get();
    if number == TOTAL / 2 {
        return timer.stop();
    }
    if P::send(source, number) {
        SENT[source].set(number + 1);
    }
    let fired = FIRED[source].increment();
    if fired.is_multiple_of(FIRINGS_PER_PERIOD) {
        // A stride, so that short periods do not come all in a row.
        timer.start(SHORTEST + fired / FIRINGS_PER_PERIOD * 1237 % SWEEPS[source]);
    }
}

fn storm<P: Primitive>() {
    LOW.attach(|| fire::<P>(0, TIMER0));
    HIGH.attach(|| fire::<P>(1, TIMER1));
    spawn(9, || {
        loop {
            let sent = sent();
            assert!(RECEIVED.get() >= sent, "a wake-up was lost");
            CHECKS.increment();
            task::yield_current();
        }
    });
    TIMER0.start(100);
    TIMER1.start(100);
    while RECEIVED.get() < TOTAL {
        P::receive();
        assert!(RECEIVED.increment() < sent(), "a signal was duplicated");
    }
    sleep(2);
    assert!(sent() == TOTAL && !P::has_spare());
    assert!(
        CHECKS.get() > TOTAL / 10,
        "{} checks are too few",
        CHECKS.get()
    );
}

static MAILBOX: Mailbox = Mailbox::new();

struct Mailboxes;

impl Primitive for Mailboxes {
    fn send(_: usize, _: u32) -> bool {
        MAILBOX.notify_allow_isr();
        true
    }

    fn receive() {
        // Many time-outs of no length race with the notifications.
        if RECEIVED.get().is_multiple_of(2) {
            MAILBOX.wait()
        } else {
            while !MAILBOX.wait_until_timeout(0) {}
        }
    }

    fn has_spare() -> bool {
        MAILBOX.wait_until_timeout(1)
    }
}

static SEMAPHORE: Semaphore = Semaphore::new(3, 0);

struct Semaphores;

impl Primitive for Semaphores {
    fn send(_: usize, _: u32) -> bool {
        SEMAPHORE.try_up_allow_isr().is_ok()
    }

    fn receive() {
        SEMAPHORE.down();
    }

    fn has_spare() -> bool {
        SEMAPHORE.count() > 0
    }
}

static CONDVAR: CondVar = CondVar::new();
static MUTEX: Mutex<u32> = Mutex::new(0);

/// The handlers put their signals into the mutex, if they find it free.
struct CondVars;

impl Primitive for CondVars {
    fn send(_: usize, _: u32) -> bool {
        let stored = MUTEX.try_lock().map(|mut signals| *signals += 1).is_some();
        CONDVAR.notify_one_allow_isr();
        stored
    }

    fn receive() {
        *CONDVAR.wait_until(MUTEX.lock(), |signals| **signals > 0) -= 1;
    }

    fn has_spare() -> bool {
        *MUTEX.lock() > 0
    }
}

type Message = (usize, u32, u32);
type End<T> = hopter::sync::Spin<Option<T>>;

static PRODUCERS: [End<Producer<Message, 2>>; 2] = [End::new(None), End::new(None)];
static CONSUMER: End<Consumer<Message, 2>> = End::new(None);

struct Channels;

impl Primitive for Channels {
    fn send(source: usize, number: u32) -> bool {
        PRODUCERS[source]
            .lock()
            .as_ref()
            .unwrap()
            .try_produce_allow_isr((source, number, !number))
            .is_ok()
    }

    fn receive() {
        static NEXT: [Counter; 2] = [Counter::new(), Counter::new()];
        let (source, number, check) = CONSUMER.lock().as_ref().unwrap().consume();
        assert_eq!((number, !check), (NEXT[source].increment(), number));
    }

    fn has_spare() -> bool {
        CONSUMER
            .lock()
            .as_ref()
            .unwrap()
            .try_consume_allow_isr()
            .is_some()
    }
}

cases! {
    fn mailbox() {
        storm::<Mailboxes>();
    }

    fn semaphore() {
        storm::<Semaphores>();
    }

    fn condvar_and_mutex() {
        // A task in between contends for the mutex, and takes the interrupt masks through the storm.
        spawn(5, || loop {
            drop((MUTEX.lock(), SpinSchedIrqSafe::<(), LowIrq>::new(()).lock()));
            sleep(1);
        });
        storm::<CondVars>();
    }

    fn channel() {
        let (producer, consumer) = create_channel();
        PRODUCERS.iter().for_each(|end| *end.lock() = Some(producer.clone()));
        *CONSUMER.lock() = Some(consumer);
        storm::<Channels>();
    }
}

#[hopter::task::main]
fn main(_: cortex_m::Peripherals) -> ! {
    run(&[CASES])
}
