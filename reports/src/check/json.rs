//! The JSON document of `check`. Fields are only ever added; `docs/ci.md` describes them.

use hopter_stack_analyzer::{self as facts, Location};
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
        unwinding: subject
            .analysis
            .safety
            .as_ref()
            .and_then(|own| unwinding(&own.unwinding)),
    })
}

#[derive(Serialize)]
struct Check<'a> {
    passed: bool,
    findings: Vec<Finding<'a>>,
    notes: &'a [String],
    unwinding: Option<Unwinding<'a>>,
}

#[derive(Serialize)]
struct Unwinding<'a> {
    calls: usize,
    covered: usize,
    exceptions: Vec<Exception<'a>>,
}

#[derive(Serialize)]
struct Exception<'a> {
    address: u32,
    function: &'a str,
    reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<Vec<Step<'a>>>,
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

fn unwinding<'a>(unwinding: &'a facts::Unwinding) -> Option<Unwinding<'a>> {
    let step = |hop: &'a facts::Hop| Step {
        function: &hop.function,
        frame: None,
        place: place(hop.location.as_ref()),
    };
    let exception = |call: &'a facts::ExemptCall| Exception {
        address: call.address,
        function: &call.function,
        reason: linter::exemption(call.reason).0,
        path: call
            .place
            .as_ref()
            .map(|own| own.path.iter().map(step).collect()),
    };
    unwinding.is_used.then(|| Unwinding {
        calls: unwinding.covered + unwinding.uncovered.len(),
        covered: unwinding.covered,
        exceptions: unwinding.exempt.iter().map(exception).collect(),
    })
}
