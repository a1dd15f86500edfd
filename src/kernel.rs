//! What cargo must be told to build an application on our kernel.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_config2::Config;

pub(crate) const PACKAGE: &str = "hopter-kernel";

/// Set while `build` runs cargo. rustc hides what a linker prints, so `build` finishes the image.
pub(crate) const ONLY_LINK: &str = "HOPTER_STACK_ONLY_LINK";

/// The features of the ladder. Each includes those before it.
pub(crate) const RUNGS: [&str; 5] = ["bare", "soft-lock", "seg-stack", "unwind", "full"];

/// The kernel's board features, which are QEMU's names too, and the target of each.
pub(crate) const BOARDS: [(&str, &str); 4] = [
    ("microbit", "thumbv6m-none-eabi"),
    ("mps2-an385", "thumbv7m-none-eabi"),
    ("mps2-an386", "thumbv7em-none-eabihf"),
    ("netduinoplus2", "thumbv7em-none-eabihf"),
];

pub(crate) fn target_of(board: &str) -> Option<&'static str> {
    BOARDS
        .into_iter()
        .find_map(|(name, target)| (name == board).then_some(target))
}

/// The kernel, as one application uses it.
pub(crate) struct Kernel {
    pub folder: PathBuf,
    pub features: Vec<String>,
}

impl Kernel {
    pub(crate) fn board(&self) -> Option<&'static str> {
        BOARDS
            .into_iter()
            .map(|(board, _)| board)
            .find(|board| self.has(board))
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|name| name == feature)
    }

    /// Adds the kernel's flags to those that the project has. `target` is the command line's.
    pub(crate) fn configure(&self, cargo: &mut Command, target: Option<&str>) -> Result<()> {
        let config = Config::load()?;
        let target = match config.build_target_for_cli(target)?.into_iter().next() {
            Some(target) => target,
            None => {
                let target = self.board().and_then(target_of).context(
                    "the kernel has no board feature and cargo has no target; select a board, or pass `--target`",
                )?;
                cargo.args(["--target", target]);
                target.to_owned()
            }
        };

        // Cargo takes its flags from one source only, so they are merged here.
        let mut flags = config.rustflags(&target)?.unwrap_or_default();
        for rung in ["base", "unwind", "full"] {
            if rung == "base" || self.has(rung) {
                let file = self.folder.join(format!("flags/{rung}.toml"));
                let ours =
                    rustflags(&file).with_context(|| format!("cannot read {}", file.display()))?;
                flags.flags.retain(|flag| !ours.contains(flag));
                flags.flags.extend(ours);
                cargo.arg("--config").arg(file);
            }
        }
        // As the linker, this program leaves the guards' runtime out where it is not needed.
        if let (None, Ok(program)) = (config.linker(&target)?, std::env::current_exe()) {
            let triple = target.to_uppercase().replace(['-', '.'], "_");
            cargo.env(format!("CARGO_TARGET_{triple}_LINKER"), program);
        }
        // Rebuilding `core` with unwind tables is unstable.
        cargo
            .env(ONLY_LINK, "1")
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?);
        Ok(())
    }
}

/// The flags in one of the kernel's cargo configuration files.
fn rustflags(file: &Path) -> Result<Vec<String>> {
    let config: toml::Table = std::fs::read_to_string(file)?.parse()?;
    let targets = config.get("target").and_then(toml::Value::as_table);
    let flags = targets.and_then(|targets| targets.values().next()?.get("rustflags"));
    Ok(flags.context("it has no `rustflags`")?.clone().try_into()?)
}
