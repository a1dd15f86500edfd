//! `completions`: a script that teaches a shell the subcommands and flags.

use std::process::ExitCode;

use clap_complete::Shell;

use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The shell to write it for
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

/// The script is for the program's own name. One for `cargo` would replace cargo's.
pub(crate) fn run(arguments: &Arguments, mut grammar: clap::Command) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut grammar,
        env!("CARGO_BIN_NAME"),
        &mut script,
    );
    output::print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
