//! Section 6.4 of the paper: a gateway on a Cortex-M0 with 16 KiB of RAM. The data plane checks,
//! filters and forwards packets. A console shows its counters and changes its rules. An over-long
//! command panics the console, which restarts, and the data plane loses no packet.
//!
//! The board has one serial port, which shows the console. `peers` plays the other ends.

#![no_std]
#![no_main]

mod console;
mod data_plane;
mod packet;
mod peers;

use hopter::debug::semihosting::{dbg_println, terminate};
use hopter::sync::create_channel;
use hopter::task;

#[task::main]
fn main(_: cortex_m::Peripherals) {
    let (inbound_link, inbound) = create_channel();
    let (keyboard, keys) = create_channel();

    let data_plane = task::build().set_entry(move || data_plane::run(&inbound, peers::receive));
    data_plane
        .set_id(2)
        .set_priority(data_plane::PRIORITY)
        .set_stack_limit(1024)
        .spawn_restartable()
        .unwrap();
    let console = task::build().set_entry(move || console::run(&keys));
    console
        .set_id(3)
        .set_priority(8)
        .set_stack_limit(768)
        .spawn_restartable()
        .unwrap();

    let tally = peers::play(inbound_link, keyboard);
    dbg_println!(
        "{} packets due, {} delivered, {} bytes overrun",
        tally.due,
        tally.delivered,
        tally.overruns
    );
    terminate(tally.due == tally.delivered && tally.overruns == 0);
}
