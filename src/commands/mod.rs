//! One module for each subcommand.

pub(crate) mod analyze;
pub(crate) mod build;
pub(crate) mod check;
pub(crate) mod diff;
pub(crate) mod explain;
pub(crate) mod flash;
pub(crate) mod init;
pub(crate) mod instrument;
pub(crate) mod link;
pub(crate) mod measure;
pub(crate) mod new;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod why;

use std::process::ExitCode;

use crate::cli::Command;

pub(crate) fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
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
        Command::Instrument(arguments) => instrument::run(&arguments),
        Command::Link(arguments) => link::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
    }
}
