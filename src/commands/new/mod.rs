//! `new`: start an application on our kernel.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::{files, kernel, output};

/// The files of a new application. `{{name}}` and its like are filled in.
const TEMPLATES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("manifest.toml.in")),
    (".cargo/config.toml", include_str!("config.toml.in")),
    (".gitignore", "/target\n"),
    ("src/main.rs", include_str!("main.rs.in")),
];

/// Names that the application's dependencies or cargo's own folders have.
const TAKEN_NAMES: [&str; 10] = [
    "alloc",
    "build",
    "core",
    "cortex-m",
    "deps",
    "examples",
    "hopter",
    "hopter-kernel",
    "incremental",
    "test",
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder to create. The package is named after it
    dir: PathBuf,
    /// The board to build for
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(kernel::BOARDS.map(|(name, _)| name)))]
    board: String,
    /// The kernel/ folder of hopter-stack, or a git URL of its repository [default: the source of this tool]
    #[arg(long, value_name = "PATH_OR_URL")]
    kernel: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let dir = &arguments.dir;
    let failure = || format!("cannot create {}", dir.display());
    let values = [
        ("{{name}}", package_name(dir).with_context(failure)?),
        ("{{board}}", &arguments.board),
        (
            "{{target}}",
            kernel::target_of(&arguments.board).context("no such board")?,
        ),
        ("{{kernel}}", &kernel_source(arguments.kernel.as_deref())?),
    ];
    let fill = |text: String, (key, value): &(&str, &str)| text.replace(key, value);
    let texts = TEMPLATES.map(|(path, text)| (path, values.iter().fold(text.to_owned(), fill)));
    files::create_folder(dir, &texts).with_context(failure)?;
    output::note(&format!(
        "Created {0}. To run it:\n\n    cd {0}\n    cargo hopter-stack run\n",
        dir.display()
    ));
    Ok(ExitCode::SUCCESS)
}

fn package_name(dir: &Path) -> Result<&str> {
    let name = dir
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.chars().all(allowed),
        "the package is named after the folder, whose name must be a letter and then letters, digits, `-` and `_`"
    );
    ensure!(
        !TAKEN_NAMES.contains(&name),
        "the name `{name}` is taken by cargo or a dependency"
    );
    Ok(name)
}

/// The part of the dependency that says where the kernel is.
fn kernel_source(given: Option<&str>) -> Result<String> {
    let source = given.unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/kernel"));
    if source.contains("://") {
        return Ok(format!("git = {}", toml::Value::from(source)));
    }
    let is_kernel = |folder: &PathBuf| folder.join("flags/base.toml").is_file();
    // Cargo cannot use the form that the standard library gives on Windows.
    let folder = dunce::canonicalize(source).ok().filter(is_kernel).with_context(|| match given {
        Some(_) => format!("{source} is not the kernel; `--kernel` takes hopter-stack's kernel/ folder or a git URL"),
        None => "the kernel's source is not where this tool was built; say where it is with `--kernel PATH_OR_URL`".to_owned(),
    })?;
    let folder = folder.to_str().context("the kernel's path is not UTF-8")?;
    Ok(format!("path = {}", toml::Value::from(folder)))
}
