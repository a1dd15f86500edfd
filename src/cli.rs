//! The subcommands, and the arguments that they share.

use clap::{Parser, Subcommand, ValueEnum};

use crate::commands::{
    analyze, build, check, diff, explain, flash, init, instrument, link, measure, new, report, run,
    why,
};

const EXAMPLES: &str = "\
Examples:
  cargo hopter-stack analyze --release     build this cargo project and analyze it
  cargo hopter-stack analyze build/app.elf analyze any Cortex-M firmware
  cargo hopter-stack why Reset --release   show the deepest path of one root";

/// Proves the worst-case stack use of ARM Cortex-M firmware.
#[derive(Parser)]
#[command(name = "cargo-hopter-stack", bin_name = "cargo hopter-stack", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show how much stack each task and handler needs
    Analyze(analyze::Arguments),
    /// Show through which calls a root gets deepest, and what to shrink first
    Why(why::Arguments),
    /// Fail if a stack may overflow or a panic cannot unwind: the gate for CI
    Check(check::Arguments),
    /// Show where the flash goes, and what unwinding and stack guards cost
    Flash(flash::Arguments),
    /// Show what a change did to flash, RAM and each stack
    Diff(diff::Arguments),
    /// Write all of it as one HTML page
    Report(report::Arguments),
    /// Write a configuration for `check`, with budgets that the firmware meets
    Init(init::Arguments),
    /// Explain a rule of `check`
    Explain(explain::Arguments),
    /// Run the firmware on QEMU, and show the stack that it used beside the bound
    Measure(measure::Arguments),
    /// Start an application on the Hopter kernel
    New(new::Arguments),
    /// Build the application, with the compiler flags that the kernel needs
    Build(build::Arguments),
    /// Build the application, and run it on QEMU or with the project's runner
    Run(run::Arguments),
    /// Finish an image of the kernel that something else has linked, as `build` would have
    Instrument(instrument::Arguments),
    /// Link and then finish the image. This is what runs when rustc has this program as its linker
    #[command(hide = true)]
    Link(link::Arguments),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON document
    Json,
}

pub(crate) fn parse() -> Command {
    if let Some(arguments) = link::Arguments::of_rustc() {
        return Command::Link(arguments);
    }
    // cargo passes the subcommand's name as the first argument.
    let is_from_cargo = |&(index, ref argument): &(usize, std::ffi::OsString)| {
        index == 1 && argument == "hopter-stack"
    };
    let arguments = std::env::args_os()
        .enumerate()
        .filter(|argument| !is_from_cargo(argument));
    Cli::parse_from(arguments.map(|(_, argument)| argument)).command
}
