//! From sources to an ELF file, with the compiler's frame sizes set aside.

pub(crate) mod c;
pub(crate) mod rust;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::tools::{find_llvm_tool, output};

/// The linker's own output, which lies beside each image and still has `.stack_sizes`.
pub(crate) fn linked(elf: &Path) -> PathBuf {
    elf.with_extension("linked")
}

/// Makes `elf` from the linker's output. It loses `.stack_sizes`, as users' images have none.
fn publish(elf: &Path, keep_dwarf: bool) -> Result<()> {
    let unfinished = elf.with_extension("partial");
    let mut objcopy = Command::new(find_llvm_tool("llvm-objcopy")?);
    objcopy.arg("--remove-section=.stack_sizes");
    objcopy.args((!keep_dwarf).then_some("--strip-debug"));
    output(objcopy.arg(linked(elf)).arg(&unfinished))?;
    Ok(fs::rename(unfinished, elf)?)
}
