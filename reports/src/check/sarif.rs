//! SARIF 2.1.0, for code scanning. The numbers in comments are sections of that standard.

use std::path::Path;

use hopter_stack_analyzer::shorten;
use hopter_stack_linter::{Finding, RULES, Rule, Step, Verdict};
use serde_json::{Value, json};

use super::wording::{severity, shown};
use crate::Subject;
use crate::text::printable;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The errors and warnings. Files are named from the top of the `repository`.
pub fn sarif(subject: &Subject<'_>, verdict: &Verdict, repository: &Path) -> String {
    let rule = |rule: &&Rule| {
        json!({
            "id": rule.name,
            "shortDescription": message(rule.summary),
            "help": message(&format!("Run `cargo hopter-stack explain {}`.", rule.name)),
            "defaultConfiguration": { "level": severity(rule.level) },
        })
    };
    let results = shown(verdict).map(|finding| result(subject, finding, repository));
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "hopter-stack",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(RULES.iter().map(rule)),
            } },
            "results": Vec::from_iter(results),
        }],
    });
    format!("{log:#}\n")
}

fn result(subject: &Subject<'_>, finding: &Finding, repository: &Path) -> Value {
    // Code scanning drops a result that has no location.
    let elf = || (subject.path(subject.elf).replace('\\', "/"), 1);
    let (file, line) = subject.anchor(repository, finding).unwrap_or_else(elf);
    let lines = [vec![printable(&finding.message)], subject.details(finding)].concat();
    let mut result = json!({
        "ruleId": finding.rule.name,
        "level": severity(finding.level),
        "message": message(&lines.join("\n")),
        "locations": [{ "physicalLocation": physical(&file, line) }],
        "partialFingerprints": { "hopterStackKey/v1": finding.key },
    });
    let step = |step: &Step| {
        let location = step.location.as_ref()?;
        let file = subject.in_repository(repository, location)?;
        Some(json!({ "location": {
            "physicalLocation": physical(&file, location.line.max(1)),
            "message": message(&printable(&shorten(&step.function))),
        } }))
    };
    let steps: Vec<_> = finding.path.iter().filter_map(step).collect();
    if !steps.is_empty() {
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
    }
    result
}

/// Braces are placeholders (3.11.5), and `[text](target)` is a link (3.11.6).
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn physical(file: &str, line: u32) -> Value {
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    json!({
        "artifactLocation": { "uri": String::from_iter(file.bytes().map(encode)) },
        "region": { "startLine": line },
    })
}
