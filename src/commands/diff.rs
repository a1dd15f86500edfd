//! `diff`: what did this change do to stack and flash?

use std::path::PathBuf;
use std::process::ExitCode;

use hopter_stack_reports::diff::{self, Diff};
use hopter_stack_reports::terminal;

use crate::{firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The earlier build: an ELF file, or the saved JSON of `flash` or `analyze`
    old: PathBuf,
    /// The later build, in either form
    new: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Show this many rows of each table. JSON holds all
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
    /// The configuration [default: the nearest hopter-stack.toml, or Cargo.toml's metadata]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON document
    Json,
    /// A comment for a pull request
    #[value(alias = "md")]
    Markdown,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let snapshot = |path| firmware::open(path, arguments.config.as_deref())?.snapshot();
    let diff = Diff::new(&snapshot(&arguments.old)?, &snapshot(&arguments.new)?);
    output::print(&match arguments.format {
        Format::Text => terminal::diff(&diff, arguments.top),
        Format::Json => diff::json(&diff),
        Format::Markdown => diff::markdown(&diff, arguments.top),
    })?;
    Ok(ExitCode::SUCCESS)
}
