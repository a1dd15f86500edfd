//! A keyboard on embassy: two tasks in thread mode, and one on an interrupt executor that
//! preempts them at their deepest point.

#![no_std]
#![no_main]

use core::hint::black_box;
use cortex_m_rt::interrupt;
use embassy_executor::{InterruptExecutor, Spawner};
use embassy_futures::select::{Either, select};
use embassy_sync::{
    blocking_mutex::raw::CriticalSectionRawMutex as Raw, channel::Channel, signal::Signal,
};
use harness::{
    burn,
    device::interrupt,
    holding,
    tasks::{measured, start_nesting, when_nesting},
};

harness::fail_on_panic!();

//@ system finite

static URGENT: InterruptExecutor = InterruptExecutor::new();
static SCAN_DUE: Signal<Raw, ()> = Signal::new();
static KEYS: Channel<Raw, u8, 4> = Channel::new();
static LAYER: Signal<Raw, u8> = Signal::new();
static REPORTED: Signal<Raw, ()> = Signal::new();

#[interrupt]
fn SWI0() {
    // SAFETY: this is the executor's own interrupt, which is unmasked only once it has started.
    unsafe { URGENT.on_interrupt() }
}

//@ task scan_matrix finite
#[embassy_executor::task]
async fn scan_matrix() {
    loop {
        SCAN_DUE.wait().await;
        measured(c"scan_matrix", burn::<360>);
        _ = KEYS.try_send(black_box(4));
    }
}

fn request_scan() {
    SCAN_DUE.signal(());
    cortex_m::asm::isb();
}

fn send_report(pressed: &[u8]) {
    holding::<700, _>(|| {
        black_box(pressed);
        when_nesting(request_scan);
    });
}

//@ task report_keys finite
#[embassy_executor::task]
async fn report_keys() {
    let mut pressed = heapless::Vec::<u8, 6>::new();
    while !pressed.is_full() {
        match select(LAYER.wait(), KEYS.receive()).await {
            Either::First(layer) => pressed.retain(|&key| key != layer),
            Either::Second(key) => _ = pressed.push(key),
        }
        measured(c"report_keys", || send_report(&pressed));
        request_scan();
        if pressed.len() == 3 {
            start_nesting();
        }
    }
    REPORTED.signal(());
}

//@ task backlight finite
#[embassy_executor::task(pool_size = 2)]
async fn backlight(zone: u8) {
    embassy_futures::yield_now().await;
    measured(c"backlight", burn::<150>);
    LAYER.signal(zone);
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    URGENT.start(interrupt::SWI0).spawn(scan_matrix().unwrap());
    spawner.spawn(report_keys().unwrap());
    for zone in 0..2 {
        spawner.spawn(backlight(zone).unwrap());
    }
    REPORTED.wait().await;
    harness::finish()
}
