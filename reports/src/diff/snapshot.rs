//! The figures of one build, from an image or from a saved report.

use std::collections::BTreeMap;

use hopter_stack_analyzer::{Analysis, Status};
use serde::{Deserialize, Serialize};

use crate::flash::{Usage, View};
use crate::{json, words};

pub(super) type Totals = BTreeMap<String, u64>;

/// What `diff` compares. A saved report may lack some of it.
#[derive(Debug, Clone, Deserialize)]
pub struct Snapshot {
    pub(super) flash: Option<Memory>,
    pub(super) ram: Option<Memory>,
    #[serde(default)]
    pub(super) by_cause: Totals,
    #[serde(default)]
    pub(super) by_crate: Totals,
    #[serde(default)]
    pub(super) by_symbol: Totals,
    #[serde(flatten)]
    pub(super) stacks: Stacks,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Memory {
    pub used: u64,
    pub capacity: Option<u64>,
    #[serde(default)]
    pub by_symbol: Totals,
}

/// The fields that the documents of `analyze` and `flash` have in common.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Stacks {
    pub(super) roots: Vec<Root>,
    pub(super) system: System,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Root {
    pub name: String,
    pub stack: Stack,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stack {
    pub status: Certainty,
    pub total: u64,
    pub limit: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct System {
    pub status: Certainty,
    pub bytes: u64,
    pub limit: Option<u64>,
}

/// A status as JSON spells it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub(crate) struct Certainty(pub Status);

impl From<Certainty> for &str {
    fn from(Certainty(status): Certainty) -> Self {
        words::status(status)
    }
}

impl TryFrom<String> for Certainty {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        let mut all = [Status::Bounded, Status::Assumed, Status::Unbounded].into_iter();
        let found = all.find(|&status| words::status(status) == word);
        found
            .map(Self)
            .ok_or_else(|| format!("unknown status `{word}`"))
    }
}

/// Why a file is not a saved report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// It is not JSON, or has other fields.
    #[error(
        "it is neither an ELF file nor the JSON of `flash` or `analyze` ({0}); save one with \
         `cargo hopter-stack flash --format json`"
    )]
    Malformed(String),
    /// It has this schema.
    #[error("it has schema {0}, which this version cannot read; update cargo-hopter-stack")]
    Schema(u32),
}

impl Snapshot {
    /// Of an image that has been analyzed.
    pub fn new(usage: &Usage<'_>, analysis: &Analysis) -> Self {
        let (footprint, memory) = (usage.footprint, usage.memory);
        Self {
            flash: Some(Memory {
                used: footprint.flash_used(),
                capacity: memory.flash_capacity,
                by_symbol: Totals::new(),
            }),
            ram: Some(Memory {
                used: footprint.ram_used(),
                capacity: memory.ram_capacity,
                by_symbol: usage.totals(&footprint.ram, View::Symbol),
            }),
            by_cause: usage.totals(&footprint.flash, View::Cause),
            by_crate: usage.totals(&footprint.flash, View::Crate),
            by_symbol: usage.totals(&footprint.flash, View::Symbol),
            stacks: Stacks::of(analysis),
        }
    }

    /// Reads the JSON of `flash`, or that of `analyze`, which has only the stacks.
    ///
    /// # Errors
    /// If the text is anything else.
    pub fn parse(bytes: &[u8]) -> Result<Self, SnapshotError> {
        #[derive(Deserialize)]
        struct Version {
            schema: u32,
        }
        let text = &hopter_stack_linter::decode_text(bytes)
            .ok_or_else(|| SnapshotError::Malformed("not UTF-8 text".to_owned()))?;
        let malformed = |error: serde_json::Error| SnapshotError::Malformed(error.to_string());
        match serde_json::from_str(text).map_err(malformed)? {
            Version {
                schema: json::SCHEMA,
            } => serde_json::from_str(text).map_err(malformed),
            Version { schema } => Err(SnapshotError::Schema(schema)),
        }
    }
}

impl Stacks {
    pub(crate) fn of(analysis: &Analysis) -> Self {
        let roots = analysis.roots.iter().map(|root| Root {
            name: root.name.clone(),
            stack: Stack {
                status: Certainty(root.stack.status),
                total: root.stack.total(),
                limit: root.stack.limit,
            },
        });
        let system = &analysis.system.stack;
        Self {
            roots: roots.collect(),
            system: System {
                status: Certainty(system.status),
                bytes: system.bytes,
                limit: system.limit,
            },
        }
    }

    /// Each stack by its name, and by its rank among those that share the name.
    pub(super) fn by_name(&self) -> BTreeMap<(&str, usize), Stack> {
        let system = Stack {
            status: self.system.status,
            total: self.system.bytes,
            limit: self.system.limit,
        };
        // A root that could not be named is called after its address, which any change moves.
        let roots = self.roots.iter().map(|own| {
            let name = own.name.split(" at 0x").next().unwrap_or_default();
            (name, &own.stack)
        });
        let mut all: Vec<_> = roots.chain([("main stack", &system)]).collect();
        all.sort_by_key(|&(name, stack)| (name, std::cmp::Reverse(stack.total)));
        let namesakes = all.chunk_by(|a, b| a.0 == b.0);
        let ranked = namesakes.flat_map(|group| group.iter().enumerate());
        ranked
            .map(|(rank, &(name, stack))| ((name, rank), stack.clone()))
            .collect()
    }
}

impl Stack {
    pub(crate) fn is_unbounded(&self) -> bool {
        self.status.0 == Status::Unbounded
    }

    pub(crate) fn is_over(&self) -> bool {
        self.limit.is_some_and(|limit| self.total > limit)
    }
}
