//! One module for each rule. `docs/rules.md` has a section for each, which `explain` prints.

mod flash_budget;
mod stack_budget;
pub(crate) mod stale_annotation;

use hopter_stack_analyzer::{Analysis, Image};

use crate::{Config, Finding, Level};

/// Every rule. Their names are stable.
pub static RULES: &[&Rule] = &[
    &stack_budget::RULE,
    &flash_budget::RULE,
    &stale_annotation::RULE,
];

/// One question that `check` asks of an image.
#[derive(Debug)]
pub struct Rule {
    /// In kebab case.
    pub name: &'static str,
    /// The level of its findings unless the configuration gives one.
    pub level: Level,
    /// What it objects to, in one line.
    pub summary: &'static str,
    pub(crate) check: fn(&Context<'_>) -> Vec<Finding>,
}

/// What the rules judge.
pub(crate) struct Context<'a> {
    pub image: &'a Image<'a>,
    pub analysis: &'a Analysis,
    pub config: &'a Config,
}

impl Rule {
    /// The rule with this name, in any letter case and with `_` for `-`.
    ///
    /// # Errors
    /// A message that suggests the nearest name.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let wanted = name.trim().to_lowercase().replace('_', "-");
        let distances = RULES
            .iter()
            .map(|&rule| (strsim::osa_distance(&wanted, rule.name), rule));
        match distances.min_by_key(|&(distance, _)| distance) {
            Some((0, rule)) => Ok(rule),
            Some((..=4, rule)) => Err(format!(
                "there is no rule `{name}`; did you mean `{}`?",
                rule.name
            )),
            _ => {
                let names: Vec<_> = RULES.iter().map(|rule| rule.name).collect();
                Err(format!(
                    "there is no rule `{name}`; the rules are {}",
                    names.join(", ")
                ))
            }
        }
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
