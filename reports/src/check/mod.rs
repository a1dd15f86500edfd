//! The outcome of `check`, for people and for each kind of CI system.

mod json;

pub use json::json;

use hopter_stack_linter::{Excuse, Finding, Level, Source, Verdict};

use crate::Subject;

/// `1 error`, `2 errors`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The word by which compilers and CI systems know a level.
pub(crate) fn severity(level: Level) -> &'static str {
    match level {
        Level::Deny => "error",
        Level::Warn => "warning",
        Level::Allow => "note",
    }
}

/// `2 errors, 1 warning, 3 allowed`.
pub(crate) fn tally(verdict: &Verdict) -> String {
    let is_known = |finding: &&Finding| finding.excuse == Some(Excuse::Baseline);
    let known = verdict.findings.iter().filter(is_known).count();
    let mut parts = [Level::Deny, Level::Warn]
        .map(|level| counted(verdict.count(level), severity(level)))
        .to_vec();
    let allowed = verdict.count(Level::Allow) - known;
    parts.extend((allowed > 0).then(|| format!("{allowed} allowed")));
    parts.extend((known > 0).then(|| format!("{known} in the baseline")));
    parts.join(", ")
}

impl Subject<'_> {
    /// The finding's own notes, and what the configuration has to do with it.
    pub(crate) fn notes(&self, finding: &Finding) -> Vec<String> {
        let source = |verb: &str, source: &Source| {
            let reason = source.reason.iter().map(|reason| format!(": {reason}"));
            let reason: String = reason.collect();
            format!(
                "{verb} at {}:{}{reason}",
                self.path(&source.path),
                source.line
            )
        };
        let mut notes = finding.notes.clone();
        notes.extend(finding.setting.iter().map(|own| source("set", own)));
        notes.extend(match &finding.excuse {
            Some(Excuse::Allowed(own)) => Some(source("allowed", own)),
            Some(_) => Some("the baseline has it".to_owned()),
            None => None,
        });
        notes
    }
}
