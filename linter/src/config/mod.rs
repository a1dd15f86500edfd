//! The configuration: `hopter-stack.toml`, or `[package.metadata.hopter-stack]` in `Cargo.toml`.

mod document;
mod flash;
mod policy;
mod remedy;
mod schema;
mod size;
mod starter;

use std::fmt;
use std::path::{Path, PathBuf};

use hopter_stack_analyzer::Annotation;

pub use document::decode_text;
pub(crate) use document::{read_script, read_text};
pub(crate) use flash::{FlashBudget, Spending};
pub(crate) use policy::{Allowance, Budget};
pub use remedy::remedy;
pub use starter::starter;

use crate::{Level, Rule};

/// The JSON Schema of the configuration, for editors.
pub const JSON_SCHEMA: &str = include_str!("../../hopter-stack.schema.json");

/// A configuration. The default one is empty.
#[derive(Debug, Clone, Default)]
pub struct Config {
    annotations: Vec<Annotation>,
    /// One for each annotation.
    sources: Vec<Source>,
    pub(crate) policy: policy::Policy,
    pub(crate) flash: flash::Flash,
    path: Option<PathBuf>,
}

/// Where a setting was written, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// The configuration file.
    pub path: PathBuf,
    /// Counted from 1.
    pub line: usize,
    /// The user's `reason`.
    pub reason: Option<String>,
}

/// A configuration or a baseline that cannot be used.
#[derive(Debug, thiserror::Error)]
pub struct ConfigError {
    path: PathBuf,
    line: Option<usize>,
    message: String,
}

impl ConfigError {
    pub(crate) fn new(path: &Path, line: Option<usize>, message: String) -> Self {
        Self {
            path: path.to_owned(),
            line,
            message,
        }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.path.display(), self.message)
    }
}

impl Config {
    /// The name under which it is looked for.
    pub const FILE_NAME: &'static str = "hopter-stack.toml";

    /// Reads a configuration file. In one named `Cargo.toml`, only the metadata table counts.
    ///
    /// # Errors
    /// If the file cannot be read or is not a valid configuration.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        Ok(Self::read(path)?.unwrap_or_default())
    }

    /// Reads the nearest configuration in `folder` or above it, up to the top of its repository.
    ///
    /// # Errors
    /// As for [`Config::load`].
    pub fn discover(folder: &Path) -> Result<Self, ConfigError> {
        for folder in folder.ancestors() {
            let paths = [Self::FILE_NAME, document::MANIFEST].map(|name| folder.join(name));
            let mut found = Vec::new();
            for path in paths.iter().filter(|path| path.is_file()) {
                found.extend(Self::read(path)?);
            }
            if found.len() > 1 {
                let message =
                    "the Cargo.toml beside it configures hopter-stack too; keep one of the two"
                        .to_owned();
                return Err(ConfigError {
                    path: folder.join(Self::FILE_NAME),
                    line: None,
                    message,
                });
            }
            if !found.is_empty() || folder.join(".git").exists() {
                return Ok(found.pop().unwrap_or_default());
            }
        }
        Ok(Self::default())
    }

    /// `None` for a manifest without our table.
    fn read(path: &Path) -> Result<Option<Self>, ConfigError> {
        let document = document::Document::read(path)?;
        let Some(schema) = document.parse::<schema::Schema>()? else {
            return Ok(None);
        };
        let mut config = Self {
            policy: policy::Policy::read(&schema, &document)?,
            flash: flash::Flash::read(&schema.flash, &document)?,
            path: Some(path.to_owned()),
            ..Self::default()
        };
        for entry in schema.into_entries() {
            config.annotations.push(
                entry
                    .annotation
                    .map_err(|message| document.error(entry.offset, message))?,
            );
            config
                .sources
                .push(document.source(entry.offset, entry.reason));
        }
        Ok(Some(config))
    }

    /// The file that it was read from.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Gives a rule this level, whatever the file says.
    pub fn set_level(&mut self, rule: &Rule, level: Level) {
        self.policy.levels.insert(rule.name, level);
    }

    /// What the analyzer is to take on trust.
    pub fn annotations(&self) -> &[Annotation] {
        &self.annotations
    }

    /// Where the annotation with this index was written.
    pub fn source(&self, annotation: usize) -> Option<&Source> {
        self.sources.get(annotation)
    }
}
