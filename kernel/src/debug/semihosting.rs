//! Output to a debugger or emulator. The core stands still while the host writes, so this is not
//! for a system that has deadlines. With no host attached, the output is dropped.
//!
//! No other task runs in the middle of a call, and a handler may print too. No call is inlined, so
//! that a delayed stack overflow can panic before it.

use core::fmt::{self, Write};

use crate::arch::host::{self, STDERR, STDOUT, Stream};
use crate::arch::switch::Suspension;
pub use crate::{
    __dbg_eprint as dbg_eprint, __dbg_eprintln as dbg_eprintln, __dbg_print as dbg_print,
    __dbg_println as dbg_println,
};

struct Writer(&'static Stream);

impl Write for Writer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}

fn print(stream: &'static Stream, arguments: fmt::Arguments) {
    let _whole_text = Suspension::new();
    _ = fmt::write(&mut Writer(stream), arguments);
}

/// Writes to the host's standard output.
#[inline(never)]
pub fn hstdout_str(text: &str) {
    STDOUT.write(text.as_bytes());
}

/// Writes to the host's standard error.
#[inline(never)]
pub fn hstderr_str(text: &str) {
    STDERR.write(text.as_bytes());
}

/// Formats to the host's standard output.
#[inline(never)]
pub fn hstdout_fmt(arguments: fmt::Arguments) {
    print(&STDOUT, arguments);
}

/// Formats to the host's standard error.
#[inline(never)]
pub fn hstderr_fmt(arguments: fmt::Arguments) {
    print(&STDERR, arguments);
}

/// Ends the emulator's run with status 0 or 1. Without a host, it stops every task.
#[inline(never)]
pub fn terminate(success: bool) -> ! {
    Suspension::for_ever();
    host::exit(success);
    loop {
        cortex_m::asm::wfi();
    }
}

/// Prints to the host's standard output. A lone string is printed as it is, braces and all.
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg_print {
    ($text:expr $(,)?) => { $crate::debug::semihosting::hstdout_str($text) };
    ($($format:tt)+) => { $crate::debug::semihosting::hstdout_fmt(format_args!($($format)+)) };
}

/// As `dbg_print!`, to standard error.
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg_eprint {
    ($text:expr $(,)?) => { $crate::debug::semihosting::hstderr_str($text) };
    ($($format:tt)+) => { $crate::debug::semihosting::hstderr_fmt(format_args!($($format)+)) };
}

/// As `dbg_print!`, with a new line.
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg_println {
    ($($arguments:tt)*) => { $crate::__print_line!(__dbg_print $($arguments)*) };
}

/// As `dbg_eprint!`, with a new line.
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg_eprintln {
    ($($arguments:tt)*) => { $crate::__print_line!(__dbg_eprint $($arguments)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __print_line {
    ($print:ident) => { $crate::$print!("\n") };
    ($print:ident $text:literal $(,)?) => { $crate::$print!(concat!($text, "\n")) };
    ($print:ident $text:expr $(,)?) => { $crate::$print!("{}\n", $text) };
    ($print:ident $($format:tt)+) => { $crate::$print!("{}\n", format_args!($($format)+)) };
}
