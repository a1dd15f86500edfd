//! The paper's listings 1 and 2: a timer's handler wakes a restartable task, which here writes to a
//! serial port. Both the handler and the task panic once.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::sync::Arc;
use core::fmt::Write;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hopter::debug::semihosting;
use hopter::interrupt::declare::{handler, irq};
use hopter::sync::{Mailbox, Mutex, SpinIrqSafe};
use hopter::{config, task, task::main};
use stm32f4xx_hal::pac::{self, TIM2, USART1};
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::serial::Tx;
use stm32f4xx_hal::timer::{CounterUs, Event, Flag};

irq!(Tim2Irq, pac::Interrupt::TIM2);

static TIMER: SpinIrqSafe<Option<CounterUs<TIM2>>, Tim2Irq> = SpinIrqSafe::new(None);
static MAILBOX: Mailbox = Mailbox::new();

#[main]
fn main(mut core: cortex_m::Peripherals) {
    let device = pac::Peripherals::take().unwrap();
    let mut rcc = device.RCC.constrain();
    let pins = device.GPIOA.split(&mut rcc);
    let serial = Arc::new(Mutex::new(
        device.USART1.tx(pins.pa9, 115_200.bps(), &mut rcc).unwrap(),
    ));

    let mut timer = device.TIM2.counter_us(&mut rcc);
    timer.listen(Event::Update);
    timer.start(60.millis()).unwrap();
    *TIMER.lock() = Some(timer);
    #[allow(unsafe_code)]
    // SAFETY: nothing depends on the interrupt's old priority, or on its being disabled.
    unsafe {
        core.NVIC
            .set_priority(pac::Interrupt::TIM2, config::IRQ_NORMAL_PRIORITY);
        pac::NVIC::unmask(pac::Interrupt::TIM2);
    }

    task::build()
        .set_entry(move || count(&serial))
        .set_priority(8)
        .set_stack_limit(1024)
        .spawn_restartable()
        .unwrap();
}

#[handler(TIM2)]
fn tim2_handler() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let mut timer = TIMER.lock();
    timer.as_mut().unwrap().clear_flags(Flag::Update);
    assert_ne!(CALLS.fetch_add(1, Relaxed), 0);
    MAILBOX.notify_allow_isr();
}

fn count(serial: &Mutex<Tx<USART1>>) {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    while COUNT.load(Relaxed) <= 3 {
        MAILBOX.wait();
        let (mut serial, count) = (serial.lock(), COUNT.fetch_add(1, Relaxed));
        writeln!(serial, "{count}").unwrap();
        assert_ne!(count, 2);
    }
    semihosting::terminate(serial.is_poisoned());
}
