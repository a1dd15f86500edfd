//! Builds Rust firmware. One run of cargo builds all the programs of a variant.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{cache, target::Target, testdata, tools::output};

#[derive(Debug)]
pub(crate) struct Program {
    pub package: &'static str,
    pub binary: &'static str,
}

impl Program {
    /// The path of its main file in `testdata/`.
    pub(crate) fn source(&self) -> String {
        let Self { package, binary } = self;
        if package == binary {
            format!("rust/{package}/src/main.rs")
        } else {
            format!("rust/{package}/src/bin/{binary}.rs")
        }
    }
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub name: &'static str,
    /// No two variants share one, so none overwrites another's files in cargo's folder.
    pub target: Target,
    /// Settings for `[profile.release]`.
    pub profile: &'static [&'static str],
    pub rustflags: &'static [&'static str],
    pub programs: &'static [&'static [Program]],
}

impl Variant {
    pub(crate) fn programs(&self) -> impl Iterator<Item = &'static Program> {
        self.programs.iter().copied().flatten()
    }

    pub(crate) fn is_optimised(&self) -> bool {
        !self.profile.contains(&"opt-level=0")
    }

    pub(crate) fn elf(&self, program: &Program, dwarf: bool) -> Result<PathBuf> {
        let name = format!("rust-{}", self.name);
        let folder = cache::folder(&name, &self.recipe()?, &["rust"], |folder| {
            let mut cargo = self.cargo_build();
            for program in self.programs() {
                cargo.args(["--package", program.package]);
            }
            output(cargo.arg("--locked"))?;
            for program in self.programs() {
                self.collect(program.binary, folder, true)?;
                self.collect(program.binary, folder, false)?;
            }
            Ok(())
        })?;
        Ok(folder.join(file_name(program.binary, dwarf)))
    }

    /// Builds a package of one file that depends on the harness alone.
    pub(crate) fn elf_from_source(&self, name: &str, source: &str) -> Result<PathBuf> {
        let recipe = self.recipe()? + source;
        let folder = cache::folder(name, &recipe, &["rust"], |folder| {
            let harness = testdata().join("rust/harness");
            let manifest = format!(
                "package = {{ name = '{name}', edition = '2024' }}\n\
                 bin = [{{ name = '{name}', path = 'main.rs' }}]\n\
                 dependencies.harness.path = {harness:?}\n\
                 [workspace]\n"
            );
            fs::write(folder.join("Cargo.toml"), manifest)?;
            fs::write(folder.join("main.rs"), source)?;
            fs::copy(
                testdata().join("rust/Cargo.lock"),
                folder.join("Cargo.lock"),
            )?;
            output(
                self.cargo_build()
                    .arg("--manifest-path")
                    .arg(folder.join("Cargo.toml")),
            )?;
            self.collect(name, folder, true)
        })?;
        Ok(folder.join(file_name(name, true)))
    }

    fn recipe(&self) -> Result<String> {
        let compiler = output(Command::new("rustc").arg("--version"))?;
        Ok(format!("{self:?} {compiler}"))
    }

    fn cargo_build(&self) -> Command {
        let mut rustflags = vec![
            "-Clink-arg=-Tlink.x",
            "-Zemit-stack-sizes",
            "-Zunstable-options",
        ];
        rustflags.extend(self.rustflags);

        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo
            .current_dir(testdata().join("rust"))
            .args([
                "build",
                "--quiet",
                "--release",
                "--target",
                self.target.rust_triple,
            ])
            .arg("--target-dir")
            .arg(cargo_folder())
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"))
            .env("BOARD", self.target.board);
        for setting in self.profile {
            cargo.arg(format!("--config=profile.release.{setting}"));
        }
        cargo
    }

    /// Copies a binary out of cargo's folder.
    fn collect(&self, binary: &str, folder: &Path, dwarf: bool) -> Result<()> {
        let built = cargo_folder().join(self.target.rust_triple).join("release");
        let elf = folder.join(file_name(binary, dwarf));
        fs::copy(built.join(binary), super::linked(&elf))?;
        super::publish(&elf, dwarf)
    }
}

fn cargo_folder() -> PathBuf {
    cache::root().join("cargo")
}

fn file_name(binary: &str, dwarf: bool) -> String {
    format!("{binary}{}.elf", if dwarf { "" } else { "-nodwarf" })
}
