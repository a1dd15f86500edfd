//! The firmware that a subcommand works on, with its configuration.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hopter_stack_analyzer::{Analysis, Footprint, Image, LookupError, Options};
use hopter_stack_linter::{Config, Link};
use hopter_stack_reports::{Subject, terminal};

use crate::{cargo, input, output};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Arguments {
    /// The firmware's ELF file. Without it, the cargo project here is built
    #[arg(conflicts_with = cargo::GROUP)]
    elf: Option<PathBuf>,
    /// The symbols and DWARF of a stripped ELF [default: the file that its .gnu_debuglink names]
    #[arg(long, value_name = "FILE", requires = "elf")]
    debug_file: Option<PathBuf>,
    /// The configuration [default: the nearest hopter-stack.toml, or Cargo.toml's metadata]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    cargo: cargo::Arguments,
}

pub(crate) struct Firmware {
    pub path: PathBuf,
    pub config: Config,
    /// The cargo package's folder, or else the current one.
    pub project: PathBuf,
    bytes: Vec<u8>,
    debug_file: Option<Vec<u8>>,
    pub working_folder: PathBuf,
}

impl Arguments {
    /// The same project on another rung of the kernel.
    pub(crate) fn on_rung(&self, rung: &str) -> Result<Self> {
        Ok(Self {
            elf: None,
            debug_file: None,
            config: self.config.clone(),
            cargo: self.cargo.on_rung(rung)?,
        })
    }

    /// Builds the firmware if need be, and reads it.
    pub(crate) fn load(&self) -> Result<Firmware> {
        let working_folder =
            std::env::current_dir().context("the current folder cannot be read")?;
        let (path, project, link_folders) = match &self.elf {
            Some(path) => (path.clone(), working_folder.clone(), None),
            None => self
                .cargo
                .build()
                .map(|built| (built.elf, built.package_folder, Some(built.link_folders)))?,
        };
        let mut config = match &self.config {
            Some(path) => Config::load(path)?,
            None => Config::discover(&project)?,
        };
        config.set_link(Link::new(path.clone(), project.clone(), link_folders));
        let bytes =
            input::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let debug_file = match &self.debug_file {
            Some(named) => Some(read_debug_file(named, &path, &bytes)?),
            None => find_debug_file(&path, &bytes),
        };
        Ok(Firmware {
            path,
            config,
            project,
            bytes,
            debug_file,
            working_folder,
        })
    }
}

/// Reads a file that is named by another argument than `ELF`.
pub(crate) fn open(path: &Path, config: Option<&Path>) -> Result<Firmware> {
    let arguments = Arguments {
        elf: Some(path.to_owned()),
        debug_file: None,
        config: config.map(Path::to_owned),
        cargo: cargo::Arguments::default(),
    };
    arguments.load()
}

fn read_debug_file(path: &Path, elf: &Path, image: &[u8]) -> Result<Vec<u8>> {
    let context = || format!("cannot use {} with {}", path.display(), elf.display());
    let bytes = input::read(path).with_context(context)?;
    Image::parse_with_debug_file(image, &bytes).with_context(context)?;
    Ok(bytes)
}

/// Looks where GDB does: beside the image, and in `.debug` there. Warns if that finds none.
fn find_debug_file(elf: &Path, image: &[u8]) -> Option<Vec<u8>> {
    // The name comes from the image, so it must not lead to another folder.
    let name = Path::new(Image::debug_file_name(image)?).file_name()?;
    let mut problem = format!(
        "the debug information of {} is in {}, which is not beside it; name it with `--debug-file`",
        elf.display(),
        name.display()
    );
    let places = ["", ".debug"].map(|folder| elf.with_file_name(folder).join(name));
    for path in places.iter().filter(|path| path.is_file() && *path != elf) {
        match read_debug_file(path, elf, image) {
            Ok(bytes) => return Some(bytes),
            Err(error) => problem = format!("{error:#}"),
        }
    }
    output::warning(&problem);
    None
}

impl Firmware {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn image(&self) -> Result<Image<'_>> {
        match &self.debug_file {
            Some(debug_file) => Image::parse_with_debug_file(&self.bytes, debug_file),
            None => Image::parse(&self.bytes),
        }
        .with_context(|| format!("cannot analyze {}", self.path.display()))
    }

    /// Analyzes under the configuration, and prints any warnings. `adjust` sets further options.
    pub(crate) fn analyze(&self, adjust: impl FnOnce(&mut Options)) -> Result<Analysis> {
        let analysis = self.run_analyzer(adjust, hopter_stack_analyzer::analyze)?;
        output::note(&terminal::warnings(&self.subject(&analysis)));
        Ok(analysis)
    }

    /// The same, with the footprint.
    pub(crate) fn analyze_with_footprint(
        &self,
        adjust: impl FnOnce(&mut Options),
    ) -> Result<(Analysis, Footprint)> {
        let both = self.run_analyzer(adjust, hopter_stack_analyzer::analyze_with_footprint)?;
        output::note(&terminal::warnings(&self.subject(&both.0)));
        Ok(both)
    }

    fn run_analyzer<T>(
        &self,
        adjust: impl FnOnce(&mut Options),
        analyze: fn(&Image<'_>, &Options) -> Result<T, LookupError>,
    ) -> Result<T> {
        let mut options = Options::default();
        options.annotations = self.config.annotations().to_vec();
        adjust(&mut options);
        let image = self.image()?;
        output::with_progress("Analyzing", || analyze(&image, &options))
            .with_context(|| self.path.display().to_string())
    }

    pub(crate) fn subject<'a>(&'a self, analysis: &'a Analysis) -> Subject<'a> {
        Subject::new(&self.path, analysis, &self.config, &self.working_folder)
    }
}
