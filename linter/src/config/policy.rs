//! The part of the configuration that only `check` reads: levels, budgets and allowances.

use std::collections::BTreeMap;
use std::fmt;

use hopter_stack_analyzer::{Pattern, Root, shorten};
use serde::Deserialize;
use toml::Spanned;

use super::document::{Document, with_suggestion};
use super::schema::Schema;
use super::size::Share;
use super::{ConfigError, Source};
use crate::{Finding, Level, Rule};

#[derive(Debug, Clone, Default)]
pub(crate) struct Policy {
    pub levels: BTreeMap<&'static str, Level>,
    pub budgets: Vec<Budget>,
    pub allowances: Vec<Allowance>,
}

#[derive(Debug, Clone)]
pub(crate) struct Budget {
    /// `None` for the main stack.
    pub root: Option<Pattern>,
    pub stack: Option<Share>,
    pub headroom: Option<Share>,
    pub source: Source,
}

/// It covers the findings that fit everything it names.
#[derive(Debug, Clone)]
pub(crate) struct Allowance {
    rule: &'static Rule,
    function: Option<Pattern>,
    crate_name: Option<String>,
    root: Option<Pattern>,
    pub source: Source,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BudgetTable {
    root: String,
    stack: Option<Share>,
    headroom: Option<Share>,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AllowTable {
    rule: Spanned<String>,
    function: Option<String>,
    #[serde(rename = "crate")]
    crate_name: Option<String>,
    #[serde(alias = "task")]
    root: Option<String>,
    reason: String,
}

impl Policy {
    pub(super) fn read(schema: &Schema, document: &Document<'_>) -> Result<Self, ConfigError> {
        let mut policy = Self::default();
        for (name, level) in &schema.rules {
            let error = |message: String| document.error(level.span().start, &message);
            let parsed = level.get_ref().parse::<Level>();
            policy.levels.insert(
                Rule::named(name).map_err(error)?.name,
                parsed.map_err(|message| error(with_suggestion(&message)))?,
            );
        }
        for table in &schema.budget {
            policy.budgets.push(Budget::read(table, document)?);
        }
        let of_system = |own: &Spanned<Share>| Budget {
            root: None,
            stack: None,
            headroom: None,
            source: document.source(own.span().start, None),
        };
        let system = &schema.system;
        policy
            .budgets
            .extend(system.budget.iter().map(|own| Budget {
                stack: Some(*own.get_ref()),
                ..of_system(own)
            }));
        policy
            .budgets
            .extend(system.headroom.iter().map(|own| Budget {
                headroom: Some(*own.get_ref()),
                ..of_system(own)
            }));
        for table in &schema.allow {
            policy.allowances.push(Allowance::read(table, document)?);
        }
        Ok(policy)
    }

    pub(crate) fn level(&self, rule: &Rule) -> Option<Level> {
        self.levels.get(rule.name).copied()
    }

    /// What lets the finding through. One that affects several roots needs that for each of them.
    pub(crate) fn allowance(&self, finding: &Finding) -> Option<&Allowance> {
        let fitting = || self.allowances.iter().filter(|own| own.touches(finding));
        let is_covered = |root: &String| fitting().any(|own| own.covers_root(root));
        fitting()
            .next()
            .filter(|_| finding.roots.iter().all(is_covered))
    }
}

/// A root goes by its full name and by the short one that `analyze` shows.
pub(super) fn names_root(pattern: &Pattern, root: &str) -> bool {
    pattern.matches(root) || pattern.matches(&shorten(root))
}

impl Budget {
    fn read(table: &Spanned<BudgetTable>, document: &Document<'_>) -> Result<Self, ConfigError> {
        let (offset, table) = (table.span().start, table.get_ref());
        if table.stack.is_none() && table.headroom.is_none() {
            return Err(document.error(offset, "a budget needs `stack` or `headroom`"));
        }
        Ok(Self {
            root: Some(Pattern::new(table.root.trim())),
            stack: table.stack,
            headroom: table.headroom,
            source: document.source(offset, table.reason.clone()),
        })
    }

    pub(crate) fn applies_to(&self, root: &Root) -> bool {
        let pattern = self.root.as_ref();
        pattern.is_some_and(|pattern| names_root(pattern, &root.name))
    }
}

impl Allowance {
    fn read(table: &Spanned<AllowTable>, document: &Document<'_>) -> Result<Self, ConfigError> {
        let (offset, table) = (table.span().start, table.get_ref());
        if table.function.is_none() && table.crate_name.is_none() && table.root.is_none() {
            let message =
                "an allowance needs `function`, `crate` or `root`; `[rules]` allows a whole rule";
            return Err(document.error(offset, message));
        }
        if table.reason.trim().is_empty() {
            return Err(document.error(offset, "an allowance needs a `reason` that says why"));
        }
        let pattern = |text: &String| Pattern::new(text.trim());
        Ok(Self {
            rule: Rule::named(table.rule.get_ref())
                .map_err(|message| document.error(table.rule.span().start, &message))?,
            function: table.function.as_ref().map(pattern),
            crate_name: table
                .crate_name
                .as_ref()
                .map(|name| name.trim().replace('-', "_")),
            root: table.root.as_ref().map(pattern),
            source: document.source(offset, Some(table.reason.clone())),
        })
    }

    /// Whether it covers the finding for at least one of its roots.
    pub(crate) fn touches(&self, finding: &Finding) -> bool {
        let is_named = |pattern: &Pattern| finding.functions.iter().any(|own| pattern.matches(own));
        self.rule == finding.rule
            && self.function.as_ref().is_none_or(is_named)
            && (self.crate_name.is_none() || self.crate_name == finding.crate_name)
            && (self.root.is_none() || finding.roots.iter().any(|root| self.covers_root(root)))
    }

    fn covers_root(&self, root: &str) -> bool {
        let pattern = self.root.as_ref();
        pattern.is_none_or(|pattern| names_root(pattern, root))
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.rule.name)?;
        if let Some(function) = &self.function {
            write!(f, " in `{function}`")?;
        }
        if let Some(name) = &self.crate_name {
            write!(f, " in the crate `{name}`")?;
        }
        self.root
            .iter()
            .try_for_each(|root| write!(f, " for `{root}`"))
    }
}
