//! `core::fmt`, the `log` facade, and a panic handler that prints its message.

#![no_std]
#![no_main]

use core::{
    fmt::{self, Write},
    hint::black_box,
    panic::PanicInfo,
    time::Duration,
};
use harness::holding;

harness::measure!(
    [install_logger()],
    one_integer,
    floats,
    padded_text,
    nested_debug,
    pretty_debug,
    display_in_display,
    into_heapless_string,
    log_record,
    failed_unwrap,
);

struct Serial;

impl Write for Serial {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        holding::<32, _>(|| text.bytes().for_each(|byte| _ = black_box(byte)));
        Ok(())
    }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    _ = writeln!(Serial, "{info}");
    harness::finish()
}

//@ entry one_integer finite indirect below=floats
#[unsafe(no_mangle)]
extern "C" fn one_integer() {
    _ = write!(Serial, "{} rpm", black_box(5400_u32));
}

//@ entry floats finite indirect
#[unsafe(no_mangle)]
extern "C" fn floats() {
    // So many digits make Grisu give up, and the deeper Dragon take over.
    _ = write!(Serial, "{} {:.40}", black_box(3.3_f32), black_box(0.1_f64));
}

//@ entry padded_text finite indirect
#[unsafe(no_mangle)]
extern "C" fn padded_text() {
    let (name, address) = black_box(("fan\t\u{e9}", 0xbeef_u64));
    _ = write!(Serial, "{name:>12.3} {name:?} {address:#018x}");
}

#[derive(Debug)]
#[expect(dead_code, reason = "only printed")]
struct Route {
    hops: [Option<Hop>; 2],
    age: Duration,
}

#[derive(Debug)]
#[expect(dead_code, reason = "only printed")]
enum Hop {
    Wired(u8),
    Radio { link: Link, retries: (u8, i16) },
}

#[derive(Debug)]
#[expect(dead_code, reason = "only printed")]
struct Link {
    peer: &'static str,
    quality: Result<u8, char>,
}

fn route() -> Route {
    let link = Link {
        peer: "gateway",
        quality: Err('?'),
    };
    let radio = Hop::Radio {
        link,
        retries: (2, -70),
    };
    black_box(Route {
        hops: [Some(Hop::Wired(1)), Some(radio)],
        age: Duration::from_millis(1500),
    })
}

//@ entry nested_debug finite indirect
#[unsafe(no_mangle)]
extern "C" fn nested_debug() {
    _ = write!(Serial, "{:?}", route());
}

//@ entry pretty_debug finite indirect
#[unsafe(no_mangle)]
extern "C" fn pretty_debug() {
    _ = write!(Serial, "{:#?}", route());
}

struct Mac([u8; 3]);
struct Lease(Mac, u16);

impl fmt::Display for Mac {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}:"))
    }
}

impl fmt::Display for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        holding::<80, _>(|| write!(f, "{} for {}", self.0, format_args!("{} s", self.1)))
    }
}

//@ entry display_in_display finite indirect
#[unsafe(no_mangle)]
extern "C" fn display_in_display() {
    _ = write!(Serial, "[{}]", black_box(Lease(Mac([1, 2, 3]), 600)));
}

//@ entry into_heapless_string finite indirect
#[unsafe(no_mangle)]
extern "C" fn into_heapless_string() {
    let mut line = heapless::String::<96>::new();
    _ = write!(line, "AT+CH={},{:?}", black_box(-11), black_box([1_u8, 2]));
    black_box(&line);
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::Level::Info
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            _ = writeln!(Serial, "{:5} {}", record.level(), record.args());
        }
    }

    fn flush(&self) {}
}

fn install_logger() {
    // SAFETY: there is one thread, and no interrupt. ARMv6-M lacks the safe versions.
    unsafe {
        _ = log::set_logger_racy(&Logger);
        log::set_max_level_racy(log::LevelFilter::Info);
    }
}

//@ entry log_record finite indirect
#[unsafe(no_mangle)]
extern "C" fn log_record() {
    log::warn!("lease {} ends", black_box(Lease(Mac([4, 5, 6]), 1)));
}

//@ entry failed_unwrap finite indirect
#[unsafe(no_mangle)]
extern "C" fn failed_unwrap() {
    black_box(Err::<(), _>(Hop::Wired(9))).expect("no route");
}
