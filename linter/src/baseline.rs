//! The findings that a team has put up with, so that only new or worse ones fail.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::read_text;
use crate::{ConfigError, Excuse, Finding, Level, Verdict};

const SCHEMA: u32 = 1;

/// How bad each finding was. It holds no address and no line, so it survives a recompile.
#[derive(Debug, Clone, Default)]
pub struct Baseline {
    /// By rule and key.
    amounts: BTreeMap<(String, String), u64>,
}

#[derive(Deserialize)]
struct Version {
    schema: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    schema: u32,
    findings: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    rule: String,
    key: String,
    amount: u64,
}

fn identity(finding: &Finding) -> (String, String) {
    (finding.rule.name.to_owned(), finding.key.clone())
}

impl Baseline {
    /// The name under which it is looked for beside the configuration.
    pub const FILE_NAME: &'static str = "hopter-stack-baseline.json";

    /// Of the errors and warnings. Those with one key add up.
    pub fn of(verdict: &Verdict) -> Self {
        let mut baseline = Self::default();
        for finding in verdict
            .findings
            .iter()
            .filter(|own| own.level > Level::Allow)
        {
            *baseline.amounts.entry(identity(finding)).or_default() += finding.amount;
        }
        baseline
    }

    /// Reads a file that holds what [`Baseline::to_text`] wrote.
    ///
    /// # Errors
    /// If it cannot be read, is no baseline, or is of a later version.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let text = read_text(path)?;
        let damaged = |cause: serde_json::Error| {
            ConfigError::new(
                path,
                None,
                format!("it is not a baseline: {cause}; `check --update-baseline` writes one"),
            )
        };
        let Version { schema } = serde_json::from_str(&text).map_err(damaged)?;
        if schema != SCHEMA {
            let message = format!("it has schema {schema}, and this version reads only {SCHEMA}");
            return Err(ConfigError::new(path, None, message));
        }
        let stored: Stored = serde_json::from_str(&text).map_err(damaged)?;
        let entry = |Entry { rule, key, amount }| ((rule, key), amount);
        Ok(Self {
            amounts: stored.findings.into_iter().map(entry).collect(),
        })
    }

    /// Sorted JSON, which changes only where the findings do.
    pub fn to_text(&self) -> String {
        let entry = |((rule, key), amount)| Entry { rule, key, amount };
        let stored = Stored {
            schema: SCHEMA,
            findings: self.amounts.clone().into_iter().map(entry).collect(),
        };
        serde_json::to_string_pretty(&stored).expect("plain structs always serialize") + "\n"
    }

    /// Lets through each finding that it has, unless that has got worse.
    pub fn excuse(&self, verdict: &mut Verdict) {
        let now = Self::of(verdict).amounts;
        for finding in verdict
            .findings
            .iter_mut()
            .filter(|own| own.level > Level::Allow)
        {
            let identity = identity(finding);
            match (self.amounts.get(&identity), now[&identity]) {
                (Some(&before), now) if now > before => {
                    let note = format!("it is worse than in the baseline: {now}, up from {before}");
                    finding.notes.push(note);
                }
                (Some(_), _) => {
                    (finding.level, finding.excuse) = (Level::Allow, Some(Excuse::Baseline))
                }
                (None, _) => {}
            }
        }
        let has_improved = |&(identity, before): &(_, &u64)| now.get(identity) < Some(before);
        let improved = self.amounts.iter().filter(has_improved).count();
        verdict.notes.extend((improved > 0).then(|| {
            format!("{improved} of the baseline's findings got better or went away; `--update-baseline` keeps it so")
        }));
        verdict.sort();
    }
}
