//! Builds the cargo project, and finds the firmware from cargo's own messages.

use std::io::BufReader;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Artifact, Message, TargetKind};

use super::{Arguments, cargo};
use crate::{finish, output};

pub(crate) struct Built {
    pub elf: PathBuf,
    pub package_folder: PathBuf,
    /// Where the build scripts told the linker to search.
    pub link_folders: Vec<PathBuf>,
    /// The board that the kernel's features select.
    pub board: Option<&'static str>,
}

impl Arguments {
    /// cargo's progress and the compiler's errors go straight to standard error.
    pub(crate) fn build(&self) -> Result<Built> {
        let kernel = self.find_kernel()?;
        let mut command = cargo();
        command
            .args(["build", "--message-format=json-render-diagnostics"])
            .args(self.for_building());
        if let Some(kernel) = &kernel {
            kernel.configure(&mut command, self.target())?;
        }
        let mut cargo = command
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run cargo; pass an ELF file, or install Rust")?;
        let (mut programs, mut link_folders) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(BufReader::new(
            cargo.stdout.take().context("cargo has no output")?,
        )) {
            match message.context("cannot read cargo's messages")? {
                Message::CompilerArtifact(artifact) if is_program(&artifact) => {
                    programs.push(artifact)
                }
                Message::BuildScriptExecuted(script) => {
                    let folders = script.linked_paths.iter().map(|path| path.as_str());
                    link_folders.extend(
                        folders.map(|path| {
                            PathBuf::from(path.strip_prefix("native=").unwrap_or(path))
                        }),
                    );
                }
                Message::TextLine(line) => output::note(&format!("{line}\n")),
                _ => {}
            }
        }
        ensure!(
            cargo.wait()?.success(),
            "cargo could not build the firmware; mend the error above, or pass an ELF file"
        );
        if kernel.is_some() {
            for elf in programs.iter().flat_map(|program| &program.executable) {
                finish::in_place(elf.as_std_path())?;
            }
        }
        choose(
            &programs,
            link_folders,
            kernel.and_then(|kernel| kernel.board()),
        )
    }
}

fn is_program(artifact: &Artifact) -> bool {
    artifact.executable.is_some()
        && (artifact.target.is_kind(TargetKind::Bin)
            || artifact.target.is_kind(TargetKind::Example))
}

fn choose(
    programs: &[Artifact],
    link_folders: Vec<PathBuf>,
    board: Option<&'static str>,
) -> Result<Built> {
    match programs {
        [
            Artifact {
                executable: Some(elf),
                manifest_path,
                ..
            },
        ] => Ok(Built {
            elf: elf.into(),
            package_folder: manifest_path.parent().unwrap_or(manifest_path).into(),
            link_folders,
            board,
        }),
        [] => bail!("cargo built no program; choose one with `--package`, `--bin` or `--example`"),
        several => {
            let mut names: Vec<_> = several
                .iter()
                .map(|program| program.target.name.as_str())
                .collect();
            names.sort_unstable();
            bail!(
                "cargo built several programs; choose one with `--bin`: {}",
                names.join(", ")
            )
        }
    }
}
