//! One module for each rule. `docs/rules.md` has a section for each, which `explain` prints.

mod blocking_in_handler;
mod deepest_in_drop;
mod flash_budget;
mod guard_coverage;
mod interrupts_masked;
mod stack_budget;
mod stack_unbounded;
pub(crate) mod stale_annotation;
pub(crate) mod unwind_coverage;
mod unwind_mismatch;

use hopter_stack_analyzer::{Analysis, Image, Place, Safety, shorten};

use crate::{Config, Finding, Level, Step};

/// Every rule. Their names are stable.
pub static RULES: &[&Rule] = &[
    &stack_budget::RULE,
    &stack_unbounded::RULE,
    &guard_coverage::RULE,
    &deepest_in_drop::RULE,
    &unwind_coverage::RULE,
    &unwind_mismatch::RULE,
    &blocking_in_handler::RULE,
    &interrupts_masked::RULE,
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
    pub safety: &'a Safety,
    pub config: &'a Config,
}

impl Context<'_> {
    /// A finding at an instruction. `what` tells it from the rule's others in the same function.
    fn finding_at(
        &self,
        rule: &'static Rule,
        place: &Place,
        what: &str,
        message: String,
    ) -> Finding {
        let name = |&root: &usize| self.analysis.roots[root].name.clone();
        Finding {
            address: Some(place.address),
            location: place.location.clone(),
            roots: place.roots.iter().map(name).collect(),
            functions: place.functions.clone(),
            crate_name: place.crate_name.clone(),
            path: place.path.iter().map(Step::from).collect(),
            ..Finding::new(rule, format!("{}: {what}", place.pattern), message)
        }
    }

    /// `` `a` ``, `` `a` and `b` ``, `` `a` and 2 other roots ``.
    fn roots_of(&self, place: &Place) -> String {
        let name = |root: usize| shorten(&self.analysis.roots[root].name);
        match place.roots[..] {
            [] => "no root".to_owned(),
            [only] => format!("`{}`", name(only)),
            [first, second] => format!("`{}` and `{}`", name(first), name(second)),
            [first, ref others @ ..] => {
                format!("`{}` and {} other roots", name(first), others.len())
            }
        }
    }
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
