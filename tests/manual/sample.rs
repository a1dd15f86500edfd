//! The project that the manual's commands run in: `app`, fresh from `new`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::pages::repository;

pub(crate) fn tool(folder: &Path, arguments: &[&str]) -> Command {
    let mut tool = Command::new(env!("CARGO_BIN_EXE_cargo-hopter-stack"));
    tool.current_dir(folder)
        .args(arguments)
        .stdin(Stdio::null())
        // The kernel's own tests build `core` with the same flags there.
        .env(
            "CARGO_TARGET_DIR",
            repository().join("kernel/target/firmware"),
        );
    tool
}

pub(crate) struct Outcome(std::process::Output);

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        Self(command.output().unwrap())
    }

    /// Standard output if the status is 0, and otherwise all that it printed.
    pub(crate) fn success(self) -> Result<String, String> {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(self.0.stdout), text(self.0.stderr));
        match self.0.status.success() {
            true => Ok(stdout),
            false => Err(format!("{}\n{stdout}{stderr}", self.0.status)),
        }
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
        let run = |folder, line: &[&str]| Outcome::of(&mut tool(folder, line)).success().unwrap();
        run(&parent, &["new", "app", "--board", "netduinoplus2"]);
        let folder = parent.join("app");
        let saved = run(&folder, &["flash", "--release", "--format", "json"]);
        let image = repository().join("kernel/target/firmware/thumbv7em-none-eabihf/release/app");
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
