//! Gives the linker the memory map of the board named by `BOARD`, and the interrupt names.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    let board = env::var("BOARD").unwrap_or_else(|_| "netduinoplus2".into());
    let memory = format!("../../boards/{board}.x");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::copy(&memory, out.join("memory.x"))?;
    fs::copy("device.x", out.join("device.x"))?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-env-changed=BOARD");
    println!("cargo::rerun-if-changed={memory}");
    println!("cargo::rerun-if-changed=device.x");
    Ok(())
}
