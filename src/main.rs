//! `cargo hopter-stack`: the command line. It reads files, runs other programs and prints.

mod account;
mod cargo;
mod cli;
mod commands;
mod files;
mod finish;
mod firmware;
mod input;
mod interrupt;
mod judgement;
mod kernel;
mod ladder;
mod output;
mod qemu;
mod response_file;

use std::process::ExitCode;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Bad usage, bad input or a failure of the tool.
const FAILURE: u8 = 2;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::from(FAILURE)
    })
}
