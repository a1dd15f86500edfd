//! The budget for growth, which is measured against a saved report of `flash`.

use std::collections::BTreeMap;
use std::path::Path;

use hopter_stack_analyzer::{Footprint, Share};
use serde::Deserialize;

use super::{RULE, Spent};
use crate::Finding;

const LARGEST_FILE: u64 = 256 << 20;

#[derive(Deserialize)]
struct Saved {
    schema: u32,
    flash: Flash,
    by_symbol: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct Flash {
    used: u64,
}

/// A baseline that cannot be read is a finding, so that no gate passes by accident.
pub(super) fn since(baseline: &Path, footprint: &Footprint) -> Result<Spent, Box<Finding>> {
    let saved = read(baseline).map_err(|cause| {
        let message = format!("growth cannot be checked: {}: {cause}", baseline.display());
        Box::new(Finding {
            help: "save that file with `cargo hopter-stack flash --format json`".to_owned(),
            ..Finding::new(&RULE, "baseline", message)
        })
    })?;
    let grown = |(name, bytes): (&str, u64)| {
        let before = saved.by_symbol.get(name).copied().unwrap_or(0);
        (bytes > before).then(|| (name.to_owned(), bytes - before))
    };
    let symbols = Share::totals(&footprint.flash, |share| &*share.symbol);
    Ok(Spent {
        key: "growth".to_owned(),
        subject: "the image has grown by".to_owned(),
        bytes: footprint.flash_used().saturating_sub(saved.flash.used),
        whole: Ok(saved.flash.used),
        symbols: symbols.into_iter().filter_map(grown).collect(),
    })
}

fn read(path: &Path) -> Result<Saved, String> {
    let metadata = path.metadata().map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return Err(format!(
            "it is not a file of up to {} MiB",
            LARGEST_FILE >> 20
        ));
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let text = crate::decode_text(&bytes).ok_or("it is not the JSON of `flash`")?;
    match serde_json::from_str(&text) {
        Ok(saved @ Saved { schema: 1, .. }) => Ok(saved),
        Ok(Saved { schema, .. }) => Err(format!("this version cannot read its schema {schema}")),
        Err(error) => Err(format!("it is not the JSON of `flash` ({error})")),
    }
}
