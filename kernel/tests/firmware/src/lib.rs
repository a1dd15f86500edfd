//! What the test cases share. Each case has a boot of its own, and runs in the main task at
//! priority 0. The host names it on the command line.

#![no_std]

use core::fmt::{self, Write};
use core::panic::PanicInfo;
use core::sync::atomic::Ordering::SeqCst;

use hopter::board::Interrupt;
use hopter::config::{IRQ_HIGH_PRIORITY, IRQ_NORMAL_PRIORITY};
use hopter::debug::semihosting::{dbg_eprintln, dbg_println, terminate};
use hopter::interrupt::declare::{handler, irq};
use hopter::sync::SpinSchedSafe;
use hopter::task::{self, TaskBuilder};
use hopter::time;
use portable_atomic::{AtomicU8, AtomicU32};

pub struct Case {
    pub name: &'static str,
    pub run: fn(),
    /// The diagnosis with which the system must halt, if it must.
    pub halts_with: &'static str,
}

/// Defines functions, and a `CASES` that lists them.
#[macro_export]
macro_rules! cases {
    ($($(#[$attribute:meta])* fn $name:ident() $(-> halts($text:literal))? $body:block)*) => {
        pub(crate) const CASES: &[$crate::Case] = &[$(
            $(#[$attribute])*
            $crate::Case { name: stringify!($name), run: || $body, halts_with: concat!("" $(, $text)?) },
        )*];
    };
}

/// Runs the case that the host has named, or lists them all.
pub fn run(suites: &[&[Case]]) -> ! {
    let mut buffer = [0; 96];
    let wanted = hopter_support::host::command_line(&mut buffer);
    for case in suites.iter().copied().flatten() {
        if wanted == "list" {
            dbg_println!("{}\t{}", case.name, case.halts_with);
        } else if wanted == case.name {
            (case.run)();
            dbg_println!("passed");
        }
    }
    terminate(true)
}

/// A count that any context may change.
#[derive(Default)]
pub struct Counter(AtomicU32);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Returns the count before.
    pub fn increment(&self) -> u32 {
        self.0.fetch_add(1, SeqCst)
    }

    pub fn get(&self) -> u32 {
        self.0.load(SeqCst)
    }

    pub fn set(&self, count: u32) {
        self.0.store(count, SeqCst);
    }
}

static TRACE: [AtomicU8; 32] = [const { AtomicU8::new(0) }; 32];
static TRACED: Counter = Counter::new();

/// Notes an event, from any context.
pub fn trace(event: char) {
    TRACE[TRACED.increment() as usize].store(event as u8, SeqCst);
}

/// Checks the events since the last check.
#[track_caller]
pub fn assert_trace(expected: &str) {
    let events = TRACE.each_ref().map(|event| event.load(SeqCst));
    assert_eq!(
        core::str::from_utf8(&events[..TRACED.get() as usize]),
        Ok(expected)
    );
    TRACED.set(0);
}

/// Lets the other tasks run until they have nothing to do, and checks the events.
#[track_caller]
pub fn expect(events: &str) {
    sleep(5);
    assert_trace(events);
}

/// Notes an event when it is dropped.
#[derive(Clone)]
pub struct Traced(pub char);

impl Drop for Traced {
    fn drop(&mut self) {
        trace(self.0);
    }
}

pub fn sleep(ms: u32) {
    time::sleep_ms(ms).unwrap();
}

/// Keeps the CPU until the tick count has gone up by `ms`.
pub fn work(ms: u32) {
    let start = time::get_tick();
    while time::get_tick().wrapping_sub(start) < ms {}
}

/// A task with a stack that is small enough for ten of them to fit a micro:bit.
pub fn task<F: FnOnce() + Send + 'static>(priority: u8, entry: F) -> TaskBuilder<F> {
    task::build()
        .set_priority(priority)
        .set_stack_limit(576)
        .set_entry(entry)
}

pub fn spawn(priority: u8, entry: fn()) {
    task(priority, entry).spawn().unwrap();
}

/// One of two interrupts, of which [`HIGH`] preempts [`LOW`].
pub struct Line {
    pub interrupt: Interrupt,
    priority: u8,
    handler: SpinSchedSafe<fn()>,
}

pub static LOW: Line = Line {
    interrupt: Interrupt::TIMER0,
    priority: IRQ_NORMAL_PRIORITY,
    handler: SpinSchedSafe::new(|| ()),
};
pub static HIGH: Line = Line {
    interrupt: Interrupt::TIMER1,
    priority: IRQ_HIGH_PRIORITY,
    handler: SpinSchedSafe::new(|| ()),
};

irq!(LowIrq, Interrupt::TIMER0);
irq!(HighIrq, Interrupt::TIMER1);

impl Line {
    pub fn attach(&self, handler: fn()) {
        *self.handler.lock() = handler;
        hopter_support::enable(self.interrupt, self.priority);
    }

    pub fn raise(&self) {
        hopter_support::raise(self.interrupt);
    }

    /// Runs `handler` as this interrupt's.
    pub fn call(&self, handler: fn()) {
        self.attach(handler);
        self.raise();
    }

    fn serve(&self) {
        let handler = *self.handler.lock();
        handler();
    }
}

#[handler(TIMER0)]
fn low() {
    LOW.serve();
}

#[handler(Interrupt::TIMER1)]
fn high() {
    HIGH.serve();
}

/// How many panics there have been.
pub static PANICS: Counter = Counter::new();
static EXPECTED: SpinSchedSafe<&str> = SpinSchedSafe::new(ON_PURPOSE);
const ON_PURPOSE: &str = "on purpose";

/// Panics in a way that does not fail the case.
#[inline(never)]
pub fn fail() {
    if core::hint::black_box(true) {
        panic!("on purpose");
    }
}

/// Lets panics pass whose message contains `text`.
pub fn allow_panic(text: &'static str) {
    *EXPECTED.lock() = text;
}

#[hopter::debug::panic_hook]
fn fail_unless_expected(info: &PanicInfo) {
    PANICS.increment();
    let message = info.message().as_str().unwrap_or_default();
    if message == "break the hook" {
        fail();
    }
    let mut search = Search {
        text: *EXPECTED.lock(),
        found: message == ON_PURPOSE,
    };
    if !search.found {
        _ = write!(search, "{}", info.message());
    }
    if !search.found {
        dbg_eprintln!("{}", info);
        terminate(false);
    }
}

struct Search {
    text: &'static str,
    found: bool,
}

impl Write for Search {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.found |= piece
            .as_bytes()
            .windows(self.text.len())
            .any(|window| window == self.text.as_bytes());
        Ok(())
    }
}
