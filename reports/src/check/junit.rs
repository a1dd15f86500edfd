//! JUnit XML: a test case for each error and warning, and one for each rule that has none.

use std::fmt::Write;

use hopter_stack_linter::{Level, RULES, Verdict};

use super::wording::shown;
use crate::Subject;
use crate::text::printable;

/// An error is a failure. A warning passes, with its text as the test's output.
pub fn junit(subject: &Subject<'_>, verdict: &Verdict) -> String {
    let (mut cases, mut count) = (String::new(), 0);
    for &rule in RULES {
        let findings: Vec<_> = shown(verdict).filter(|own| own.rule == rule).collect();
        count += findings.len().max(1);
        if findings.is_empty() {
            _ = writeln!(
                cases,
                r#"    <testcase classname="{0}" name="{0}"/>"#,
                rule.name
            );
        }
        for (index, finding) in findings.iter().enumerate() {
            // GitLab keeps only one of the tests that share a name.
            let twins = findings[..index]
                .iter()
                .filter(|own| own.key == finding.key)
                .count();
            let number = if twins == 0 {
                String::new()
            } else {
                format!(" ({})", twins + 1)
            };
            let (name, message) = (escape(&finding.key), escape(&finding.message));
            let details: Vec<_> = subject
                .details(finding)
                .iter()
                .map(|line| escape(line))
                .collect();
            let text = format!("{message}\n{}", details.join("\n"));
            let body = match finding.level {
                Level::Deny => format!(
                    r#"<failure type="{}" message="{message}">{text}</failure>"#,
                    rule.name
                ),
                _ => format!("<system-out>{text}</system-out>"),
            };
            _ = writeln!(
                cases,
                r#"    <testcase classname="{}" name="{name}{number}">{body}</testcase>"#,
                rule.name
            );
        }
    }
    let counts = format!(
        r#"tests="{count}" failures="{}" errors="0""#,
        verdict.count(Level::Deny)
    );
    let suite = escape(&subject.path(subject.elf));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="hopter-stack" {counts}>
  <testsuite name="{suite}" {counts}>
{cases}  </testsuite>
</testsuites>
"#
    )
}

fn escape(text: &str) -> String {
    printable(text)
        .replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
