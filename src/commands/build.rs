//! `build`: build the cargo project, with the flags that our kernel needs if it uses that.

use std::process::ExitCode;

use crate::{cargo, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    cargo: cargo::Arguments,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let built = arguments.cargo.build()?;
    output::note(&format!("Built {}\n", built.elf.display()));
    Ok(ExitCode::SUCCESS)
}
