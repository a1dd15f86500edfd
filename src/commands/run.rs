//! `run`: build the application, and run it with the project's runner or on QEMU.

use std::io;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use cargo_config2::{Config, PathAndArgs};

use crate::qemu::{self, BOARDS};
use crate::{cargo, kernel, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Use QEMU even if cargo's configuration names a runner
    #[arg(long)]
    qemu: bool,
    #[command(flatten)]
    cargo: cargo::Arguments,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let built = arguments.cargo.build()?;
    let runner = runner(arguments.cargo.target(), built.board)?;
    let status = match runner.filter(|_| !arguments.qemu) {
        Some(runner) => hand_over(Command::from(&runner).arg(&built.elf))
            .with_context(|| format!("cannot start the runner `{}`", runner.path.display()))?,
        None => match emulate(&built.elf, built.board)? {
            Some(status) => status,
            // A reader that has seen enough, such as `head`, is no error.
            None => return Ok(ExitCode::SUCCESS),
        },
    };
    let code = status
        .code()
        .with_context(|| format!("the run ended with {status}"))?;
    Ok(ExitCode::from(u8::try_from(code).unwrap_or(u8::MAX)))
}

fn runner(target: Option<&str>, board: Option<&str>) -> Result<Option<PathAndArgs>> {
    let config = Config::load()?;
    let configured = config.build_target_for_cli(target)?.into_iter().next();
    match configured.as_deref().or_else(|| kernel::target_of(board?)) {
        Some(target) => Ok(config.runner(target)?),
        None => Ok(None),
    }
}

/// The runner takes this process's place, as under `cargo run`, so that every signal is its own:
/// a debugger gets Ctrl-C, and an emulator is not left behind.
#[cfg(unix)]
fn hand_over(runner: &mut Command) -> io::Result<ExitStatus> {
    Err(std::os::unix::process::CommandExt::exec(runner))
}

#[cfg(not(unix))]
fn hand_over(runner: &mut Command) -> io::Result<ExitStatus> {
    runner.status()
}

fn emulate(elf: &Path, board: Option<&str>) -> Result<Option<ExitStatus>> {
    let board = BOARDS.iter().find(|known| Some(known.name) == board).context(
        "nothing can run this firmware; select a board with a feature of hopter-kernel, or name a `runner` in .cargo/config.toml",
    )?;
    output::note(&format!(
        "Running on QEMU's {}; Ctrl-C stops it\n",
        board.name
    ));
    qemu::relay(board.command(elf))
}
