//! The shapes of frame and of direct call that rustc emits.

#![no_std]
#![no_main]

use core::hint::black_box;
use harness::{burn, holding};

harness::fail_on_panic!();
harness::measure!(
    early_exit,
    tail_calls,
    large_frame,
    over_aligned,
    float_registers,
    wide_arithmetic,
    stack_arguments,
    interpreter,
    code_in_ram,
    never_returns,
);

#[inline(never)]
fn flush_if_dirty(dirty: bool) {
    if dirty {
        holding::<300, _>(burn::<40>);
    }
}

//@ entry early_exit bounded outside-drop
#[unsafe(no_mangle)]
extern "C" fn early_exit() {
    flush_if_dirty(black_box(false));
    flush_if_dirty(black_box(true));
}

#[inline(never)]
fn route(port: u16) {
    match port {
        80 => burn::<120>(),
        443 => {
            holding::<200, _>(|| ());
            burn::<360>();
        }
        _ => (),
    }
}

//@ entry tail_calls bounded
#[unsafe(no_mangle)]
extern "C" fn tail_calls() {
    route(black_box(80));
    route(black_box(443));
}

//@ entry large_frame bounded
#[unsafe(no_mangle)]
extern "C" fn large_frame() {
    holding::<5000, _>(burn::<1100>);
}

#[repr(align(256))]
struct DmaDescriptors([u32; 24]);

//@ entry over_aligned bounded
#[unsafe(no_mangle)]
extern "C" fn over_aligned() {
    let ring = DmaDescriptors([7; 24]);
    black_box(&ring.0);
    burn::<64>();
}

#[inline(never)]
fn sample(channel: f32) -> f32 {
    holding::<32, _>(|| black_box(channel) * 0.5)
}

//@ entry float_registers bounded
#[unsafe(no_mangle)]
extern "C" fn float_registers() {
    let (a, b, c, d) = (sample(1.0), sample(2.0), sample(3.0), sample(4.0));
    let (e, f) = (sample(a * b), sample(c / d));
    black_box(sample(e + f) * a + b * c - d * e + f);
}

//@ entry wide_arithmetic bounded
#[unsafe(no_mangle)]
extern "C" fn wide_arithmetic() {
    black_box(black_box(u64::MAX).checked_div(black_box(1_000_003)));
    black_box(black_box(u128::MAX).checked_rem(black_box(0x1_0000_0000_0000_0007)));
    black_box(black_box(2.5_f64) / black_box(0.3) + f64::from(black_box(7_u32)));
}

#[inline(never)]
fn mix(a: u64, b: u64, c: u64, d: u64, e: u32, f: u32) -> u64 {
    holding::<24, _>(|| (a ^ b).wrapping_add(c ^ d) ^ u64::from(e ^ f))
}

//@ entry stack_arguments bounded
#[unsafe(no_mangle)]
extern "C" fn stack_arguments() {
    let [a, b, c, d] = black_box([1, 2, 3, 4]);
    black_box(mix(a, b, c, d, black_box(5), black_box(6)));
}

#[derive(Clone, Copy)]
enum Op {
    Load,
    Add,
    Shift,
    Store,
    Sleep,
    Blink,
    Send,
}

/// The match is exhaustive, so its jump table has no range check.
#[inline(never)]
fn step(op: Op, accumulator: &mut u32) {
    match op {
        Op::Load => *accumulator = black_box(3),
        Op::Add => *accumulator ^= black_box(9),
        Op::Shift => *accumulator >>= 1,
        Op::Store => burn::<48>(),
        Op::Sleep => burn::<96>(),
        Op::Blink => burn::<16>(),
        Op::Send => burn::<420>(),
    }
    black_box(accumulator);
}

//@ entry interpreter bounded
#[unsafe(no_mangle)]
extern "C" fn interpreter() {
    use Op::*;
    let mut accumulator = 0;
    for op in black_box([Load, Add, Shift, Store, Sleep, Blink, Send]) {
        step(op, &mut accumulator);
    }
}

#[inline(never)]
#[unsafe(link_section = ".data.erase_page")]
fn erase_page() {
    holding::<72, _>(burn::<136>);
}

//@ entry code_in_ram bounded
#[unsafe(no_mangle)]
extern "C" fn code_in_ram() {
    holding::<16, _>(erase_page);
}

#[inline(never)]
fn shut_down() -> ! {
    burn::<220>();
    harness::finish()
}

//@ entry never_returns bounded
#[unsafe(no_mangle)]
extern "C" fn never_returns() {
    holding::<40, _>(|| {
        if black_box(true) {
            shut_down();
        }
    });
}
