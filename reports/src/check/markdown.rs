//! Markdown, for a job summary or a comment.

use std::fmt::Write;

use hopter_stack_linter::Verdict;

use super::wording::{outcome, severity, shown, tally};
use crate::Subject;
use crate::text::{code_span, printable};

/// GitHub drops a job summary of more than 1 MiB.
const MOST_FINDINGS: usize = 100;

/// The outcome, and each error and warning.
pub fn markdown(subject: &Subject<'_>, verdict: &Verdict) -> String {
    let elf = code_span(&subject.path(subject.elf));
    let mut text = format!("## {elf} {}: {}\n", outcome(verdict), tally(verdict));
    for note in &verdict.notes {
        _ = write!(text, "\n- {note}");
    }
    text.push('\n');
    for finding in shown(verdict).take(MOST_FINDINGS) {
        _ = write!(
            text,
            "\n**{}** `{}`",
            severity(finding.level),
            finding.rule.name
        );
        if let Some(location) = &finding.location {
            _ = write!(text, " at {}", code_span(&subject.location(location)));
        }
        // In an indented block, nothing that a name contains is markup.
        _ = writeln!(text, "\n\n    {}", printable(&finding.message));
        for line in subject.details(finding) {
            _ = writeln!(text, "    {line}");
        }
    }
    if let Some(more) = shown(verdict).count().checked_sub(MOST_FINDINGS + 1) {
        _ = writeln!(text, "\nThe log has {} more.", more + 1);
    }
    text
}
