//! The subcommands: their help, and which code each runs.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    analyze, build, check, completions, diff, explain, flash, init, instrument, link, measure, new,
    report, run, why,
};

/// Proves the worst-case stack use of ARM Cortex-M firmware.
#[derive(Parser)]
#[command(name = "cargo-hopter-stack", bin_name = "cargo hopter-stack", version)]
#[command(after_help = examples(&[
    ("analyze --release", "Build this cargo project and analyze it"),
    ("analyze build/firmware.elf", "Analyze any Cortex-M firmware"),
    ("why Reset --release", "Show the deepest path of one root"),
]) + EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str =
    "\n\nExit status: 0 done; 1 `check` denies a finding; 2 bad usage, bad input or a failure";

#[derive(Subcommand)]
enum Command {
    /// Show how much stack each task and handler needs
    #[command(after_help = examples(&[
        ("analyze --release", "Build this cargo project and analyze it"),
        ("analyze app.elf --entry main", "Bound one more function"),
        ("analyze app.elf --format json", "Give every function and call to a script"),
    ]))]
    Analyze(analyze::Arguments),
    /// Show through which calls a root gets deepest, and what to shrink first
    #[command(after_help = examples(&[
        ("why Reset --release", "Build this cargo project, and explain one root"),
        ("why main app.elf --format dot", "Draw the calls below a function"),
    ]))]
    Why(why::Arguments),
    /// Fail if a stack may overflow or a panic cannot unwind: the gate for CI
    #[command(after_help = examples(&[
        ("check --release", "Build this cargo project and check it"),
        ("check app.elf --update-baseline", "Fail from now on only for what is new"),
        ("check app.elf --format sarif -o stack.sarif", "Write a file for code scanning"),
    ]))]
    Check(check::Arguments),
    /// Show where the flash goes, and what unwinding and stack guards cost
    #[command(after_help = examples(&[
        ("flash --release", "Show the totals and the largest parts"),
        ("flash app.elf --ram --by symbol", "Show the largest statics"),
        ("flash app.elf --why main", "Show what keeps a symbol in the image"),
    ]))]
    Flash(flash::Arguments),
    /// Show what a change did to flash, RAM and each stack
    #[command(after_help = examples(&[
        ("diff old.elf app.elf", "Compare two builds"),
        ("diff main.json app.elf --format markdown", "Write a comment for a pull request"),
    ]))]
    Diff(diff::Arguments),
    /// Write stacks, findings and flash as one HTML page
    #[command(after_help = examples(&[
        ("report --release", "Write hopter-stack.html"),
        ("report app.elf --baseline old.elf -o app.html", "Add the changes since a build"),
    ]))]
    Report(report::Arguments),
    /// Write a configuration for `check`, with budgets that the firmware meets
    #[command(after_help = examples(&[
        ("init --release", "Write hopter-stack.toml"),
        ("init app.elf --output -", "Print today's budgets"),
    ]))]
    Init(init::Arguments),
    /// Explain a rule of `check`
    #[command(after_help = examples(&[
        ("explain", "List the rules"),
        ("explain stack-budget", "Say what one objects to, and how to mend it"),
    ]))]
    Explain(explain::Arguments),
    /// Run the firmware on QEMU, and show the stack that it used beside the bound
    #[command(after_help = examples(&[
        ("measure --release", "Build this cargo project and measure it"),
        ("measure app.elf --time-limit 30", "Let endless firmware run for longer"),
    ]))]
    Measure(measure::Arguments),
    /// Start an application on the Hopter kernel
    #[command(after_help = examples(&[
        ("new demo --board microbit", "Write a project into demo/"),
    ]))]
    New(new::Arguments),
    /// Build the application, with the compiler flags that the kernel needs
    #[command(after_help = examples(&[
        ("build --release", "Leave the finished image at cargo's usual path"),
    ]))]
    Build(build::Arguments),
    /// Build the application, and run it on QEMU or with the project's runner
    #[command(after_help = examples(&[
        ("run --release", "Use the runner if there is one, and otherwise QEMU"),
        ("run --qemu", "Use QEMU even so"),
    ]))]
    Run(run::Arguments),
    /// Finish an image of the kernel that something else has linked, as `build` would have
    #[command(after_help = examples(&[
        ("instrument app.elf", "Finish it in place, before it is stripped"),
    ]))]
    Instrument(instrument::Arguments),
    /// Print a shell's completions for `cargo-hopter-stack`
    #[command(after_help = examples(&[
        ("completions bash", "For `eval` in ~/.bashrc"),
        ("completions zsh", "For a file `_cargo-hopter-stack` on $fpath"),
    ]))]
    Completions(completions::Arguments),
    /// Link and then finish the image. This is what runs when rustc has this program as its linker
    #[command(hide = true)]
    Link(link::Arguments),
}

/// Each example is the tool's arguments, and what they do.
fn examples(rows: &[(&str, &str)]) -> String {
    let width = rows.iter().map(|(line, _)| line.len()).max().unwrap_or(0);
    let rows = rows
        .iter()
        .map(|(line, purpose)| format!("\n  cargo hopter-stack {line:width$}  # {purpose}"));
    format!("Examples:{}", rows.collect::<String>())
}

/// Does what this process's arguments ask for.
pub(crate) fn run() -> anyhow::Result<ExitCode> {
    match parse() {
        Command::Analyze(arguments) => analyze::run(&arguments),
        Command::Why(arguments) => why::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Flash(arguments) => flash::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Measure(arguments) => measure::run(&arguments),
        Command::New(arguments) => new::run(&arguments),
        Command::Build(arguments) => build::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Instrument(arguments) => instrument::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments, &Cli::command()),
        Command::Link(arguments) => link::run(&arguments),
    }
}

fn parse() -> Command {
    if let Some(arguments) = link::Arguments::of_rustc() {
        return Command::Link(arguments);
    }
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    // cargo passes the subcommand's name as the first argument.
    if arguments
        .get(1)
        .is_some_and(|first| first == "hopter-stack")
    {
        arguments.remove(1);
    }
    Cli::parse_from(arguments).command
}
