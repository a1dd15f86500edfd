//! `measure`: what did a run on QEMU use, beside the bound?

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use clap::builder::PossibleValuesParser;
use hopter_stack_reports::{measure, terminal};

use super::Format;
use crate::qemu::{self, BOARDS, Board, Memory, Tasks};
use crate::{firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The machine to emulate [default: the first that fits the core and the memory map]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(BOARDS.iter().map(|board| board.name)))]
    board: Option<String>,
    /// Stop firmware that is still running after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    firmware: firmware::Arguments,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let firmware = arguments.firmware.load()?;
    let analysis = firmware.analyze(|_| ())?;

    let failure = || format!("cannot run {}", firmware.path.display());
    let memory = Memory::read(firmware.bytes()).with_context(failure)?;
    let board = Board::choose(arguments.board.as_deref(), analysis.architecture, &memory)
        .with_context(failure)?;
    let limit = Duration::from_secs(arguments.time_limit.into());
    output::note(&format!(
        "Running on QEMU's {}, for at most {limit:?}\n",
        board.name
    ));
    let mut tasks = Tasks::of(&firmware.image()?, &analysis, board);
    let run = qemu::high_water(&firmware.path, &memory, board, limit, &mut tasks)
        .with_context(failure)?;

    let subject = firmware.subject(&analysis);
    output::print(&match arguments.format {
        Format::Text => terminal::measurement_with_tasks(&subject, &run, tasks.uses()),
        Format::Json => measure::json_with_tasks(&subject, &run, tasks.uses()),
    })?;
    Ok(ExitCode::SUCCESS)
}
