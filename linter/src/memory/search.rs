//! Which `memory.x` the linker read.

use std::path::{Path, PathBuf};

const FILE_NAME: &str = "memory.x";

/// What is known about the link of an image.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Link {
    /// The linker's output.
    pub elf: PathBuf,
    /// The package that was built, or else the current folder.
    pub project: PathBuf,
    /// The folders that the build scripts told the linker to search, if cargo has reported them.
    pub search_path: Option<Vec<PathBuf>>,
}

impl Link {
    /// See the fields.
    pub fn new(elf: PathBuf, project: PathBuf, search_path: Option<Vec<PathBuf>>) -> Self {
        Self {
            elf,
            project,
            search_path,
        }
    }

    /// The scripts in the order in which the linker looks. Within a group, the order is not known.
    pub(super) fn scripts(&self) -> [Vec<PathBuf>; 3] {
        // Cargo runs the linker at the top of the workspace, where it also keeps its lock file.
        let mut folders = self.project.ancestors();
        let workspace = folders.find(|folder| folder.join("Cargo.lock").is_file());
        let searched = self.search_path.clone();
        [
            Vec::from_iter(workspace.map(Path::to_owned)),
            searched.unwrap_or_else(|| self.build_outputs()),
            vec![self.project.clone()],
        ]
        .map(|folders| {
            let scripts = folders.iter().map(|folder| folder.join(FILE_NAME));
            scripts.filter(|script| script.is_file()).collect()
        })
    }

    /// The output folders of all build scripts that ever ran for the ELF's profile.
    fn build_outputs(&self) -> Vec<PathBuf> {
        // An example lies one level deeper than a binary.
        let profiles = self.elf.ancestors().skip(1).take(2);
        let builds = profiles.filter_map(|folder| folder.join("build").read_dir().ok());
        let mut outputs: Vec<_> = (builds.flatten().flatten())
            .map(|entry| entry.path().join("out"))
            .collect();
        outputs.sort();
        outputs
    }
}
