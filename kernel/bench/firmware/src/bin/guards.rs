//! What a guard adds to a call, with room on the stacklet and without.

#![no_std]
#![no_main]

use core::hint::black_box;
use core::mem::MaybeUninit;

use hopter::debug::semihosting::terminate;
use hopter_bench_firmware::time;
use hopter_support::timer;

/// With `RECURSES` it may call itself, and so has a guard. It never does.
#[inline(never)]
fn function<const FRAME: usize, const RECURSES: bool>() {
    let mut frame = MaybeUninit::<[u8; FRAME]>::uninit();
    if black_box(false) {
        match RECURSES {
            true => function::<FRAME, RECURSES>(),
            false => timer::start_stopwatch(),
        }
    }
    black_box(&mut frame);
}

#[hopter::task::main]
fn main(_: cortex_m::Peripherals) {
    timer::start_stopwatch();
    time("call", 1, function::<8, false>);
    time("guarded_call", 1, function::<8, true>);
    time("call_at_boundary", 1, function::<2048, true>);
    terminate(true);
}
