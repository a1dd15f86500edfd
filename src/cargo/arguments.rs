//! The flags that are passed on to cargo.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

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
    pub(super) features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    all_features: bool,
    /// Do not activate the default features
    #[arg(long)]
    pub(super) no_default_features: bool,
    /// Build for this target
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Put what is built here
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub(super) manifest_path: Option<PathBuf>,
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

impl Arguments {
    pub(crate) fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// The flags that every subcommand of cargo takes.
    pub(super) fn restrictions(&self) -> Vec<&'static str> {
        switches([("--locked", self.locked), ("--offline", self.offline)]).collect()
    }

    /// Those, and the flags that bear on which packages and features there are.
    pub(super) fn selection(&self) -> Vec<OsString> {
        let features = switches([
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ]);
        let switches = self.restrictions().into_iter().chain(features);
        switches
            .map(OsString::from)
            .chain(values("--package", &self.package))
            .chain(values("--target", &self.target))
            .chain(values("--manifest-path", &self.manifest_path))
            .chain(values("--features", &self.features))
            .chain(values("-Z", &self.unstable))
            .collect()
    }

    /// All the flags.
    pub(super) fn for_building(&self) -> Vec<OsString> {
        switches([("--release", self.release)])
            .map(OsString::from)
            .chain(values("--profile", &self.profile))
            .chain(values("--bin", &self.bin))
            .chain(values("--example", &self.example))
            .chain(values("--target-dir", &self.target_dir))
            .chain(self.selection())
            .collect()
    }
}

fn switches<const N: usize>(all: [(&str, bool); N]) -> impl Iterator<Item = &str> {
    all.into_iter()
        .filter_map(|(name, is_set)| is_set.then_some(name))
}

/// The flag and a value, once for each value.
fn values(
    name: &str,
    values: impl IntoIterator<Item: AsRef<OsStr>>,
) -> impl Iterator<Item = OsString> {
    values
        .into_iter()
        .flat_map(move |value| [name.into(), value.as_ref().into()])
}
