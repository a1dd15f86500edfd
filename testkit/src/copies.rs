//! A large image with the character of a real one: many copies of a program, linked together.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{
    build::rust::{Program, Variant},
    cache, testdata,
    tools::{find_llvm_tool, output},
};

const LINKER_SCRIPT: &str = "SECTIONS {
    .vector_table 0x10000000 : { *(.vectors) }
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data 0x38000000 : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
    _stack_end = .;
    _stack_start = 0x38100000;
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}";

/// Each copy has its own libraries and DWARF, and the reset handler calls each one's `main`.
pub(crate) fn elf(program: &Program, variant: &Variant, count: usize) -> Result<PathBuf> {
    let name = format!("copies-{count}-{}-{}", program.binary, variant.name);
    let recipe = format!("{variant:?}");
    let sources = ["rust", "../testkit/src/copies.rs"];
    let folder = cache::folder(&name, &recipe, &sources, |folder| {
        let object = relocatable(program, variant, folder)?;
        let tool = |name| anyhow::Ok(Command::new(find_llvm_tool(name)?));
        let mut link = tool("ld.lld")?;
        // Without `-O0` the copies would share the strings of their DWARF.
        link.args(["-O0", "-Tlink.ld", "-eReset", "-ocopies.elf", "start.o"]);
        let mut calls = String::new();
        for copy in 0..count {
            let (main, file) = (format!("main_{copy}"), folder.join(format!("{copy}.o")));
            let rename = [
                format!("--redefine-sym=main={main}"),
                "--keep-global-symbol=main".to_owned(),
            ];
            output(tool("llvm-objcopy")?.args(rename).args([&object, &file]))?;
            link.arg(file);
            calls += &format!("cmp r0, #{copy}\nbne 1f\nbl {main}\n1:\n");
        }
        fs::write(folder.join("link.ld"), LINKER_SCRIPT)?;
        fs::write(folder.join("start.s"), start_up(&calls))?;
        let target = format!("--target={}", variant.target.rust_triple);
        output(
            tool("clang")?
                .current_dir(folder)
                .args([&target, "-c", "start.s"]),
        )?;
        output(link.current_dir(folder)).map(drop)
    })?;
    Ok(folder.join("copies.elf"))
}

/// The program's `main` with all that it needs, as one object file.
fn relocatable(program: &Program, variant: &Variant, folder: &Path) -> Result<PathBuf> {
    let (triple, target_folder) = (variant.target.rust_triple, folder.join("cargo"));
    let flags = [&["-Zunstable-options"], variant.rustflags].concat();
    let settings = variant.profile.iter();
    output(
        Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
            .current_dir(testdata().join("rust"))
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .env("CARGO_TARGET_DIR", &target_folder)
            .args(["rustc", "--locked", "--release", "--target", triple])
            .args(["--package", program.package, "--bin", program.binary])
            .args(settings.map(|setting| format!("--config=profile.release.{setting}")))
            .args(["--", "-Clink-args=--relocatable --entry=main"]),
    )?;
    Ok(target_folder
        .join(triple)
        .join("release")
        .join(program.binary))
}

fn start_up(calls: &str) -> String {
    format!(
        ".syntax unified\n.thumb\n.section .vectors, \"a\"\n.word _stack_start, Reset\n\
         .text\n.global Reset\n.type Reset, %function\nReset:\n{calls}udf #0\n\
         .size Reset, . - Reset\n"
    )
}
