//! Levels, allowances, the baseline, `init` and `explain`.

use std::collections::BTreeSet;
use std::fs;

use hopter_stack_linter::{JSON_SCHEMA, RULES};
use serde_json::Value;

use crate::tool::{FAULTY, Project, Report, assert_says, logger, repository, run, text};

const BUDGET: &str = "[[budget]]\nroot = 'ADC_IRQHandler'\nstack = 100\n";

#[test]
fn the_command_line_overrides_the_levels_of_the_file() {
    let (project, elf) = (
        Project::with("[rules]\nstack-unbounded = 'warn'"),
        logger(&["-DRECURSIVE"]),
    );
    assert_eq!(project.check(&elf).objections(), ["warn stack-unbounded"]);
    assert_eq!(
        project
            .run(&["check", "--deny=stack-unbounded"], &elf)
            .status,
        1
    );
    Report::new(&project.run(&["check", "--format=json", "-Astack-unbounded"], &elf))
        .assert_quiet();
}

#[test]
fn a_finding_is_allowed_by_function_or_crate_and_for_roots_only_if_for_all() {
    let allow =
        |rule, scope| format!("[[allow]]\nrule = '{rule}'\n{scope}\nreason = 'it is short'\n");
    let unbounded = |scope| allow("stack-unbounded", scope);
    let (reset, uart) = (
        unbounded("root = 'Reset*'"),
        unbounded("task = 'UART_IRQHandler'"),
    );
    for (configuration, level) in [
        (unbounded("function = 'walk'"), "allow"),
        (unbounded("function = 'main'"), "deny"),
        (reset.clone(), "deny"),
        (reset + &uart, "allow"),
    ] {
        let report = Project::with(&configuration).check(&logger(&["-DRECURSIVE"]));
        assert_eq!(
            report.only("stack-unbounded")["level"],
            level,
            "{configuration}"
        );
    }

    let by_crate = |scope| Project::with(&allow("interrupts-masked", scope)).check(&FAULTY);
    assert_eq!(
        by_crate("crate = 'cortex-m'").only("interrupts-masked")["level"],
        "warn"
    );
    let report = by_crate("crate = 'faulty'");
    assert_eq!(report.only("interrupts-masked")["level"], "allow");
    assert_says(
        report.only("interrupts-masked"),
        "hopter-stack.toml:1: it is short",
    );
}

#[test]
fn a_baseline_survives_a_recompile_and_fails_what_is_new_or_worse() {
    let project = Project::with(BUDGET);
    let today = logger(&["-DRECURSIVE"]);
    assert_eq!(project.run(&["check"], &today).status, 1);
    assert_eq!(
        project.run(&["check", "--update-baseline"], &today).status,
        0
    );
    let stored = fs::read(project.file("hopter-stack-baseline.json")).unwrap();

    let moved = logger(&["-DRECURSIVE", "-DMOVED"]);
    let (before, after) = (project.check(&today), project.check(&moved));
    after.assert_quiet();
    let address = |report: &Report| report.only("stack-unbounded")["address"].clone();
    assert_ne!(address(&before), address(&after));
    assert_eq!(after.only("stack-budget")["excuse"], "baseline");

    let worse = project.check(&logger(&["-DRECURSIVE", "-DLINE_LENGTH=400"]));
    assert_eq!(worse.objections(), ["deny stack-budget"]);
    assert_says(worse.only("stack-budget"), "worse than in the baseline");
    let masking = logger(&["-DRECURSIVE", "-DMASKING"]);
    assert_eq!(
        project
            .run(&["check", "-Dinterrupts-masked"], &masking)
            .status,
        1
    );
    assert_says(
        &project.check(&logger(&[])).0["notes"],
        "1 of the baseline's findings",
    );

    project.run(&["check", "--update-baseline"], &moved);
    assert_eq!(
        fs::read(project.file("hopter-stack-baseline.json")).unwrap(),
        stored
    );
}

#[test]
fn a_baseline_that_cannot_be_used_is_an_error() {
    let (project, elf) = (Project::empty(), logger(&[]));
    for (contents, words) in [
        (None, "cannot be read"),
        (Some("<<<<<<< HEAD"), "not a baseline"),
        (Some(r#"{"schema": 2}"#), "schema 2"),
    ] {
        if let Some(contents) = contents {
            fs::write(project.file("old.json"), contents).unwrap();
        }
        let outcome = project.run(&["check", "--baseline=old.json"], &elf);
        assert_eq!(outcome.status, 2);
        assert!(
            outcome.stderr.contains("old.json: ") && outcome.stderr.contains(words),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn a_mistake_in_the_configuration_is_named_with_its_line() {
    for (configuration, words) in [
        (
            "[[budget]]\nroot = 'a'\nstakc = 1",
            ":3: unknown field `stakc`",
        ),
        ("[[budget]]\nroot = 'a'\nstakc = 1", "did you mean `stack`?"),
        (
            "[[budget]]\nroot = 'a'\nstack = '120%'",
            ":3: invalid value",
        ),
        ("[[budget]]\nroot = 'a'", ":1: a budget needs"),
        (
            "[rules]\nstack-buget = 'warn'",
            ":2: there is no rule `stack-buget`; did you mean `stack-budget`?",
        ),
        ("[rules]\nstack-budget = 'wran'", "did you mean `warn`?"),
        (
            "[[allow]]\nrule = 'stack-budget'\nroot = 'a'",
            "missing field `reason`",
        ),
        (
            "[[allow]]\nrule = 'stack-budget'\nreason = 'a'",
            ":1: an allowance needs",
        ),
    ] {
        let outcome = Project::with(configuration).run(&["check"], &logger(&[]));
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}

#[test]
fn init_writes_budgets_that_pass_today_and_catch_growth() {
    let (project, elf) = (Project::empty(), logger(&[]));
    assert_eq!(project.run(&["init"], &elf).status, 0);
    project.check(&elf).assert_quiet();
    let grown = project.check(&logger(&["-DLINE_LENGTH=400"]));
    assert_eq!(grown.objections(), ["deny stack-budget"; 2]);

    let written = fs::read_to_string(project.file("hopter-stack.toml")).unwrap();
    assert_eq!(
        project
            .run(&["init"], &logger(&["-DLINE_LENGTH=400"]))
            .status,
        2
    );
    assert_eq!(project.run(&["init", "--output=-"], &elf).stdout, written);

    let project = Project::empty();
    assert!(
        project
            .run(&["init"], &FAULTY)
            .stderr
            .contains("--update-baseline")
    );
    let report = project.check(&FAULTY);
    assert!(report.of("stack-budget").is_empty() && report.of("stale-annotation").is_empty());
}

#[test]
fn the_schema_has_the_keys_and_rules_that_the_tool_accepts() {
    let (schema, elf) = (
        serde_json::from_str::<Value>(JSON_SCHEMA).unwrap(),
        logger(&[]),
    );
    let assert_same_keys = |header: &str, table: &Value| {
        let error = Project::with(&format!("{header}\nnonsensical = 1"))
            .run(&["check"], &elf)
            .stderr;
        let (_, expected) = error.split_once("expected").unwrap();
        let accepted: BTreeSet<_> = expected.split('`').skip(1).step_by(2).collect();
        let listed = table["properties"].as_object().unwrap().keys();
        assert_eq!(accepted, listed.map(String::as_str).collect(), "{header}");
    };
    assert_same_keys("", &schema);
    for (name, table) in schema["properties"].as_object().unwrap() {
        match text(&table["type"]) {
            _ if name == "rules" => {}
            "array" => assert_same_keys(&format!("[[{name}]]"), &table["items"]),
            _ => assert_same_keys(&format!("[{name}]"), table),
        }
    }
    let names: Vec<_> = RULES.iter().map(|rule| rule.name).collect();
    assert_eq!(schema["definitions"]["rule"]["enum"], Value::from(names));
    assert_eq!(run(repository(), &["init", "--schema"]).stdout, JSON_SCHEMA);
}

#[test]
fn every_rule_is_explained_with_its_fix() {
    for rule in RULES {
        let explanation = run(repository(), &["explain", rule.name]).stdout;
        assert_eq!(explanation.matches("To fix it").count(), 1, "{}", rule.name);
    }
    let outcome = run(repository(), &["explain", "unwind_covrage"]);
    assert_eq!(outcome.status, 2);
    assert!(outcome.stderr.contains("did you mean `unwind-coverage`?"));
}
