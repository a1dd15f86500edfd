//! Built twice for `diff`. The second build has another hash for every symbol, and `LONG` set.

#![no_std]
#![no_main]

use core::fmt::Write;
use core::hint::black_box;
use core::mem::MaybeUninit;

use harness::holding;

const LONG: bool = false;

harness::fail_on_panic!();
harness::measure!(sample);

struct Sink;

impl Write for Sink {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        black_box(text);
        Ok(())
    }
}

extern "C" fn sample() {
    let raw = black_box(3);
    _ = write!(Sink, "{} {:?}", calibrate(raw), linearise(raw));
}

/// Its table has no symbol.
#[inline(never)]
fn linearise(raw: u32) -> u8 {
    black_box(&[0x5a_u8; 3000])[raw as usize]
}

#[inline(never)]
fn calibrate(raw: u32) -> u32 {
    if LONG {
        black_box(&mut MaybeUninit::<[u8; 600]>::uninit());
        holding::<4, _>(|| u32::from(black_box(&[7_u8; 400])[raw as usize % 256]))
    } else {
        black_box(raw)
    }
}
