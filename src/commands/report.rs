//! `report`: all of it, as one HTML page.

use std::path::PathBuf;
use std::process::ExitCode;

use hopter_stack_reports::diff::{Diff, Snapshot};
use hopter_stack_reports::html;

use crate::{files, firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The file to write, or `-` for standard output
    #[arg(short, long, value_name = "FILE", default_value = "hopter-stack.html")]
    output: PathBuf,
    /// Show the changes since this build: an ELF file, or the saved JSON of `flash` or `analyze`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The linker script with the memory regions [default: the memory.x that was linked]
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,
    #[command(flatten)]
    firmware: firmware::Arguments,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut firmware = arguments.firmware.load()?;
    if let Some(script) = &arguments.memory {
        firmware.config.set_memory_script(script.clone());
    }
    for input in arguments.baseline.iter().chain([&firmware.path]) {
        files::spare(input, &arguments.output)?;
    }
    let open = |path| firmware::open(path, arguments.firmware.config.as_deref())?.snapshot();
    let baseline = arguments.baseline.as_deref().map(open).transpose()?;

    let (analysis, footprint) = firmware
        .analyze_with_footprint(|options| (options.call_graph, options.safety) = (true, true))?;
    let mut verdict = firmware.judge(&analysis)?;
    firmware.excuse(&mut verdict, None)?;
    let account = firmware.account_for(footprint)?;
    let usage = account.usage();
    let diff = baseline.map(|old| Diff::new(&old, &Snapshot::new(&usage, &analysis)));
    let page = html::report(
        &firmware.subject(&analysis),
        &usage,
        &verdict,
        diff.as_ref(),
    );
    if arguments.output.as_os_str() == "-" {
        output::print(&page)?;
    } else {
        files::replace(&arguments.output, &page)?;
        output::note(&format!("Wrote {}\n", arguments.output.display()));
    }
    Ok(ExitCode::SUCCESS)
}
