//! The part of the page's data that comes from `check`.

use hopter_stack_linter::{self as linter, Verdict};
use serde::Serialize;

use super::data::short;
use crate::Subject;
use crate::check::wording::{severity, tally};

#[derive(Serialize)]
pub(super) struct Judgement {
    passes: bool,
    tally: String,
    findings: Vec<Finding>,
    notes: Vec<String>,
    /// `None` if nothing in the image unwinds.
    coverage: Option<Coverage>,
}

#[derive(Serialize)]
struct Finding {
    rule: &'static str,
    severity: &'static str,
    message: String,
    location: Option<String>,
    /// Function, location and bytes.
    path: Vec<(String, Option<String>, Option<u64>)>,
    notes: Vec<String>,
    help: String,
}

#[derive(Serialize)]
struct Coverage {
    covered: usize,
    /// The callers.
    uncovered: Vec<String>,
    /// The calls that need no table: a reason, and their number.
    exempt: Vec<(&'static str, usize)>,
}

impl Judgement {
    pub(super) fn new(subject: &Subject<'_>, verdict: &Verdict) -> Self {
        let place = |location: &Option<_>| location.as_ref().map(|own| subject.location(own));
        let step = |step: &linter::Step| (short(&step.function), place(&step.location), step.bytes);
        let finding = |finding: &linter::Finding| Finding {
            rule: finding.rule.name,
            severity: severity(finding.level),
            message: finding.message.clone(),
            location: place(&finding.location),
            path: finding.path.iter().map(step).collect(),
            notes: subject.notes(finding),
            help: finding.help.clone(),
        };
        Self {
            passes: verdict.passes(),
            tally: tally(verdict),
            findings: verdict.findings.iter().map(finding).collect(),
            notes: verdict.notes.clone(),
            coverage: coverage(subject),
        }
    }
}

fn coverage(subject: &Subject<'_>) -> Option<Coverage> {
    let unwinding = &subject.analysis.safety.as_ref()?.unwinding;
    let mut exempt = std::collections::BTreeMap::new();
    for call in &unwinding.exempt {
        *exempt.entry(call.reason).or_default() += 1;
    }
    let callers = unwinding.uncovered.iter();
    unwinding.is_used.then(|| Coverage {
        covered: unwinding.covered,
        uncovered: callers.map(|call| short(&call.place.author)).collect(),
        exempt: Vec::from_iter(
            exempt
                .into_iter()
                .map(|(reason, count)| (linter::exemption(reason).1, count)),
        ),
    })
}
