//! Presentation: each function turns results into the text of one format, and does no I/O.

#![warn(missing_docs)]

pub mod check;
pub mod diff;
pub mod dot;
pub mod flash;
pub mod html;
pub mod json;
pub mod measure;
pub mod terminal;
mod text;
mod words;

use std::path::Path;

use hopter_stack_analyzer::Analysis;
use hopter_stack_linter::Config;

/// An analysis, with what is needed to present it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Subject<'a> {
    /// The firmware's file.
    pub elf: &'a Path,
    /// What was found in it.
    pub analysis: &'a Analysis,
    /// The configuration that the analysis ran under.
    pub config: &'a Config,
    /// Paths inside this folder are shown relative to it.
    pub base: &'a Path,
}

impl<'a> Subject<'a> {
    /// See the fields.
    pub fn new(elf: &'a Path, analysis: &'a Analysis, config: &'a Config, base: &'a Path) -> Self {
        Self {
            elf,
            analysis,
            config,
            base,
        }
    }
}
