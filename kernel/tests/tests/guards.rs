//! Finite-stack semantics: the sweep of a task's limit, what it fails without, and what guards cost.

use std::ops::Range;

use hopter_kernel_abi::guard::{Guard, Header};
use hopter_kernel_abi::{self as abi, Task};
use hopter_tests::Board::{self, An386, Microbit, Netduino};
use hopter_tests::{Build, Image, Outcome, Run};
use object::{Object, ObjectSection};
use serde_json::Value;

fn sweep(board: Board, profile: &'static str) -> Build<'static> {
    Build {
        binary: "sweep",
        features: &["unwind"],
        profile,
        environment: &[("HOPTER_STACK_FENCE_SIZE", "96")],
        ..Build::new("hopter-test-firmware", board)
    }
}

fn run(image: &Image) -> Outcome {
    image.run(Run::with("-"))
}

fn json(image: &Image, subcommand: &str) -> Value {
    let document = image.tool_output(&[subcommand, "--format=json"]).stdout;
    serde_json::from_slice(&document).unwrap()
}

fn findings(image: &Image, rule: &str) -> Vec<String> {
    let report = json(image, "check");
    let all = report["findings"].as_array().unwrap().iter();
    let own = all.filter(|finding| finding["rule"] == rule);
    own.map(|finding| finding["message"].to_string()).collect()
}

/// The bytes of flash that `flash` puts down to guards, their tables and their runtime.
fn cost(image: &Image) -> (u64, u64) {
    let report = json(image, "flash");
    let causes = ["stack-guards", "guard-runtime"].map(|cause| report["by_cause"][cause].as_u64());
    (
        causes.into_iter().flatten().sum(),
        report["flash"]["used"].as_u64().unwrap(),
    )
}

fn sweep_passes(board: Board, profile: &'static str) {
    let image = sweep(board, profile).image();
    let output = run(&image).succeeded().stdout;
    assert_eq!(output.lines().count(), 11, "{output}");
    for (name, count) in output.lines().filter_map(|line| line.split_once(' ')) {
        let least = if name.starts_with("large") {
            4200 / 8
        } else {
            30
        };
        assert!(count.parse::<u32>().unwrap() >= least, "{output}");
    }
    assert_eq!(findings(&image, "guard-coverage"), [""; 0]);

    let (guards, total) = cost(&image);
    assert!(
        1000 < guards && guards <= 3072 + total / 100,
        "{guards} of {total}"
    );
}

#[test]
fn the_sweep_passes_on_m4f_at_opt_level_z() {
    sweep_passes(An386, "size");
}

#[test]
fn the_sweep_passes_on_m4f_at_opt_level_3() {
    sweep_passes(An386, "speed");
}

#[test]
fn the_sweep_passes_on_m0_at_opt_level_z() {
    sweep_passes(Microbit, "size");
}

#[test]
fn the_sweep_passes_on_m0_at_opt_level_3() {
    sweep_passes(Microbit, "speed");
}

fn section(file: &[u8], name: &str) -> Range<usize> {
    let file = object::File::parse(file).unwrap();
    let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}

/// Applies `change` to each guard of a finished image.
fn change_guards(image: &Image, change: impl Fn(&mut Guard)) {
    image.edit(|file| {
        let plan = section(file, abi::section!(plan));
        let (words, _) = file[plan].as_chunks_mut::<4>();
        let tasks = u32::from_le_bytes(words[1]) as usize;
        let rest = &mut words[(size_of::<abi::Header>() + tasks * size_of::<Task>()) / 4..];
        let (header, guards) = rest.split_first_chunk_mut().unwrap();
        let count = Header::from_words(header.map(u32::from_le_bytes)).guards;
        for words in &mut guards.as_chunks_mut().0[..count.into()] {
            let mut guard = Guard::from_words(words.map(u32::from_le_bytes));
            change(&mut guard);
            *words = guard.words().map(u32::to_le_bytes);
        }
    });
}

#[test]
fn the_sweep_and_check_fail_when_calls_do_not_reach_their_guards() {
    for board in [An386, Microbit] {
        let image = sweep(board, "size").link().unwrap();
        let linked = image.edit(|file| file.to_vec());
        image.tool(&["instrument"]).unwrap();
        image.edit(|file| {
            for code in [".text", ".rodata"].map(|name| section(&linked, name)) {
                file[code.clone()].copy_from_slice(&linked[code]);
            }
        });
        let outcome = run(&image);
        assert!(
            outcome.status != Some(0) && outcome.stdout.is_empty(),
            "{outcome}"
        );
        let findings = findings(&image, "guard-coverage");
        assert!(
            findings.iter().any(|own| own.contains("passes no guard")),
            "{findings:?}"
        );
    }
}

#[test]
fn the_sweep_and_check_fail_when_guards_have_too_little_room() {
    let image = sweep(An386, "size").image();
    change_guards(&image, |guard| guard.room -= 1);
    assert!(findings(&image, "guard-coverage").len() > 10);
    change_guards(&image, |guard| guard.room = guard.frame);
    assert_eq!(run(&image).status, Some(1));
}

#[test]
fn the_sweep_fails_when_no_panic_is_deferred() {
    for board in [An386, Microbit] {
        let image = sweep(board, "size").image();
        change_guards(&image, |guard| guard.details &= !Guard::ASKS_CALLERS);
        let outcome = run(&image);
        assert!(outcome.stderr.contains("a drop was cut short"), "{outcome}");
    }
}

fn overflow() -> Build<'static> {
    Build {
        binary: "overflow",
        features: &["unwind"],
        ..Build::new("hopter-test-firmware", An386)
    }
}

fn case_passes(image: &Image, case: &str) {
    assert_eq!(image.run(Run::with(case)).succeeded().stdout, "passed\n");
}

/// There the frame that catches a task's panic is a function of its own, without line numbers.
#[test]
fn an_overflow_panics_in_time_at_opt_level_0() {
    let build = Build {
        rustc_flags: &["-Copt-level=0"],
        ..overflow()
    };
    let image = build.image();
    assert!(image.inspect("nm", &[]).contains("__rust_try"));
    case_passes(
        &image,
        "a_frame_beyond_the_limit_panics_before_its_function_runs",
    );
}

#[test]
fn an_overflow_panics_in_a_dependency_that_is_opted_in() {
    let build = Build {
        features: &["unwind", "panics-in-outsider"],
        ..overflow()
    };
    case_passes(
        &build.image(),
        "a_dependency_finishes_unless_it_is_opted_in",
    );
}

/// No other name lets gdb's backtrace go on to a frame at a lower address.
#[test]
fn the_call_on_a_stacklet_has_the_name_that_gdb_knows() {
    let listing = overflow().image().inspect("objdump", &["--disassemble"]);
    let (_, code) = listing.split_once("<__morestack>:\n").unwrap();
    assert!(code.lines().next().unwrap().contains("blx"));
}

#[test]
fn an_application_whose_tasks_are_proved_has_neither_guards_nor_runtime() {
    let image = Build::new("flight-control", Netduino).image_by_linker();
    assert_eq!(cost(&image).0, 0);
    assert!(!image.inspect("nm", &["--demangle"]).contains("segmented"));
    let roots = json(&image, "analyze");
    assert!(
        roots["roots"]
            .as_array()
            .unwrap()
            .iter()
            .all(|root| root["guarded"] == false)
    );
}

/// Beside guarded tasks, too.
#[test]
fn a_proved_task_calls_no_guard_from_its_own_code() {
    let build = Build {
        binary: "bounds",
        features: &["unwind"],
        ..Build::new("hopter-test-firmware", An386)
    };
    let listing = build
        .image()
        .inspect("objdump", &["--disassemble", "--demangle"]);
    let calls_guard = |name: &str| {
        let mut functions = listing.split("\n\n");
        let code = functions.find(|code| code.lines().next().unwrap().contains(name));
        code.expect(name).contains("<__hopter_plan+")
    };
    assert!(calls_guard("recurses::descend"));
    for name in [
        "bounds::formats",
        "bounds::allocates",
        "bounds::drops_deeply",
    ] {
        assert!(!calls_guard(name), "{name}");
    }
}
