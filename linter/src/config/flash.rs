//! The `[flash]` table: the size of the chip, and the budgets of `flash-budget`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hopter_stack_analyzer::Cause;
use serde::Deserialize;
use toml::Spanned;

use super::document::{Document, with_suggestion};
use super::size::{Share, Size};
use super::{Config, ConfigError, Source};
use crate::Link;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct FlashTable {
    memory: Option<Spanned<PathBuf>>,
    capacity: Option<Size>,
    ram_capacity: Option<Size>,
    budget: Option<Spanned<Share>>,
    ram_budget: Option<Spanned<Share>>,
    instrumentation: Option<Spanned<Share>>,
    growth: Option<Spanned<Share>>,
    baseline: Option<Spanned<PathBuf>>,
    crates: BTreeMap<String, Spanned<Share>>,
    causes: BTreeMap<String, Spanned<Share>>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Flash {
    pub memory: Option<PathBuf>,
    pub link: Link,
    pub capacity: Option<u64>,
    pub ram_capacity: Option<u64>,
    pub budgets: Vec<FlashBudget>,
}

#[derive(Debug, Clone)]
pub(crate) struct FlashBudget {
    pub spending: Spending,
    pub most: Share,
    pub source: Source,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Spending {
    Flash,
    Ram,
    Instrumentation,
    /// Over the saved report in this file.
    Growth(PathBuf),
    /// Spelled as every key is: in lower case, with `-` for `_`.
    Crate(String),
    Cause(Cause),
}

impl Flash {
    pub(super) fn read(table: &FlashTable, document: &Document<'_>) -> Result<Self, ConfigError> {
        let beside_file = |path: &Spanned<PathBuf>| {
            let file = document.source(path.span().start, None).path;
            file.with_file_name("").join(path.get_ref())
        };
        let mut budgets = Vec::new();
        let mut add = |spending, most: Option<&Spanned<Share>>| {
            budgets.extend(most.map(|most| FlashBudget {
                spending,
                most: *most.get_ref(),
                source: document.source(most.span().start, None),
            }));
        };
        add(Spending::Flash, table.budget.as_ref());
        add(Spending::Ram, table.ram_budget.as_ref());
        add(Spending::Instrumentation, table.instrumentation.as_ref());
        if let Some(most) = &table.growth {
            let message = "`growth` needs a `baseline`: a file saved from `flash --format json`";
            let baseline = table
                .baseline
                .as_ref()
                .ok_or_else(|| document.error(most.span().start, message))?;
            add(Spending::Growth(beside_file(baseline)), Some(most));
        }
        for (name, most) in &table.crates {
            add(Spending::Crate(name.clone()), Some(most));
        }
        for (name, most) in &table.causes {
            let cause = cause(name).map_err(|message| document.error(most.span().start, &message));
            add(Spending::Cause(cause?), Some(most));
        }
        Ok(Self {
            memory: table.memory.as_ref().map(beside_file),
            link: Link::default(),
            capacity: table.capacity.map(|Size(bytes)| bytes.into()),
            ram_capacity: table.ram_capacity.map(|Size(bytes)| bytes.into()),
            budgets,
        })
    }
}

fn cause(name: &str) -> Result<Cause, String> {
    let mut all = Cause::ALL.iter().copied();
    all.find(|cause| cause.name() == name).ok_or_else(|| {
        let known: Vec<_> = Cause::ALL.iter().map(|cause| cause.name()).collect();
        let known = known.join("`, `");
        with_suggestion(&format!(
            "unknown cause `{name}`, expected one of `{known}`"
        ))
    })
}

impl Config {
    /// Says where to look for the `memory.x` that was linked.
    pub fn set_link(&mut self, link: Link) {
        self.flash.link = link;
    }

    /// Takes the memory regions from this linker script, whatever the file says.
    pub fn set_memory_script(&mut self, script: PathBuf) {
        self.flash.memory = Some(script);
    }
}
