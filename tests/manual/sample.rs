//! The project that the manual's commands run in: `app`, fresh from `new`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::{Outcome, kernel_builds, tool};

/// Standard output if the status is 0, and otherwise all that it printed.
pub(crate) fn attempt(command: &mut Command) -> Result<String, String> {
    match Outcome::of(command) {
        Outcome {
            status: 0, stdout, ..
        } => Ok(stdout),
        own => Err(format!(
            "status {}\n{}{}",
            own.status, own.stdout, own.stderr
        )),
    }
}

pub(crate) struct Sample {
    pub folder: PathBuf,
    image: Vec<u8>,
    /// The JSON of `flash`.
    saved: String,
}

impl Sample {
    pub(crate) fn build() -> Self {
        // Always the same folder, so that cargo reuses what it has built.
        let parent = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual");
        _ = fs::remove_dir_all(&parent);
        // The search for a configuration ends at the top of a repository.
        fs::create_dir_all(parent.join(".git")).unwrap();
        let run = |folder, line: &[&str]| Outcome::expecting(0, &mut tool(folder, line)).stdout;
        run(&parent, &["new", "app", "--board", "netduinoplus2"]);
        let folder = parent.join("app");
        let saved = run(&folder, &["flash", "--release", "--format", "json"]);
        let image = kernel_builds().join("thumbv7em-none-eabihf/release/app");
        Self {
            image: fs::read(image).unwrap(),
            folder,
            saved,
        }
    }

    /// Removes what earlier commands have written.
    pub(crate) fn reset(&self) {
        const OWN: [&str; 4] = [".cargo", "Cargo.lock", "Cargo.toml", "src"];
        for entry in fs::read_dir(&self.folder).unwrap().map(Result::unwrap) {
            if !OWN.iter().any(|name| entry.file_name() == *name) {
                let path = entry.path();
                fs::remove_file(&path)
                    .or_else(|_| fs::remove_dir_all(&path))
                    .unwrap();
            }
        }
    }

    /// Creates the file that an argument names, if it is an image or a saved report.
    pub(crate) fn supply(&self, argument: &str) {
        let contents = match argument {
            "main.json" => self.saved.as_bytes(),
            _ if argument.ends_with(".elf") || argument.ends_with("/app") => &self.image,
            _ => return,
        };
        let path = self.folder.join(argument);
        if path.starts_with(&self.folder) && !path.exists() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
    }
}
