//! The analyzer's view of the kernel, and the stacks that follow from it, against runs on QEMU.

use hopter_tests::{Board, Build, Image, Run};
use serde_json::{Value, json};

fn firmware(board: Board) -> Build<'static> {
    Build {
        binary: "bounds",
        features: &["unwind"],
        ..Build::new("hopter-test-firmware", board)
    }
}

fn roots(image: &Image) -> Vec<Value> {
    let report = image.tool(&["analyze", "--format=json"]).unwrap();
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_ne!(report["system"]["status"], "unbounded");
    report["roots"].as_array().unwrap().clone()
}

/// The task that runs one of the closures of `main`.
fn task(roots: &[Value], index: usize) -> &Value {
    let name = format!("bounds::main::{{closure#{index}}}");
    let found = roots.iter().find(|root| root["name"] == name.as_str());
    found.unwrap_or_else(|| panic!("no task {name}"))
}

fn bounds_hold(board: Board) {
    let image = firmware(board).image();
    let roots = roots(&image);
    let output = image.run(Run::with("-")).succeeded().stdout;
    let expected = [
        ("formats", json!([3, 3000, "assumed"])),
        ("allocates", json!([8, null, "bounded"])),
        ("drops_deeply", json!([5, null, "bounded"])),
        ("recurses", json!([8, 1500, "unbounded"])),
    ];
    assert_eq!(output.lines().count(), expected.len());
    for (index, (line, (name, facts))) in output.lines().zip(expected).enumerate() {
        let numbers = line.strip_prefix(name).unwrap().split_whitespace();
        let numbers: Vec<u64> = numbers.map(|number| number.parse().unwrap()).collect();
        let (size, used) = (numbers[0], numbers[1]);
        let task = task(&roots, index);
        let stack = &task["stack"];
        assert_eq!(
            json!([task["priority"], stack["limit"], stack["status"]]),
            facts,
            "{name}"
        );
        let total = stack["total"].as_u64().unwrap();
        if stack["status"] != "unbounded" {
            assert_eq!(size, total.next_multiple_of(8), "{name}");
            // Paint that is left at the bottom shows that the task stayed within its stack.
            assert!(total / 3 < used && used < size, "{line}");
        } else {
            // Its first stacklet, which guards keep it within.
            assert!(used < size && task["guarded"] == true, "{line}");
        }
    }
    assert_eq!(task(&roots, 2)["deepest_in_drop"], true);
    for name in ["main", "idle", "Reset", "PendSV", "SysTick", "HardFault"] {
        let root = roots.iter().find(|root| root["name"] == name).expect(name);
        assert_eq!(root["stack"]["status"], "bounded", "{name}");
    }
}

#[test]
fn bounds_hold_on_m4f() {
    bounds_hold(Board::An386);
}

#[test]
fn bounds_hold_on_m0() {
    bounds_hold(Board::Microbit);
}

#[test]
fn tasks_are_named_after_what_they_run() {
    let roots = roots(&Build::new("gateway", Board::Microbit).image());
    let tasks = roots.iter().filter(|root| root["kind"] == "task");
    let mut names: Vec<_> = tasks.map(|task| task["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["console::run", "data_plane::run", "idle", "main"]);
}

#[test]
fn the_tool_can_be_the_linker() {
    let expected = firmware(Board::Microbit).image().run(Run::with("-"));
    let image = firmware(Board::Microbit).image_by_linker();
    let outcome = image.run(Run::with("-")).succeeded();
    assert_eq!(outcome.stdout, expected.stdout);
}

#[test]
fn an_image_starts_only_when_it_is_finished_and_that_is_repeatable() {
    let build = firmware(Board::Microbit);
    let image = build.link().unwrap();
    let refusal = image.run(Run::with("-"));
    assert_eq!((refusal.status, &*refusal.stdout), (Some(1), ""));
    assert!(
        refusal.stderr.contains("cargo hopter-stack build"),
        "{refusal}"
    );

    let contents = |image: &Image| {
        let listing = image.inspect("objdump", &["--full-contents"]);
        listing.split_once("file format").unwrap().1.to_owned()
    };
    let finished = contents(&build.image());
    for _ in 0..2 {
        image.tool(&["instrument"]).unwrap();
        assert!(contents(&image) == finished);
    }
}
