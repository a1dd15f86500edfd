//! Finds and runs the programs that build and inspect firmware.

use std::{
    env::{self, consts::EXE_SUFFIX},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

/// The path of one of LLVM's tools, such as `llvm-objdump` or `clang`.
///
/// The copy in the Rust sysroot (`llvm-tools-preview`) comes first, then the newest on `PATH`.
pub fn llvm_tool(name: &str) -> PathBuf {
    crate::or_panic(name, find_llvm_tool(name))
}

pub(crate) fn find_llvm_tool(name: &str) -> Result<PathBuf> {
    let libraries = output(Command::new("rustc").args(["--print", "target-libdir"]))?;
    let bundled = Path::new(libraries.trim()).with_file_name("bin");
    let bundled = bundled.join(format!("{name}{EXE_SUFFIX}"));
    if bundled.is_file() {
        return Ok(bundled);
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter_map(|folder| fs::read_dir(folder).ok())
        .flatten()
        .filter_map(|entry| {
            let path = entry.ok()?.path();
            Some((major_version(&path, name)?, path))
        })
        .min_by_key(|&(version, _)| std::cmp::Reverse(version))
        .map(|(_, path)| path)
        .with_context(|| format!("{name} is not on PATH; scripts/setup.sh installs it"))
}

/// The version of the program at `path`, if it is `name` or `name-VERSION`.
fn major_version(path: &Path, name: &str) -> Option<u32> {
    let file = path.file_name()?.to_str()?.strip_suffix(EXE_SUFFIX)?;
    match file.strip_prefix(name)? {
        "" => output(Command::new(path).arg("--version"))
            .ok()?
            .split_whitespace()
            .find_map(|word| word.split_once('.')?.0.parse().ok()),
        suffix => suffix.strip_prefix('-')?.parse().ok(),
    }
}

/// The standard output of a command that must succeed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| {
        let program = command.get_program().display();
        format!("cannot run {program}; scripts/setup.sh installs what the tests need")
    })?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8(output.stdout)?)
}
