//! `why`: through which calls, and what should shrink first?

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use hopter_stack_reports::{dot, json, terminal};

use crate::{firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A root as `analyze` lists it, or any function
    root: String,
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    firmware: firmware::Arguments,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON document
    Json,
    /// The call graph below the root, for Graphviz
    Dot,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let root = &arguments.root;
    ensure!(
        !(root.ends_with(".elf") && Path::new(root).is_file()),
        "the root comes before the file, as in `why Reset {root}`"
    );
    ensure!(
        root != "main stack",
        "the main stack is a sum of roots, which `analyze` prints below its table; ask for one of those"
    );
    let firmware = arguments.firmware.load()?;
    let analysis = firmware.analyze(|options| {
        options.explain = Some(root.clone());
        options.call_graph = arguments.format == Format::Dot;
    })?;
    let root = &analysis.roots[analysis.explained.context("no root was explained")?];
    let subject = firmware.subject(&analysis);
    output::print(&match arguments.format {
        Format::Text => terminal::why(&subject, root),
        Format::Json => json::why(&subject, root),
        Format::Dot => dot::why(&analysis).context("no call graph was made")?,
    })?;
    Ok(ExitCode::SUCCESS)
}
