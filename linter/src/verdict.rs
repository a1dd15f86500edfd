//! Runs every rule, and gives each finding the level that the configuration asks for.

use std::cmp::Reverse;

use hopter_stack_analyzer::{Analysis, Image};

use crate::config::Allowance;
use crate::rules::{Context, stale_annotation, unwind_coverage};
use crate::{Config, Excuse, Finding, Level, RULES};

/// The outcome of a check.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Verdict {
    /// The worst first. Those at [`Level::Allow`] are included.
    pub findings: Vec<Finding>,
    /// What was checked and what could not be, a sentence each.
    pub notes: Vec<String>,
}

/// Judges an image. `analysis` is that of the image under the configuration's annotations.
///
/// # Panics
/// If the analysis was made without [`Options::safety`](hopter_stack_analyzer::Options::safety).
pub fn check(image: &Image<'_>, analysis: &Analysis, config: &Config) -> Verdict {
    let safety = analysis
        .safety
        .as_ref()
        .expect("a check needs the facts on safety");
    let context = Context {
        image,
        analysis,
        safety,
        config,
    };
    let policy = &config.policy;
    let mut findings: Vec<_> = RULES
        .iter()
        .flat_map(|rule| (rule.check)(&context))
        .collect();
    let is_idle = |own: &&Allowance| !findings.iter().any(|finding| own.touches(finding));
    let idle = policy.allowances.iter().filter(is_idle);
    let idle: Vec<_> = idle.map(stale_annotation::idle_allowance).collect();
    findings.extend(idle);
    for finding in &mut findings {
        finding.level = policy.level(finding.rule).unwrap_or(finding.level);
        if let Some(allowance) = policy.allowance(finding) {
            finding.level = Level::Allow;
            finding.excuse = Some(Excuse::Allowed(allowance.source.clone()));
        }
    }
    let mut verdict = Verdict {
        findings,
        notes: vec![unwind_coverage::summary(&safety.unwinding)],
    };
    verdict.sort();
    verdict
}

impl Verdict {
    /// How many findings have this level.
    pub fn count(&self, level: Level) -> usize {
        let at_level = self.findings.iter().filter(|own| own.level == level);
        at_level.count()
    }

    /// Whether no finding is denied.
    pub fn passes(&self) -> bool {
        self.count(Level::Deny) == 0
    }

    pub(crate) fn sort(&mut self) {
        self.findings.sort_by_cached_key(|finding| {
            let rule = RULES.iter().position(|&rule| rule == finding.rule);
            (
                Reverse(finding.level),
                rule,
                finding.key.clone(),
                finding.address,
            )
        });
    }
}
