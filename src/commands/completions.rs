//! `completions`: a script that teaches a shell the subcommands and flags.

use std::process::ExitCode;

use clap::Command;
use clap_complete::Shell;

use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The shell to write it for
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

/// The script is for the program's own name. One for `cargo` would replace cargo's.
pub(crate) fn run(arguments: &Arguments, grammar: &Command) -> anyhow::Result<ExitCode> {
    const PROGRAM: &str = env!("CARGO_BIN_NAME");
    // With a hyphen in the name, the script for bash completes nothing after the subcommand.
    let name = match arguments.shell {
        Shell::Bash => PROGRAM.replace('-', "_"),
        _ => PROGRAM.to_owned(),
    };
    // The scripts would offer hidden subcommands too.
    let shown = grammar.get_subcommands().filter(|own| !own.is_hide_set());
    let mut grammar = Command::new(PROGRAM)
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut grammar, &name, &mut script);
    output::print(&String::from_utf8(script)?.replace(&name, PROGRAM))?;
    Ok(ExitCode::SUCCESS)
}
