//! This program as rustc's linker: it runs `rust-lld`, and then the step after the link.
//!
//! It first links without the guards' runtime, and again with it if some task turns out to need it.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use hopter_kernel_abi::script;

use crate::finish;
use crate::kernel::ONLY_LINK;
use crate::response_file::CommandLine;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The arguments of `rust-lld`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Arguments {
    /// The command line, if it is one that rustc gives to LLD.
    pub(crate) fn of_rustc() -> Option<Self> {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        (arguments.first()? == "-flavor").then_some(Self { arguments })
    }
}

pub(crate) fn run(Arguments { arguments }: &Arguments) -> Result<ExitCode> {
    let line = CommandLine::read(arguments)?;
    let output = line.arguments().skip_while(|flag| flag != "-o").nth(1);
    let output = output.as_ref().map(Path::new);
    if !output.is_some_and(|output| link_lean(&line, output)) {
        let status = lld().args(arguments).status();
        if !status.context("cannot run rust-lld")?.success() {
            return Ok(ExitCode::FAILURE);
        }
    }
    if std::env::var_os(ONLY_LINK).is_none() {
        finish::in_place(output.context("the linker was given no `-o`")?)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Whether that gave an image that will do. If it fails, the second link says why.
fn link_lean(line: &CommandLine<'_>, output: &Path) -> bool {
    let [whole, lean] = [script::WHOLE, script::LEAN].map(|name| format!("-T{name}"));
    let link = |arguments: &[OsString]| lld().args(arguments).output();
    let Ok(outcome) = line.with_replaced(&whole, &lean, link) else {
        return false;
    };
    let will_do = outcome.status.success() && !finish::lacks_runtime(output);
    if will_do {
        _ = std::io::stdout().write_all(&outcome.stdout);
        _ = std::io::stderr().write_all(&outcome.stderr);
    }
    will_do
}

/// rustc puts its own tools on the linker's PATH.
fn lld() -> Command {
    Command::new("rust-lld")
}
