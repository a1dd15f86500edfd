//! Runs firmware on QEMU.

mod board;
mod console;
mod emulator;
mod gdb;
mod high_water;
mod log;
mod memory;
#[cfg(unix)]
mod monitor;
mod relay;
mod tasks;

pub(crate) use board::{BOARDS, Board};
pub(crate) use high_water::high_water;
pub(crate) use memory::Memory;
pub(crate) use relay::relay;
pub(crate) use tasks::Tasks;
