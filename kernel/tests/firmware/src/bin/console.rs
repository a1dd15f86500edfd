//! Prints in every way, on the console and on the MPS2's first UART, and ends in failure.
//! Its main task returns, and it has the default hooks.

#![no_std]
#![no_main]

use hopter::debug::segmented_stack::{get_active_stacklet_count, get_stack_extend_count};
use hopter::debug::semihosting::{self, dbg_eprint, dbg_eprintln, dbg_print, dbg_println};
use hopter::task;

#[task::main]
fn main(_: cortex_m::Peripherals) {
    dbg_print!("{a} ");
    dbg_print!("{} ", 1);
    dbg_println!("{b}");
    dbg_println!(
        "{} {}",
        get_stack_extend_count(),
        get_active_stacklet_count()
    );
    dbg_println!();
    dbg_eprint!("{c} ");
    dbg_eprintln!("{}", 2);
    task::build()
        .set_id(9)
        .set_priority(1)
        .set_entry(|| panic!("on purpose"))
        .spawn()
        .unwrap();
    let last = || {
        hopter_support::uart::UART.start();
        b"still running\n"
            .iter()
            .for_each(|&byte| hopter_support::uart::UART.write(byte));
        semihosting::terminate(false)
    };
    task::build()
        .set_priority(14)
        .set_entry(last)
        .spawn()
        .unwrap();
}
