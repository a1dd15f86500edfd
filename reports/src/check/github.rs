//! GitHub Actions' workflow commands, which show each finding on its line of a pull request.

use std::fmt::Write;
use std::path::Path;

use hopter_stack_linter::Verdict;

use super::wording::{outcome, severity, shown, tally};
use crate::Subject;
use crate::text::printable;

/// One command for each error and warning, and one for the outcome. Every line is a command, so
/// no name from the image can start one of its own.
pub fn github(subject: &Subject<'_>, verdict: &Verdict, repository: &Path) -> String {
    let mut text = String::new();
    for finding in shown(verdict) {
        _ = write!(
            text,
            "::{} title={}",
            severity(finding.level),
            finding.rule.name
        );
        if let Some((file, line)) = subject.anchor(repository, finding) {
            _ = write!(text, ",file={},line={line}", property(&file));
        }
        let lines = [vec![printable(&finding.message)], subject.details(finding)].concat();
        _ = writeln!(text, "::{}", data(&lines.join("\n")));
    }
    let result = format!(
        "{} {}: {}",
        subject.path(subject.elf),
        outcome(verdict),
        tally(verdict)
    );
    let lines: Vec<_> = [&result]
        .into_iter()
        .chain(&verdict.notes)
        .map(|line| printable(line))
        .collect();
    _ = writeln!(
        text,
        "::notice title=hopter-stack::{}",
        data(&lines.join("\n"))
    );
    text
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
