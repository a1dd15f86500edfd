//! `flash`: where does the flash go, and what does safety cost?

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use hopter_stack_analyzer::Pattern;
use hopter_stack_reports::{flash, terminal};

use super::Format;
use crate::{firmware, ladder, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Show only these tables
    #[arg(
        long,
        value_enum,
        value_name = "VIEW",
        value_delimiter = ',',
        ignore_case = true
    )]
    by: Vec<View>,
    /// Divide up static RAM, not flash
    #[arg(long)]
    ram: bool,
    /// Show this many rows of each table
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show what keeps this symbol in the image; `*` stands for any text
    #[arg(long, value_name = "SYMBOL", conflicts_with_all = ["by", "ram"])]
    why: Option<String>,
    /// Build the application on each rung of the kernel's feature ladder, and compare the builds
    #[arg(long, conflicts_with_all = ["elf", "by", "ram", "top", "why", "memory"])]
    ladder: bool,
    /// The linker script with the memory regions [default: the memory.x that was linked]
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,
    /// What to print. JSON holds every view in full
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    firmware: firmware::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    Cause,
    Crate,
    File,
    Symbol,
    Section,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    ensure!(
        arguments.why.is_none() || arguments.format == Format::Text,
        "`--why` prints text; in JSON, each of `symbols` has its `kept_by`"
    );
    if arguments.ladder {
        let ladder = ladder::climb(&arguments.firmware)?;
        output::print(&match arguments.format {
            Format::Text => terminal::ladder(&ladder),
            Format::Json => ladder.json(),
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut firmware = arguments.firmware.load()?;
    if let Some(script) = &arguments.memory {
        firmware.config.set_memory_script(script.clone());
    }
    let account = firmware.account()?;
    let usage = account.usage();
    output::print(&match (arguments.format, &arguments.why) {
        (Format::Json, _) => flash::json(&usage, &firmware.subject(&firmware.analyze(|_| {})?)),
        (Format::Text, None) => terminal::flash(&usage, &arguments.tables()),
        (Format::Text, Some(name)) => {
            let most = arguments.top.unwrap_or(5);
            terminal::flash_reasons(&usage, &Pattern::new(name), most).with_context(|| {
                format!(
                    "nothing in flash is named `{name}`; it may have been inlined into its callers, \
                     or try `--why '*{name}*'`"
                )
            })?
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn tables(&self) -> terminal::Tables {
        let mut tables = terminal::Tables::default();
        tables.views.extend(self.by.iter().map(|view| match view {
            View::Cause => flash::View::Cause,
            View::Crate => flash::View::Crate,
            View::File => flash::View::File,
            View::Symbol => flash::View::Symbol,
            View::Section => flash::View::Section,
        }));
        (tables.of_ram, tables.rows) = (self.ram, self.top);
        tables
    }
}
