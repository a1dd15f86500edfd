//! The minimum system: one restartable task blinks the LED of a Netduino Plus 2.

#![no_std]
#![no_main]

use hopter::debug::semihosting::{dbg_println, terminate};
use hopter::sync::Mutex;
use hopter::task;
use hopter::time::IntervalBarrier;
use stm32f4xx_hal::gpio::{Output, PA10};
use stm32f4xx_hal::{pac, prelude::*};

const BLINKS: u32 = 3;

static LED: Mutex<Option<PA10<Output>>> = Mutex::new(None);

#[task::main]
fn main(_: cortex_m::Peripherals) {
    let device = pac::Peripherals::take().unwrap();
    let pins = device.GPIOA.split(&mut device.RCC.constrain());
    *LED.lock() = Some(pins.pa10.into_push_pull_output());
    task::build().set_entry(blink).spawn_restartable().unwrap();
}

/// QEMU has no LED, so it says what it does, and stops after a while.
fn blink() {
    let mut led = LED.lock();
    let led = led.as_mut().unwrap();
    let mut half_period = IntervalBarrier::new(500).unwrap();
    for _ in 0..BLINKS {
        led.set_high();
        dbg_println!("on");
        half_period.wait();
        led.set_low();
        dbg_println!("off");
        half_period.wait();
    }
    terminate(true);
}
