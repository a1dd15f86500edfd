//! Each format for CI has the same findings, and keeps the user's text as text.

use std::fs;

use serde_json::Value;

use crate::tool::{Project, logger, repository, run};

const HOSTILE: &str = "</failure> & \\\"x\\\" 100% [a](b) {0} \\n::error::injected\\u001b[2J";

/// Two errors and a warning, as seen from a folder inside the repository.
fn report(format: &str) -> String {
    let project = Project::with(&format!(
        "[[budget]]\nroot = 'ADC_IRQHandler'\nstack = 100\nreason = \"{HOSTILE}\"\n\
         [[never]]\ncalls = \"{HOSTILE}\""
    ));
    let (config, file) = (project.file("hopter-stack.toml"), project.file("report"));
    let elf = logger(&["-DRECURSIVE"]);
    let [config, path, elf] = [&config, &file, &elf].map(|path| path.to_str().unwrap());
    let arguments = [
        "check", elf, "--config", config, "--format", format, "--output", path,
    ];
    let outcome = run(&repository().join("testdata"), &arguments);
    assert_eq!(outcome.status, 1, "{}", outcome.stderr);
    assert!(outcome.stdout.ends_with("failed: 2 errors, 1 warning\n"));
    assert!(!outcome.stdout.contains("\n::"));
    let report = fs::read_to_string(file).unwrap();
    assert!(!report.contains('\x1b'));
    report
}

/// An archive of the source has no `.git` to show where the repository starts.
fn source() -> &'static str {
    match repository().join(".git").exists() {
        true => "testdata/check/logger.c",
        false => "check/logger.c",
    }
}

#[test]
fn sarif_places_each_result_in_the_repository() {
    let log: Value = serde_json::from_str(&report("sarif")).unwrap();
    assert_eq!(log["version"], "2.1.0");
    let (results, rules) = (
        &log["runs"][0]["results"],
        &log["runs"][0]["tool"]["driver"]["rules"],
    );
    let results = results.as_array().unwrap();
    assert!(
        results
            .iter()
            .map(|own| &own["level"])
            .eq(&["error", "error", "warning"])
    );
    for result in results {
        assert!(
            rules
                .as_array()
                .unwrap()
                .iter()
                .any(|rule| rule["id"] == result["ruleId"])
        );
    }
    let place = &results[1]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], source());
    let steps = &results[1]["codeFlows"][0]["threadFlows"][0]["locations"];
    assert_eq!(steps[2]["location"]["physicalLocation"], *place);
    assert!(
        results[2]["message"]["text"]
            .to_string()
            .contains("[a] (b) {{0}}")
    );
}

#[test]
fn junit_counts_its_own_cases() {
    let text = report("junit");
    let document = roxmltree::Document::parse(&text).unwrap();
    let all = |name| {
        document
            .descendants()
            .filter(move |node| node.has_tag_name(name))
    };
    let suite = all("testsuite").next().unwrap();
    assert_eq!(
        suite.attribute("tests"),
        Some(&*all("testcase").count().to_string())
    );
    assert_eq!(
        (suite.attribute("failures"), all("failure").count()),
        (Some("2"), 2)
    );
    assert!(
        all("system-out")
            .next()
            .unwrap()
            .text()
            .unwrap()
            .contains("</failure> & \"x\"")
    );
}

#[test]
fn github_gets_one_command_for_each_finding() {
    let text = report("github");
    let commands = text
        .lines()
        .map(|line| line.split([',', ' ']).next().unwrap());
    assert!(
        commands.eq(["::error", "::error", "::warning", "::notice"]),
        "{text}"
    );
    assert!(
        text.starts_with(&format!(
            "::error title=stack-budget,file={},line=17::",
            source()
        )),
        "{text}"
    );
    assert!(text.contains("100%25"));
}

#[test]
fn markdown_has_the_users_text_only_in_code_blocks() {
    let text = report("markdown");
    assert_eq!(text.matches("\n**error**").count(), 2);
    let hostile: Vec<_> = text
        .lines()
        .filter(|line| line.contains("injected"))
        .collect();
    assert_eq!(hostile.len(), 2);
    assert!(hostile.iter().all(|line| line.starts_with("    ")));
}
