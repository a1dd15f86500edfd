//! Builds C, C++ and assembly firmware, with GCC and GNU ld or with Clang and LLD.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail};

use crate::{
    cache,
    target::Target,
    testdata,
    tools::{find_llvm_tool, output},
};

const GCC: &str = "arm-none-eabi-gcc";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Compiler {
    Gcc,
    Clang,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Variant {
    pub compiler: Compiler,
    pub target: Target,
    /// What follows `-O`.
    pub level: char,
    pub lto: bool,
    /// The DWARF version, if there is to be any.
    pub dwarf: Option<u8>,
}

/// What a program is linked with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Runtime {
    Startup,
    FreeRtos,
    /// Only the probe. The program's own linker script lies beside it.
    None,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Program {
    pub name: &'static str,
    /// A path in `testdata/`.
    pub source: &'static str,
    pub runtime: Runtime,
}

impl Variant {
    pub(crate) fn name(&self) -> String {
        let compiler = format!("{:?}", self.compiler).to_lowercase();
        let lto = if self.lto { "-lto" } else { "" };
        let dwarf = self.dwarf.map_or("-nodwarf", |_| "");
        format!(
            "{compiler}-{}-o{}{lto}{dwarf}",
            self.target.name, self.level
        )
    }

    pub(crate) fn elf(&self, program: &Program) -> Result<PathBuf> {
        let compiler = match self.compiler {
            Compiler::Gcc => GCC.into(),
            Compiler::Clang => find_llvm_tool("clang")?,
        };
        let version = output(Command::new(&compiler).arg("--version"))?;
        let recipe = format!("{self:?} {program:?} {version}");
        let name = format!("{}-{}", program.name, self.name());
        let file = format!("{}.elf", program.name);
        let (own_folder, _) = program.source.split_once('/').context("no folder")?;
        let folder = cache::folder(&name, &recipe, &[own_folder, "c/runtime"], |folder| {
            let elf = folder.join(&file);
            let objects = self.compile(&compiler, program, folder)?;
            self.link(program, &objects, &super::linked(&elf))?;
            super::publish(&elf, self.dwarf.is_some())
        })?;
        Ok(folder.join(file))
    }

    /// With LTO, the link needs these too.
    fn code_generation_flags(&self) -> Vec<String> {
        let mut flags = self.target.c_flags();
        flags.push(format!("-O{}", self.level));
        flags.extend(self.lto.then(|| "-flto".into()));
        flags.extend(self.dwarf.map(|version| format!("-gdwarf-{version}")));
        flags.push("-ffunction-sections".into());
        flags.push(match self.compiler {
            // The figures of -fstack-usage, but by symbol name.
            Compiler::Gcc => "-fcallgraph-info=su".into(),
            Compiler::Clang => "-fstack-size-section".into(),
        });
        flags
    }

    fn compile(&self, compiler: &Path, program: &Program, folder: &Path) -> Result<Vec<PathBuf>> {
        let main = testdata().join(program.source);
        let runtime = testdata().join("c/runtime");
        let mut includes = vec![main.with_file_name(""), runtime.clone()];
        let mut sources = vec![main, testdata().join("probe.s")];
        if program.runtime != Runtime::None {
            sources.push(runtime.join("startup.c"));
        }
        if program.runtime == Runtime::FreeRtos {
            let kernel = freertos_kernel()?;
            let port = kernel.join("portable/GCC").join(self.freertos_port()?);
            let files = [
                "list.c",
                "queue.c",
                "tasks.c",
                "timers.c",
                "portable/MemMang/heap_4.c",
            ];
            sources.extend(files.map(|file| kernel.join(file)));
            sources.push(port.join("port.c"));
            sources.extend(Some(port.join("portasm.c")).filter(|file| file.exists()));
            includes.extend([kernel.join("include"), port]);
        }

        let mut flags = self.code_generation_flags();
        flags.extend(["-Wall", "-Wextra", "-fshort-enums"].map(String::from));
        flags.extend(includes.iter().map(|path| format!("-I{}", path.display())));
        if self.compiler == Compiler::Clang {
            flags.push("--target=arm-none-eabi".into());
            flags.push(format!("-isystem{}", newlib_headers()?.display()));
        }
        if program.source.ends_with(".cpp") {
            flags.push("-DRUN_CONSTRUCTORS".into());
        }

        let compile = |source: &PathBuf| {
            let object = folder.join(source.file_name().context("no file name")?);
            let object = object.with_extension("o");
            let mut command = Command::new(compiler);
            if source
                .extension()
                .is_some_and(|extension| extension == "cpp")
            {
                command.args(["-fno-exceptions", "-fno-rtti", "-fsized-deallocation"]);
            }
            output(
                command
                    .args(&flags)
                    .arg("-c")
                    .arg(source)
                    .arg("-o")
                    .arg(&object),
            )?;
            Ok(object)
        };
        sources.iter().map(compile).collect()
    }

    fn link(&self, program: &Program, objects: &[PathBuf], elf: &Path) -> Result<()> {
        let mut linker = match self.compiler {
            Compiler::Gcc => {
                let mut gcc = Command::new(GCC);
                gcc.args(self.code_generation_flags());
                gcc.args(["-nostdlib", "-Wl,--gc-sections"]);
                gcc
            }
            Compiler::Clang => {
                let mut lld = Command::new(find_llvm_tool("ld.lld")?);
                lld.args([
                    "--gc-sections",
                    "--icf=safe",
                    "-mllvm",
                    "-stack-size-section",
                ]);
                lld
            }
        };
        let memory = testdata().join(format!("boards/{}.x", self.target.board));
        let sections = match program.runtime {
            Runtime::None => testdata().join(program.source).with_extension("ld"),
            _ => testdata().join("c/runtime/link.ld"),
        };
        linker
            .arg("-T")
            .arg(memory)
            .arg("-T")
            .arg(sections)
            .args(objects);

        // Builds for size take newlib-nano, as they would in practice.
        let for_size = matches!(self.level, 's' | 'z');
        let libc = if for_size { "libc_nano.a" } else { "libc.a" };
        for library in ["libm.a", libc, "libgcc.a"] {
            let query = format!("-print-file-name={library}");
            linker.arg(output(Command::new(GCC).args(self.target.c_flags()).arg(query))?.trim());
        }
        output(linker.arg("-o").arg(elf)).map(drop)
    }

    fn freertos_port(&self) -> Result<&'static str> {
        Ok(match (self.target.cpu, self.target.fpu) {
            ("cortex-m0", _) => "ARM_CM0",
            ("cortex-m3" | "cortex-m4", None) => "ARM_CM3",
            ("cortex-m4", Some(_)) => "ARM_CM4F",
            (cpu, _) => bail!("FreeRTOSConfig.h is not written for the {cpu}"),
        })
    }
}

/// Clang has no C library of its own, so it borrows GCC's.
fn newlib_headers() -> Result<PathBuf> {
    let harness = testdata().join("c/runtime/harness.h");
    let rule = output(
        Command::new(GCC)
            .args(["-M", "-include", "newlib.h"])
            .arg(harness),
    )?;
    let header = rule
        .split_whitespace()
        .find(|word| word.ends_with("newlib.h"));
    Ok(Path::new(header.context("GCC did not list newlib.h")?).with_file_name(""))
}

fn freertos_kernel() -> Result<PathBuf> {
    let metadata = cargo_metadata::MetadataCommand::new()
        .manifest_path(testdata().join("freertos/Cargo.toml"))
        .other_options(["--locked".into()])
        .exec()?;
    let mut packages = metadata.packages.iter();
    let carrier = packages.find(|package| package.name.as_str() == "freertos-next");
    let manifest = &carrier
        .context("freertos-next is not a dependency")?
        .manifest_path;
    Ok(manifest.with_file_name("FreeRTOS-Kernel").into())
}
