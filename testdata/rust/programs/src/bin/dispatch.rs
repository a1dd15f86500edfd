//! Indirect calls: function pointers, trait objects, closures and wakers.

#![no_std]
#![no_main]

use core::{
    hint::black_box,
    pin::{Pin, pin},
    ptr,
    sync::atomic::{AtomicPtr, Ordering},
    task::{Context, Poll, RawWaker, RawWakerVTable, Waker},
};
use harness::{burn, holding};

harness::fail_on_panic!();
harness::measure!(
    command_table,
    callback_in_static,
    callback_in_struct,
    light_trait,
    heavy_trait,
    supertrait,
    object_calls_object,
    dyn_closures,
    dyn_future,
);

struct Command {
    name: &'static str,
    run: fn(&[u8]) -> bool,
}

fn run_command<const N: usize>(arguments: &[u8]) -> bool {
    holding::<N, _>(|| arguments.is_empty())
}

static COMMANDS: [Command; 3] = [
    Command {
        name: "led",
        run: run_command::<24>,
    },
    Command {
        name: "dump",
        run: run_command::<480>,
    },
    Command {
        name: "reset",
        run: run_command::<96>,
    },
];

//@ entry command_table bounded indirect below=heavy_trait
#[unsafe(no_mangle)]
extern "C" fn command_table() {
    for typed in black_box(["reset", "dump", "led"]) {
        if let Some(command) = COMMANDS.iter().find(|command| command.name == typed) {
            black_box((command.run)(black_box(b"0x40")));
        }
    }
}

/// A `fn(u8)` with its type erased, as drivers keep them.
static ON_BYTE: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

#[inline(never)]
fn listen(callback: fn(u8)) {
    ON_BYTE.store(callback as *mut (), Ordering::Release);
}

#[inline(never)]
fn deliver(byte: u8) {
    let callback = ON_BYTE.load(Ordering::Acquire);
    if !callback.is_null() {
        // SAFETY: only `listen` stores here.
        let callback = unsafe { core::mem::transmute::<*mut (), fn(u8)>(callback) };
        holding::<32, _>(|| callback(byte));
    }
}

//@ entry callback_in_static bounded indirect
#[unsafe(no_mangle)]
extern "C" fn callback_in_static() {
    listen(|byte| holding::<40, _>(|| _ = black_box(byte)));
    deliver(1);
    listen(|byte| holding::<310, _>(|| _ = black_box(byte)));
    deliver(2);
}

struct Alarm {
    due: u64,
    ring: Option<fn(u64, &mut u16)>,
}

#[inline(never)]
fn ring_due(alarms: &[Alarm], now: u64, rung: &mut u16) {
    for alarm in alarms.iter().filter(|alarm| alarm.due <= now) {
        if let Some(ring) = alarm.ring {
            ring(now, rung);
        }
    }
}

//@ entry callback_in_struct bounded indirect
#[unsafe(no_mangle)]
extern "C" fn callback_in_struct() {
    let alarms = [
        Alarm {
            due: 1,
            ring: Some(|_, rung| *rung |= 1),
        },
        Alarm { due: 2, ring: None },
        Alarm {
            due: 3,
            ring: Some(|_, rung| holding::<260, _>(|| *rung |= 2)),
        },
    ];
    ring_due(black_box(&alarms), black_box(5), black_box(&mut 0));
}

// These two traits have the same signature in the same vtable slot.
trait Gauge {
    fn read(&self, channel: u32) -> u32;
}

trait Cipher {
    fn encrypt(&self, block: u32) -> u32;
}

struct Adc<const N: usize>(u32);
struct Feistel<const N: usize>(u32);

impl<const N: usize> Gauge for Adc<N> {
    fn read(&self, channel: u32) -> u32 {
        holding::<N, _>(|| self.0 | channel)
    }
}

impl<const N: usize> Cipher for Feistel<N> {
    fn encrypt(&self, block: u32) -> u32 {
        holding::<N, _>(|| self.0 ^ block)
    }
}

#[inline(never)]
fn read_gauge(gauge: &dyn Gauge) {
    black_box(gauge.read(3));
}

#[inline(never)]
fn encrypt_block(cipher: &dyn Cipher) {
    black_box(cipher.encrypt(4));
}

//@ entry light_trait bounded indirect below=heavy_trait
#[unsafe(no_mangle)]
extern "C" fn light_trait() {
    read_gauge(black_box(&Adc::<16>(1)));
    read_gauge(black_box(&Adc::<64>(2)));
}

//@ entry heavy_trait bounded indirect
#[unsafe(no_mangle)]
extern "C" fn heavy_trait() {
    encrypt_block(black_box(&Feistel::<900>(1)));
    encrypt_block(black_box(&Feistel::<2000>(2)));
}

trait Powered {
    fn wake(&mut self);
}

trait Named {
    fn id(&self) -> u8;
}

trait Modem: Powered + Named {
    fn dial(&mut self) {
        burn::<150>();
    }
}

struct Lora(u8);

impl Powered for Lora {
    fn wake(&mut self) {
        holding::<90, _>(|| self.0 = 1);
    }
}

impl Named for Lora {
    fn id(&self) -> u8 {
        holding::<380, _>(|| self.0)
    }
}

impl Modem for Lora {}

//@ entry supertrait bounded indirect below=heavy_trait
#[unsafe(no_mangle)]
extern "C" fn supertrait() {
    let mut lora = Lora(0);
    let modem: &mut dyn Modem = black_box(&mut lora);
    modem.wake();
    modem.dial();
    let named: &dyn Named = modem;
    black_box(black_box(named).id());
}

trait Alert {
    fn is_raised(&self) -> bool;
}

struct Threshold<'a>(&'a dyn Gauge, u32);

impl Alert for Threshold<'_> {
    fn is_raised(&self) -> bool {
        holding::<56, _>(|| self.0.read(0) > self.1)
    }
}

//@ entry object_calls_object bounded indirect below=heavy_trait
#[unsafe(no_mangle)]
extern "C" fn object_calls_object() {
    let threshold = Threshold(&Adc::<64>(9), 5);
    black_box(black_box::<&dyn Alert>(&threshold).is_raised());
}

#[inline(never)]
fn retry(attempt: &mut dyn FnMut(u8) -> bool, give_up: &dyn Fn()) {
    if !(0..3).any(attempt) {
        give_up();
    }
}

//@ entry dyn_closures bounded indirect below=heavy_trait
#[unsafe(no_mangle)]
extern "C" fn dyn_closures() {
    let mut last = 0;
    let mut attempt = |number| {
        last = number;
        holding::<120, _>(|| black_box(false))
    };
    retry(black_box(&mut attempt), black_box(&burn::<330>));
    retry(black_box(&mut |number| number == 1), black_box(&|| ()));
}

static WAKER: RawWakerVTable = RawWakerVTable::new(
    |data| RawWaker::new(data, &WAKER),
    |_| burn::<270>(),
    |_| burn::<50>(),
    |_| (),
);

async fn handshake() {
    let mut waited = false;
    core::future::poll_fn(|context| {
        if core::mem::replace(&mut waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        black_box(context.waker().clone()).wake();
        Poll::Pending
    })
    .await;
    burn::<110>();
}

//@ entry dyn_future bounded indirect
#[unsafe(no_mangle)]
extern "C" fn dyn_future() {
    // SAFETY: no function of the table uses the pointer.
    let waker = unsafe { Waker::new(ptr::null(), &WAKER) };
    let mut context = Context::from_waker(black_box(&waker));
    let future = pin!(handshake());
    let mut future: Pin<&mut dyn Future<Output = ()>> = black_box(future);
    while future.as_mut().poll(&mut context).is_pending() {}
}
