//! Builds the cargo project, and finds the firmware from cargo's own messages.

use std::ffi::OsString;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Artifact, CargoOpt, Message, MetadataCommand, TargetKind};

use crate::kernel::{self, Kernel};
use crate::{finish, output};

/// The name by which other arguments refer to all of cargo's.
pub(crate) const GROUP: &str = "cargo";

#[derive(clap::Args, Clone, Default)]
#[group(id = GROUP)]
#[command(next_help_heading = "Options for cargo")]
pub(crate) struct Arguments {
    /// Build with the release profile
    #[arg(short, long)]
    release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Build this package
    #[arg(short, long, value_name = "SPEC")]
    package: Option<String>,
    /// Build this binary
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// Build this example
    #[arg(long, value_name = "NAME", conflicts_with = "bin")]
    example: Option<String>,
    /// Activate these features
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    all_features: bool,
    /// Do not activate the default features
    #[arg(long)]
    no_default_features: bool,
    /// Build for this target
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Put what is built here
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Pass this unstable flag to cargo
    #[arg(short = 'Z', value_name = "FLAG")]
    unstable: Vec<String>,
}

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
            .args(self.flags());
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

    pub(crate) fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// The same build on another rung of the kernel. The package's default features are left out.
    pub(crate) fn on_rung(&self, rung: &str) -> Result<Self> {
        let usual = self.find_kernel()?;
        let usual =
            usual.context("the package does not depend on the kernel, so it has no ladder")?;
        let mut arguments = Self {
            no_default_features: true,
            ..self.clone()
        };
        let features = usual.board().into_iter().chain([rung]);
        arguments
            .features
            .extend(features.map(|name| format!("{}/{name}", kernel::PACKAGE)));
        let mut higher = kernel::RUNGS
            .into_iter()
            .skip_while(|&own| own != rung)
            .skip(1);
        ensure!(
            arguments
                .find_kernel()?
                .is_some_and(|kernel| !higher.any(|own| kernel.has(own))),
            "the package holds the kernel above `{rung}`; give its `hopter-kernel` dependency \
             `default-features = false`, and add `default = [\"hopter-kernel/full\"]` under `[features]`"
        );
        Ok(arguments)
    }

    /// Our kernel, if the package to build depends on it. If cargo cannot tell, the build says why.
    fn find_kernel(&self) -> Result<Option<Kernel>> {
        let mut metadata = MetadataCommand::new();
        if let Some(path) = &self.manifest_path {
            metadata.manifest_path(path);
        }
        let is_wanted = metadata.clone().no_deps().exec().is_ok_and(|workspace| {
            let mut dependencies = workspace
                .packages
                .iter()
                .flat_map(|package| &package.dependencies);
            dependencies.any(|dependency| dependency.name == kernel::PACKAGE)
        });
        if !is_wanted {
            return Ok(None);
        }

        // `cargo metadata` would merge the features of all the workspace's packages.
        let mut tree = cargo();
        tree.args([
            "tree",
            "--edges=normal",
            "--prefix=none",
            "--format={lib} {f}",
            "--color=never",
        ]);
        let tree = tree
            .args(self.selection())
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(
            tree.status.success(),
            "cargo could not resolve the dependencies; mend the error above"
        );
        let tree = String::from_utf8_lossy(&tree.stdout);
        let Some(features) = tree.lines().find_map(|line| line.strip_prefix("hopter ")) else {
            return Ok(None);
        };
        let features = features.split([',', ' ']).map(str::to_owned).collect();

        let restrictions = [("--locked", self.locked), ("--offline", self.offline)];
        let restrictions = restrictions.iter().filter(|(_, is_set)| *is_set);
        metadata.other_options(Vec::from_iter(
            restrictions.map(|(name, _)| name.to_string()),
        ));
        let packages = metadata.features(CargoOpt::AllFeatures).exec()?.packages;
        let package = packages
            .iter()
            .find(|package| package.name == kernel::PACKAGE);
        let folder = package.and_then(|package| package.manifest_path.parent());
        Ok(folder.map(|folder| Kernel {
            folder: folder.into(),
            features,
        }))
    }

    /// The flags that bear on which packages and features there are.
    fn selection(&self) -> Vec<OsString> {
        const FOR_BUILDING: [&str; 4] = ["--profile", "--bin", "--example", "--target-dir"];
        let (mut flags, mut selection) = (self.flags().into_iter(), Vec::new());
        while let Some(flag) = flags.next() {
            if FOR_BUILDING.iter().any(|name| flag == *name) {
                flags.next();
            } else if flag != "--release" {
                selection.push(flag);
            }
        }
        selection
    }

    fn flags(&self) -> Vec<OsString> {
        let switches = [
            ("--release", self.release),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--locked", self.locked),
            ("--offline", self.offline),
        ];
        let texts = [
            ("--profile", &self.profile),
            ("--package", &self.package),
            ("--bin", &self.bin),
            ("--example", &self.example),
            ("--target", &self.target),
        ];
        let paths = [
            ("--target-dir", &self.target_dir),
            ("--manifest-path", &self.manifest_path),
        ];
        let mut flags: Vec<OsString> = switches
            .iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(name, _)| name.into())
            .collect();
        let mut add = |name: &str, value: OsString| flags.extend([name.into(), value]);
        texts
            .iter()
            .for_each(|(name, value)| value.iter().for_each(|value| add(name, value.into())));
        paths
            .iter()
            .for_each(|(name, value)| value.iter().for_each(|value| add(name, value.into())));
        self.features
            .iter()
            .for_each(|features| add("--features", features.into()));
        self.unstable.iter().for_each(|flag| add("-Z", flag.into()));
        flags
    }
}

fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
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
