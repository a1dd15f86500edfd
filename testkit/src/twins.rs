//! Firmware for the rules of `check`. Macros make near twins of one program.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{
    cache, or_panic, qemu,
    target::{Target, V6M, V7EM_FPU, V7M},
    testdata,
    tools::output,
};

/// Files of `testdata/check`, as GCC builds them with exceptions.
pub struct Twin {
    elf: PathBuf,
    board: &'static str,
}

impl Twin {
    /// `core` is `v6m`, `v7m` or `v7emf`, and `flags` are such as `-O2` and `-DMASKING`.
    pub fn new(sources: &[&str], core: &str, flags: &[&str]) -> Self {
        let target = [V6M, V7M, V7EM_FPU]
            .into_iter()
            .find(|own| own.name == core);
        let target = target.expect("an unknown core");
        let name = format!("check-{}-{core}{}", sources[0], flags.concat());
        Self {
            elf: or_panic(&name, build(&name, sources, target, flags)),
            board: target.board,
        }
    }

    pub fn elf(&self) -> &Path {
        &self.elf
    }

    /// Whether it exits with 0 on QEMU.
    pub fn succeeds(&self) -> bool {
        qemu::measure(&self.elf, self.board).is_ok()
    }
}

fn build(name: &str, sources: &[&str], target: Target, flags: &[&str]) -> Result<PathBuf> {
    const GCC: &str = "arm-none-eabi-gcc";
    let version = output(Command::new(GCC).arg("--version"))?;
    let recipe = format!("{sources:?} {version} {}", include_str!("twins.rs"));
    let folder = cache::folder(name, &recipe, &["check", "c/runtime"], |folder| {
        let mut gcc = Command::new(GCC);
        gcc.current_dir(testdata())
            .args(target.c_flags())
            .args(flags)
            .args(["-g", "-Wall", "-Wextra", "-Werror", "-Ic/runtime"])
            .args(["-nostartfiles", "--specs=nosys.specs", "-Wl,--gc-sections"])
            .arg(format!("-Tboards/{}.x", target.board))
            .args(["-Tc/runtime/link.ld", "-Tcheck/unwinding.ld"])
            .args(sources.iter().map(|source| format!("check/{source}")))
            .args(["c/runtime/startup.c", "probe.s", "-lsupc++", "-o"])
            .arg(folder.join("twin.elf"));
        output(&mut gcc).map(drop)
    })?;
    Ok(folder.join("twin.elf"))
}
