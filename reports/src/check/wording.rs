//! What every format says of a finding and of the verdict.

use hopter_stack_analyzer::shorten;
use hopter_stack_linter::{Excuse, Finding, Level, Source, Step, Verdict};

use crate::Subject;
use crate::text::{counted, printable};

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

    /// The path, the notes and the help, as plain lines.
    pub(super) fn details(&self, finding: &Finding) -> Vec<String> {
        let step = |step: &Step| {
            let bytes = step.bytes.map(|bytes| format!("{bytes:>6} B "));
            let place = step
                .location
                .iter()
                .map(|own| format!(" at {}", self.location(own)));
            let place: String = place.collect();
            format!(
                "  {}{}{place}",
                bytes.unwrap_or_default(),
                shorten(&step.function)
            )
        };
        let (head, hidden, tail) = abridge(&finding.path);
        let lines = (head.iter().map(step))
            .chain((hidden > 0).then(|| format!("  ({hidden} more)")))
            .chain(tail.iter().map(step))
            .chain(
                self.notes(finding)
                    .into_iter()
                    .map(|note| format!("note: {note}")),
            );
        let help = format!("help: {}", finding.help);
        let lines = lines.chain(help.split('\n').map(str::to_owned));
        lines.map(|line| printable(&line)).collect()
    }
}

/// The start of a path, how many steps are left out, and its end.
pub(crate) fn abridge(path: &[Step]) -> (&[Step], usize, &[Step]) {
    const KEPT: usize = 12;
    match path.len().checked_sub(2 * KEPT) {
        Some(hidden @ 2..) => (&path[..KEPT], hidden, &path[KEPT + hidden..]),
        _ => (path, 0, &[]),
    }
}

/// The errors and the warnings.
pub(super) fn shown(verdict: &Verdict) -> impl Iterator<Item = &Finding> {
    verdict
        .findings
        .iter()
        .filter(|own| own.level > Level::Allow)
}

/// `passed` or `failed`.
pub(crate) fn outcome(verdict: &Verdict) -> &'static str {
    if verdict.passes() { "passed" } else { "failed" }
}
