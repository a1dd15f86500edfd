//! `instrument`: the step after the link, for builds that do not go through `build`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::finish;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The ELF file, which is replaced
    elf: PathBuf,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    finish::in_place(&arguments.elf)?;
    Ok(ExitCode::SUCCESS)
}
