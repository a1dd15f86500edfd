//! This program as rustc's linker: it runs `rust-lld`, and then the step after the link.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::finish;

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
    // rustc puts its own tools on the linker's PATH.
    let status = Command::new("rust-lld").args(arguments).status();
    if !status.context("cannot run rust-lld")?.success() {
        return Ok(ExitCode::FAILURE);
    }
    let output = arguments.iter().skip_while(|flag| *flag != "-o").nth(1);
    finish::in_place(Path::new(output.context("the linker was given no `-o`")?))?;
    Ok(ExitCode::SUCCESS)
}
