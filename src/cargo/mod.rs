//! Runs cargo on the user's project.

mod arguments;
mod build;
mod dependency;

use std::process::Command;

pub(crate) use arguments::{Arguments, GROUP};

fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}
