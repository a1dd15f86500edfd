//! A weather station on RTIC 2: it samples, averages, prints, and sends framed packets.
//!
//! Software raises the interrupts, at moments that stack the priority levels on each other.

#![no_std]
#![no_main]

mod climate;
mod uplink;

harness::fail_on_panic!();

//@ system finite
//@ task print_summary finite priority=1
//@ task send_packet finite priority=1
//@ task average finite priority=2
//@ task sample finite priority=3
//@ task count_rain finite priority=3
#[rtic::app(device = harness::device, peripherals = false, dispatchers = [SWI0, SWI1])]
mod app {
    use crate::{
        climate::{Reading, Summary, Window},
        uplink::{Console, Packet},
    };
    use core::fmt::Write;
    use harness::device::{Interrupt, raise};

    #[shared]
    struct Shared {
        window: Window,
        rain_tips: u16,
    }

    #[local]
    struct Local {}

    #[init]
    fn init(_: init::Context) -> (Shared, Local) {
        harness::begin_system();
        let window = Window::new();
        (
            Shared {
                window,
                rain_tips: 0,
            },
            Local {},
        )
    }

    #[idle]
    fn idle(_: idle::Context) -> ! {
        for _ in 0..4 {
            raise(Interrupt::ADC);
            _ = average::spawn(true);
        }
        harness::finish()
    }

    #[task(binds = ADC, priority = 3, shared = [window])]
    fn sample(mut context: sample::Context) {
        let reading = Reading::from_adc(core::hint::black_box([2210, 1730]));
        context.shared.window.lock(|window| window.write(reading));
    }

    #[task(binds = TIMER, priority = 3, shared = [rain_tips])]
    fn count_rain(mut context: count_rain::Context) {
        context.shared.rain_tips.lock(|tips| *tips += 1);
    }

    #[task(priority = 2, shared = [window, rain_tips])]
    async fn average(mut context: average::Context, publish: bool) {
        let window = context.shared.window.lock(|window| window.clone());
        raise(Interrupt::TIMER);
        raise(Interrupt::ADC);
        let summary = Summary::of(&window, context.shared.rain_tips.lock(|tips| *tips));
        if publish {
            _ = print_summary::spawn(summary);
            _ = send_packet::spawn(summary);
        }
    }

    #[task(priority = 1)]
    async fn print_summary(_: print_summary::Context, summary: Summary) {
        _ = writeln!(Console, "{summary:.1?}");
    }

    #[task(priority = 1)]
    async fn send_packet(_: send_packet::Context, summary: Summary) {
        let mut packet = Packet::new();
        packet.push(&summary.celsius.to_le_bytes());
        packet.push(&summary.dew_point.to_le_bytes());
        packet.push(&summary.rain_tips.to_le_bytes());
    }

    /// Waits for the hardware, during which a new average falls due.
    pub fn wait_for_transmitter() {
        _ = average::spawn(false);
        cortex_m::asm::isb();
    }
}
