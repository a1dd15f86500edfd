//! `analyze`: how much stack does each task need?

use std::process::ExitCode;

use hopter_stack_reports::{json, terminal};

use super::Format;
use crate::{firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Treat this function as a root too, by plain, demangled or mangled name
    #[arg(long = "entry", value_name = "SYMBOL")]
    entries: Vec<String>,
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    firmware: firmware::Arguments,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let firmware = arguments.firmware.load()?;
    let analysis = firmware.analyze(|options| options.entries.clone_from(&arguments.entries))?;
    let subject = firmware.subject(&analysis);
    output::print(&match arguments.format {
        Format::Text => terminal::analysis(&subject),
        Format::Json => json::analysis(&subject),
    })?;
    Ok(ExitCode::SUCCESS)
}
