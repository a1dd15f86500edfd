//! The document of `flash`. Fields are only ever added; `docs/flash.md` describes them.

use std::collections::BTreeMap;

use hopter_stack_analyzer::{Footprint, Reason, Share};
use serde::Serialize;

use super::{Usage, View};
use crate::diff::Stacks;
use crate::{Subject, json};

/// It holds each root's stack too, so that one saved file is enough for `diff`.
pub fn json(usage: &Usage<'_>, subject: &Subject<'_>) -> String {
    let (footprint, memory) = (usage.footprint, usage.memory);
    let instrumentation = footprint.instrumentation();
    json::document(Document {
        flash: Total {
            used: footprint.flash_used(),
            capacity: memory.flash_capacity,
        },
        views: Views::new(usage, &footprint.flash),
        ram: Ram {
            total: Total {
                used: footprint.ram_used(),
                capacity: memory.ram_capacity,
            },
            views: Views::new(usage, &footprint.ram),
        },
        instrumentation: Instrumentation {
            bytes: instrumentation.total(),
            fixed: instrumentation.fixed,
            growing: instrumentation.growing,
        },
        regions: Vec::from_iter(memory.regions.iter().map(|region| Region {
            name: &region.name,
            origin: region.origin,
            length: region.length,
            used: region.used(),
            holds_stack: region.holds_stack,
        })),
        generics: Vec::from_iter(footprint.generics.iter().map(|generic| Generic {
            name: &generic.name,
            copies: generic.copies,
            bytes: generic.bytes,
        })),
        symbols: symbols(footprint),
        stacks: Stacks::of(subject.analysis),
        warnings: &memory.warnings,
    })
}

#[derive(Serialize)]
struct Document<'a> {
    flash: Total,
    #[serde(flatten)]
    views: Views,
    ram: Ram,
    instrumentation: Instrumentation,
    regions: Vec<Region<'a>>,
    generics: Vec<Generic<'a>>,
    symbols: Vec<Symbol<'a>>,
    #[serde(flatten)]
    stacks: Stacks,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Total {
    used: u64,
    capacity: Option<u64>,
}

#[derive(Serialize)]
struct Ram {
    #[serde(flatten)]
    total: Total,
    #[serde(flatten)]
    views: Views,
}

#[derive(Serialize)]
struct Views {
    by_cause: BTreeMap<String, u64>,
    by_crate: BTreeMap<String, u64>,
    by_file: BTreeMap<String, u64>,
    by_section: BTreeMap<String, u64>,
    by_symbol: BTreeMap<String, u64>,
}

impl Views {
    fn new(usage: &Usage<'_>, shares: &[Share]) -> Self {
        Self {
            by_cause: usage.totals(shares, View::Cause),
            by_crate: usage.totals(shares, View::Crate),
            by_file: usage.totals(shares, View::File),
            by_section: usage.totals(shares, View::Section),
            by_symbol: usage.totals(shares, View::Symbol),
        }
    }
}

#[derive(Serialize)]
struct Instrumentation {
    bytes: u64,
    fixed: u64,
    growing: u64,
}

#[derive(Serialize)]
struct Region<'a> {
    name: &'a str,
    origin: u64,
    length: u64,
    used: u64,
    holds_stack: bool,
}

#[derive(Serialize)]
struct Generic<'a> {
    name: &'a str,
    copies: usize,
    bytes: u64,
}

#[derive(Serialize)]
struct Symbol<'a> {
    name: &'a str,
    address: u32,
    bytes: u64,
    reason: &'static str,
    kept_by: Option<u32>,
}

fn symbols(footprint: &Footprint) -> Vec<Symbol<'_>> {
    let all = &footprint.symbols;
    let symbols = all.iter().map(|symbol| Symbol {
        name: &symbol.name,
        address: symbol.address,
        bytes: symbol.bytes,
        reason: match symbol.reason {
            Reason::Root => "root",
            Reason::CalledBy(_) => "called",
            Reason::UsedBy(_) => "used",
            _ => "unreferenced",
        },
        kept_by: symbol.reason.keeper().map(|keeper| all[keeper].address),
    });
    symbols.collect()
}
