//! `defmt`, with a logger that encodes its frames as the real transports do.

#![no_std]
#![no_main]

use core::hint::black_box;
use defmt::Format;

harness::fail_on_panic!();
harness::measure!(scalars, derived, through_core_fmt);

defmt::timestamp!("{=u32:us}", black_box(1234));

#[defmt::global_logger]
struct Transport;

static mut ENCODER: defmt::Encoder = defmt::Encoder::new();

fn with_encoder(action: impl FnOnce(&mut defmt::Encoder)) {
    let encoder = &raw mut ENCODER;
    // SAFETY: there is one thread and no interrupt, and `transmit` does not log.
    action(unsafe { &mut *encoder });
}

fn transmit(bytes: &[u8]) {
    harness::holding::<48, _>(|| black_box(bytes));
}

// SAFETY: nothing here can preempt a frame.
unsafe impl defmt::Logger for Transport {
    fn acquire() {
        with_encoder(|encoder| encoder.start_frame(transmit));
    }

    unsafe fn flush() {}

    unsafe fn release() {
        with_encoder(|encoder| encoder.end_frame(transmit));
    }

    unsafe fn write(bytes: &[u8]) {
        with_encoder(|encoder| encoder.write(bytes, transmit));
    }
}

//@ entry scalars finite indirect
#[unsafe(no_mangle)]
extern "C" fn scalars() {
    defmt::error!("cell {=u8} at {=f32} V", black_box(3), black_box(2.9));
}

#[derive(Format)]
struct Pack<'a> {
    cells: &'a [Cell],
    charger: Option<&'a str>,
}

#[derive(Format)]
enum Cell {
    Healthy(u16),
    Faulty { codes: [u8; 2] },
}

//@ entry derived finite indirect
#[unsafe(no_mangle)]
extern "C" fn derived() {
    let cells = &[Cell::Healthy(3700), Cell::Faulty { codes: [4, 2] }];
    let charger = Some("usb");
    defmt::println!("{}", black_box(Pack { cells, charger }));
}

//@ entry through_core_fmt finite indirect
#[unsafe(no_mangle)]
extern "C" fn through_core_fmt() {
    defmt::error!("{}", defmt::Debug2Format(&black_box(Some((1_u8, -2_i32)))));
}
