//! `init`: write a configuration that the firmware meets today.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use hopter_stack_linter::{Config, JSON_SCHEMA, starter};

use crate::{files, firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Where to write it, or `-` to print it [default: hopter-stack.toml in the project]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only print the configuration's JSON Schema, for editors
    #[arg(long, exclusive = true)]
    schema: bool,
    #[command(flatten)]
    firmware: firmware::Arguments,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.schema {
        return output::print(JSON_SCHEMA).map(|()| ExitCode::SUCCESS);
    }
    let mut firmware = arguments.firmware.load()?;
    let usual = firmware.project.join(Config::FILE_NAME);
    let path = arguments.output.as_ref().unwrap_or(&usual);
    if path == Path::new("-") {
        return output::print(&starter(&firmware.analyze(|_| {})?)).map(|()| ExitCode::SUCCESS);
    }
    // A new file would hide the configuration that is in use, or clash with it.
    let in_use = firmware
        .config
        .path()
        .filter(|_| arguments.output.is_none());
    let existing = in_use.unwrap_or(path);
    ensure!(
        !existing.exists(),
        "{} exists already; `--output -` prints today's budgets to copy from",
        existing.display()
    );
    firmware.config = Config::default();
    let analysis = firmware.analyze(|options| options.safety = true)?;
    files::replace(path, starter(&analysis))?;
    output::note(&format!("Wrote {}\n", path.display()));
    firmware.config = Config::load(path)?;
    if !firmware.judge(&analysis)?.passes() {
        output::note(
            "The firmware meets these budgets, but `check` has other errors. Mend them, or start from here with `check --update-baseline`.\n",
        );
    }
    Ok(ExitCode::SUCCESS)
}
