//! The JSON document of `check`. Fields are only ever added; `docs/ci.md` describes them.

use hopter_stack_analyzer::Location;
use hopter_stack_linter::{self as linter, Excuse, Verdict};
use serde::Serialize;

use crate::Subject;

/// The document of `check`.
pub fn json(subject: &Subject<'_>, verdict: &Verdict) -> String {
    let findings = verdict.findings.iter().map(|own| finding(subject, own));
    crate::json::document(Check {
        passed: verdict.passes(),
        findings: findings.collect(),
        notes: &verdict.notes,
    })
}

#[derive(Serialize)]
struct Check<'a> {
    passed: bool,
    findings: Vec<Finding<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'static str,
    level: &'static str,
    message: &'a str,
    address: Option<u32>,
    #[serde(flatten)]
    place: Place<'a>,
    function: Option<&'a str>,
    #[serde(rename = "crate")]
    crate_name: Option<&'a str>,
    roots: &'a [String],
    path: Vec<Step<'a>>,
    notes: Vec<String>,
    help: &'a str,
    excuse: Option<&'static str>,
    key: &'a str,
}

#[derive(Serialize)]
struct Step<'a> {
    function: &'a str,
    frame: Option<u64>,
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
}

fn place(location: Option<&Location>) -> Place<'_> {
    Place {
        file: location.map(|own| own.file.as_str()),
        line: location.map(|own| own.line).filter(|&line| line > 0),
    }
}

fn finding<'a>(subject: &Subject<'_>, finding: &'a linter::Finding) -> Finding<'a> {
    let step = |step: &'a linter::Step| Step {
        function: &step.function,
        frame: step.bytes,
        place: place(step.location.as_ref()),
    };
    Finding {
        rule: finding.rule.name,
        level: finding.level.name(),
        message: &finding.message,
        address: finding.address,
        place: place(finding.location.as_ref()),
        function: finding.functions.first().map(String::as_str),
        crate_name: finding.crate_name.as_deref(),
        roots: &finding.roots,
        path: finding.path.iter().map(step).collect(),
        notes: subject.notes(finding),
        help: &finding.help,
        excuse: finding.excuse.as_ref().map(|excuse| match excuse {
            Excuse::Baseline => "baseline",
            _ => "allowance",
        }),
        key: &finding.key,
    }
}
