//! How the package to build depends on our kernel, and how to select another rung of it.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{CargoOpt, MetadataCommand};

use super::{Arguments, cargo};
use crate::kernel::{self, Kernel};

impl Arguments {
    /// Our kernel, if the package to build depends on it. If cargo cannot tell, the build says why.
    pub(super) fn find_kernel(&self) -> Result<Option<Kernel>> {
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

        let libraries = self.libraries()?;
        let Some((_, features)) = libraries.into_iter().find(|(name, _)| name == "hopter") else {
            return Ok(None);
        };
        metadata.other_options(Vec::from_iter(
            self.restrictions().into_iter().map(str::to_owned),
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

    /// The same build on another rung of the kernel. Of the package's default features it keeps
    /// those that are named after this rung or a lower one.
    pub(crate) fn on_rung(&self, rung: &str) -> Result<Self> {
        let usual = self.find_kernel()?;
        let usual =
            usual.context("the package does not depend on the kernel, so it has no ladder")?;
        let is_higher = |name: &str| {
            let from_here = kernel::RUNGS.into_iter().skip_while(|&own| own != rung);
            from_here.skip(1).any(|own| own == name)
        };
        let (_, own) = self.libraries()?.into_iter().next().unwrap_or_default();
        let own = own
            .into_iter()
            .filter(|name| kernel::RUNGS.contains(&name.as_str()) && !is_higher(name));
        let of_kernel = usual.board().into_iter().chain([rung]);
        let of_kernel = of_kernel.map(|name| format!("{}/{name}", kernel::PACKAGE));

        let mut arguments = self.clone();
        arguments.no_default_features = true;
        arguments.features.extend(own.chain(of_kernel));
        ensure!(
            arguments
                .find_kernel()?
                .is_some_and(|kernel| !kernel.features.iter().any(|name| is_higher(name))),
            "the package holds the kernel above `{rung}`; give its `hopter-kernel` dependency \
             `default-features = false`, and add `default = [\"hopter-kernel/full\"]` under `[features]`"
        );
        Ok(arguments)
    }

    /// The library name and active features of the package to build, and then of each dependency.
    ///
    /// `cargo metadata` would merge the features of all the workspace's packages.
    fn libraries(&self) -> Result<Vec<(String, Vec<String>)>> {
        let tree = cargo()
            .args(["tree", "--edges=normal", "--prefix=none", "--color=never"])
            .arg("--format={lib} {f}")
            .args(self.selection())
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(
            tree.status.success(),
            "cargo could not resolve the dependencies; mend the error above"
        );
        let library = |line: &str| {
            let (name, features) = line.split_once(' ')?;
            let features = features.split([',', ' ']).map(str::to_owned);
            Some((name.to_owned(), features.collect()))
        };
        let tree = String::from_utf8_lossy(&tree.stdout);
        Ok(tree.lines().filter_map(library).collect())
    }
}
