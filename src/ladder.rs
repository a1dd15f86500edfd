//! Builds an application on each rung of the kernel's feature ladder.

use anyhow::{Result, ensure};
use hopter_stack_reports::flash::Ladder;

use crate::{firmware, kernel, output};

/// A rung that the application cannot be built on is left without figures.
pub(crate) fn climb(arguments: &firmware::Arguments) -> Result<Ladder> {
    let (mut ladder, mut built) = (Ladder::default(), 0);
    for rung in kernel::RUNGS {
        output::note(&format!("Building on the rung `{rung}`\n"));
        match arguments.on_rung(rung)?.load() {
            Ok(firmware) => {
                ladder.push(rung, Some(firmware.account()?.usage().footprint));
                built += 1;
            }
            Err(error) => {
                output::error(&error);
                ladder.push(rung, None);
            }
        }
    }
    ensure!(built > 0, "the application builds on no rung");
    Ok(ladder)
}
