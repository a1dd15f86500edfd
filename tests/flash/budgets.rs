//! `flash-budget` fires one byte over each kind of budget, and is quiet at it.

use serde_json::Value;

use crate::{Project, assert_contains, bytes, sensors};

/// The rule's findings as `level: message`. The exit status must agree with them.
#[track_caller]
fn findings(project: &Project, status: i32, settings: &str) -> Vec<String> {
    project.write("hopter-stack.toml", format!("[flash]\n{settings}"));
    let (text, _) = project.ends_with(status, "check app.elf --format json");
    let report: Value = serde_json::from_str(&text).unwrap();
    let all = report["findings"].as_array().unwrap().iter();
    let words = |own: &Value| {
        ["level", "message"]
            .map(|key| own[key].as_str().unwrap())
            .join(": ")
    };
    all.filter(|own| own["rule"] == "flash-budget")
        .map(words)
        .collect()
}

#[track_caller]
fn fires_just_over(project: &Project, key: &str, spent: u64) {
    assert_eq!(findings(project, 0, &format!("{key} = {spent}")), [""; 0]);
    let over = findings(project, 1, &format!("{key} = {}", spent - 1));
    assert_eq!(over.len(), 1, "{over:?}");
    assert_contains(&over[0], &format!("{spent} B, 1 B over"));
}

fn sensor() -> Project {
    Project::with(&sensors("v7m-oz-lto")[1])
}

#[test]
fn each_budget_holds_to_the_byte() {
    let project = sensor();
    let report = project.json("flash app.elf");
    for (key, spent) in [
        ("budget", &report["flash"]["used"]),
        ("capacity", &report["flash"]["used"]),
        ("ram-budget", &report["ram"]["used"]),
        ("ram-capacity", &report["ram"]["used"]),
        (
            "crates.sensor_v7m_oz_lto",
            &report["by_crate"]["sensor_v7m_oz_lto"],
        ),
        ("causes.formatting", &report["by_cause"]["formatting"]),
    ] {
        fires_just_over(&project, key, bytes(spent));
    }
}

#[test]
fn a_share_is_of_the_capacity_or_of_the_image() {
    let project = Project::with(testkit::image("asm-hopter-clang-v7m-o0").elf());
    let report = project.json("flash app.elf");
    let used = bytes(&report["flash"]["used"]);
    let percent = 100 * bytes(&report["instrumentation"]["bytes"]) / used;
    let capacity = format!("capacity = {}\n", 2 * used);
    for (fits, is_over) in [
        (
            format!("instrumentation = '{}%'", percent + 1),
            format!("instrumentation = '{}%'", percent - 1),
        ),
        (
            format!("{capacity}budget = '50%'"),
            format!("{capacity}budget = '49%'"),
        ),
    ] {
        assert_eq!(findings(&project, 0, &fits), [""; 0]);
        assert_contains(&findings(&project, 1, &is_over)[0], "over the budget");
    }
}

#[test]
fn growth_is_measured_against_a_saved_report() {
    let (project, old) = (sensor(), Project::with(&sensors("v7m-oz-lto")[0]));
    project.write("main.json", old.text("flash app.elf --format json"));
    let used = |project: &Project| bytes(&project.json("flash app.elf")["flash"]["used"]);
    fires_just_over(
        &project,
        "baseline = 'main.json'\ngrowth",
        used(&project) - used(&old),
    );
    assert_contains(
        &project.ends_with(1, "check app.elf").0,
        "most of it is in `sensor_v7m_oz_lto::calibrate`",
    );
}

#[test]
fn a_budget_that_cannot_be_checked_does_not_pass_in_silence() {
    let project = sensor();
    for (settings, status, message) in [
        ("budget = '80%'", 1, "a share of an unknown size"),
        ("growth = 100\nbaseline = 'absent.json'", 1, "absent.json"),
        ("budget = '1M'\nmemory = 'absent.x'", 1, "absent.x"),
        (
            "crates.sensr = 100",
            0,
            "warn: the image has nothing of a crate `sensr`",
        ),
    ] {
        assert_contains(&findings(&project, status, settings)[0], message);
    }
    for (settings, message) in [
        ("causes.formating = 1", "did you mean `formatting`?"),
        ("growth = 100", "`growth` needs a `baseline`"),
    ] {
        project.write("hopter-stack.toml", format!("[flash]\n{settings}"));
        let (_, error) = project.ends_with(2, "check app.elf");
        assert_contains(&error, "hopter-stack.toml:2: ");
        assert_contains(&error, message);
    }
}
