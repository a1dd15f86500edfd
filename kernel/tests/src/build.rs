use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::Image;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Board {
    /// Cortex-M4F.
    An386,
    /// Cortex-M3.
    An385,
    /// Cortex-M4F.
    Netduino,
    /// Cortex-M0.
    Microbit,
}

impl Board {
    /// The name of both QEMU's machine and the kernel's feature.
    pub fn name(self) -> &'static str {
        match self {
            Self::An386 => "mps2-an386",
            Self::An385 => "mps2-an385",
            Self::Netduino => "netduinoplus2",
            Self::Microbit => "microbit",
        }
    }

    pub fn target(self) -> &'static str {
        match self {
            Self::An386 | Self::Netduino => "thumbv7em-none-eabihf",
            Self::An385 => "thumbv7m-none-eabi",
            Self::Microbit => "thumbv6m-none-eabi",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rung {
    Bare,
    SoftLock,
    SegStack,
    Unwind,
    Full,
}

impl Rung {
    fn feature(self) -> &'static str {
        ["bare", "soft-lock", "seg-stack", "unwind", "full"][self as usize]
    }

    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Full => &["base", "unwind", "full"],
            Self::Unwind => &["base", "unwind"],
            _ => &["base"],
        }
    }
}

pub fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// This repository's `cargo-hopter-stack`. It is built, unless `HOPTER_STACK_TOOL` names it.
pub fn tool() -> &'static Path {
    static TOOL: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(path) = std::env::var_os("HOPTER_STACK_TOOL") {
            return path.into();
        }
        let root = workspace().join("..");
        let mut cargo = Command::new("cargo");
        cargo
            .current_dir(&root)
            .args(["build", "--quiet", "--locked"]);
        assert!(cargo.status().expect("cannot run cargo").success());
        let folder = std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
        root.join(folder).join("debug/cargo-hopter-stack")
    });
    &TOOL
}

/// One binary of a package that has an `unwind` feature, or that needs the unwinder anyway.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a> {
    pub package: &'a str,
    pub binary: &'a str,
    pub board: Board,
    /// Whether the kernel has the board's feature, or leaves the chip to the application.
    pub selects_board: bool,
    pub rung: Rung,
    /// Whose compiler flags to use. Each set costs a build of `core`, and a higher rung's will do.
    pub flags: Rung,
    pub features: &'a [&'a str],
    pub profile: &'a str,
    pub environment: &'a [(&'a str, &'a str)],
    /// For the last crate alone, so that nothing else is built again.
    pub rustc_flags: &'a [&'a str],
}

impl<'a> Build<'a> {
    /// The package's only binary, on the full kernel.
    pub fn new(package: &'a str, board: Board) -> Self {
        Self {
            package,
            binary: package,
            board,
            selects_board: true,
            rung: Rung::Full,
            flags: Rung::Full,
            features: &[],
            profile: "release",
            environment: &[],
            rustc_flags: &[],
        }
    }

    /// # Panics
    ///
    /// With the compiler's messages, if the build fails.
    pub fn image(self) -> Image {
        self.try_image()
            .unwrap_or_else(|messages| panic!("{self:?} failed:\n{messages}"))
    }

    pub fn try_image(self) -> Result<Image, String> {
        let image = self.link()?;
        image.tool(&["instrument"])?;
        Ok(image)
    }

    /// With the tool as the linker, which leaves the guards' runtime out if it can.
    pub fn image_by_linker(self) -> Image {
        // Cargo would not link again for a change in the tool alone.
        let built = fs::metadata(tool())
            .and_then(|file| file.modified())
            .unwrap();
        let stamp = built
            .duration_since(std::time::UNIX_EPOCH)
            .unwrap()
            .as_secs();
        let linker = format!("-Clinker={}", tool().display());
        let stamp = format!("-Clink-arg=--defsym=__tool_built_at={stamp}");
        let build = Build {
            rustc_flags: &[&linker, &stamp],
            ..self
        };
        build
            .link()
            .unwrap_or_else(|messages| panic!("{self:?} failed:\n{messages}"))
    }

    /// The image as the linker leaves it.
    pub fn link(self) -> Result<Image, String> {
        let folder = workspace().join("target/firmware");
        fs::create_dir_all(&folder).unwrap();
        // Other builds write to the same path, so keep them out until the image has been copied.
        let lock = File::create(folder.join("image.lock")).unwrap();
        lock.lock().unwrap();

        let mut cargo = Command::new("cargo");
        cargo
            .current_dir(workspace())
            .args(["rustc", "--locked", "--no-default-features"]);
        cargo.args([
            "--package",
            self.package,
            "--bin",
            self.binary,
            "--profile",
            self.profile,
        ]);
        cargo
            .args(["--target", self.board.target(), "--target-dir"])
            .arg(&folder);
        let board = self.selects_board.then_some(self.board.name());
        for feature in board.into_iter().chain([self.rung.feature()]) {
            cargo.arg(format!("--features=hopter-kernel/{feature}"));
        }
        cargo.args(
            self.features
                .iter()
                .map(|feature| format!("--features={feature}")),
        );
        cargo.args(
            self.flags
                .flags()
                .iter()
                .map(|flags| format!("--config=flags/{flags}.toml")),
        );
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            .envs(self.environment.iter().copied());
        cargo
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        cargo.arg("--").args(self.rustc_flags);
        let output = cargo.output().expect("cannot run cargo");
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into_owned());
        }
        let built = folder
            .join(self.board.target())
            .join(self.profile)
            .join(self.binary);
        Ok(Image::copy_of(&built, self.board))
    }
}
