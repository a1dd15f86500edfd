//! Where the flash goes, and what safety costs.

mod json;
mod ladder;

pub use json::json;
pub use ladder::Ladder;
pub(crate) use ladder::Rung;

use std::collections::BTreeMap;
use std::path::Path;

use hopter_stack_analyzer::{Cause, Footprint, Share};
use hopter_stack_linter::Memory;

use crate::words;

/// A footprint, with what is needed to present it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Usage<'a> {
    /// The firmware's file.
    pub elf: &'a Path,
    /// What it takes.
    pub footprint: &'a Footprint,
    /// What it has.
    pub memory: &'a Memory,
    /// Paths inside this folder are shown relative to it.
    pub base: &'a Path,
}

/// One way to divide a memory up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// By why the bytes exist.
    Cause,
    /// By the crate that they were written in.
    Crate,
    /// By the file that they were written in.
    File,
    /// By the symbol that they belong to.
    Symbol,
    /// By their section.
    Section,
}

impl<'a> Usage<'a> {
    /// See the fields.
    pub fn new(
        elf: &'a Path,
        footprint: &'a Footprint,
        memory: &'a Memory,
        base: &'a Path,
    ) -> Self {
        Self {
            elf,
            footprint,
            memory,
            base,
        }
    }

    pub(crate) fn totals(&self, shares: &[Share], view: View) -> BTreeMap<String, u64> {
        let key = |share| view.key(share);
        let mut totals = BTreeMap::new();
        for (name, bytes) in Share::totals(shares, key) {
            let name = match view {
                View::File => words::source_file(name, self.base),
                _ => name.to_owned(),
            };
            *totals.entry(name).or_default() += bytes;
        }
        totals
    }
}

impl View {
    fn key(self, share: &Share) -> &str {
        match self {
            Self::Cause => share.cause.name(),
            Self::Crate => &share.crate_name,
            Self::File => &share.file,
            Self::Symbol => &share.symbol,
            Self::Section => &share.section,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Crate => "crate",
            Self::File => "file",
            Self::Symbol => "symbol",
            Self::Section => "section",
        }
    }
}

pub(crate) fn meaning(cause: Cause) -> &'static str {
    match cause {
        Cause::Code => "ordinary code",
        Cause::Constants => "read-only data",
        Cause::Variables => "initial values of statics",
        Cause::VectorTable => "addresses of the handlers",
        Cause::Vtables => "tables behind dynamic calls",
        Cause::DropGlue => "destructors",
        Cause::Formatting => "core::fmt, Debug, Display, printf",
        Cause::Builtins => "software arithmetic, memcpy",
        Cause::Panics => "panic paths, messages, locations",
        Cause::BoundsChecks => "index checks and their panics",
        Cause::UnwindIndex => ".ARM.exidx",
        Cause::UnwindTables => ".ARM.extab, with the LSDAs",
        Cause::LandingPads => "clean-up that only unwinding runs",
        Cause::Unwinder => "the unwinder and what only it uses",
        Cause::StackGuards => "checks for room on the stack",
        Cause::DropGuards => "bookkeeping in destructors",
        Cause::GuardRuntime => "stack extension",
        Cause::Padding => "alignment",
        _ => "no symbol, and no user found",
    }
}
