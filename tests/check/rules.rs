//! Each rule on firmware that breaks it, and on a near twin that does not.

use std::fs;

use serde_json::{Value, json};
use testkit::{freertos_handlers, image, testdata};

use crate::tool::{
    CXX_BUILDS, FAULTY, Project, SOUND, assert_says, exceptions, logger, on_kernel_twin, text,
};

#[track_caller]
fn assert_points_at(finding: &Value, code: &str) {
    let source = fs::read_to_string(testdata().join(text(&finding["file"]))).unwrap();
    let line = source
        .lines()
        .nth(finding["line"].as_u64().unwrap() as usize - 1);
    assert!(line.unwrap().contains(code), "{finding:#}");
}

fn path(finding: &Value) -> Vec<&str> {
    let steps = finding["path"].as_array().unwrap().iter();
    steps.map(|step| text(&step["function"])).collect()
}

#[test]
fn sound_firmware_passes_in_silence() {
    Project::empty().check(&logger(&[])).assert_quiet();
    Project::empty().check(&SOUND).assert_quiet();
}

#[test]
fn a_larger_frame_breaks_the_budget() {
    let project = Project::with("[[budget]]\nroot = 'ADC_IRQHandler'\nstack = 300");
    project.check(&logger(&[])).assert_quiet();
    let report = project.check(&logger(&["-DLINE_LENGTH=400"]));
    assert_eq!(report.objections(), ["deny stack-budget"]);
    let finding = report.only("stack-budget");
    assert_eq!(path(finding)[..2], ["ADC_IRQHandler", "format_line"]);
    assert_points_at(finding, "HOLD(LINE_LENGTH)");
    assert_says(&finding["notes"], "hopter-stack.toml:1");
}

#[test]
fn a_budget_holds_to_the_byte() {
    let elf = logger(&[]);
    let analysis = Project::empty()
        .run(&["analyze", "--format=json"], &elf)
        .stdout;
    let analysis: Value = serde_json::from_str(&analysis).unwrap();
    let need = analysis["system"]["bytes"].as_u64().unwrap();
    for (setting, passes) in [
        (format!("budget = {need}"), true),
        (format!("budget = {}", need - 1), false),
        (format!("limit = {need}"), true),
        (format!("limit = {}", need - 1), false),
        (format!("limit = {}\nheadroom = 64", need + 64), true),
        (format!("limit = {}\nheadroom = 65", need + 64), false),
        (format!("limit = {}\nbudget = '50%'", 2 * need), true),
        (format!("limit = {}\nheadroom = '51 %'", 2 * need), false),
    ] {
        let report = Project::with(&format!("[system]\n{setting}")).check(&elf);
        assert_eq!(report.of("stack-budget").is_empty(), passes, "{setting}");
    }
}

#[test]
fn a_recursion_is_unbounded_until_it_has_a_depth() {
    let elf = logger(&["-DRECURSIVE"]);
    let report = Project::empty().check(&elf);
    assert_eq!(report.objections(), ["deny stack-unbounded"]);
    let finding = report.only("stack-unbounded");
    assert_eq!(path(finding), ["Reset_Handler", "main", "walk"]);
    assert_points_at(finding, "walk(depth - 1)");

    let (_, annotation) = text(&finding["help"]).split_once('\n').unwrap();
    Project::with(&annotation.replace("FRAMES", "4"))
        .check(&elf)
        .assert_quiet();
}

#[test]
fn a_deepest_drop_only_warns_where_the_panic_is_deferred() {
    let report = Project::empty().check(testkit::image("asm-hopter-clang-v7m-o0").elf());
    assert_eq!(report.only("deepest-in-drop")["level"], "warn");
}

#[test]
fn the_level_of_a_deepest_drop_follows_from_what_an_overflow_would_do() {
    let with_limit = |bytes| Project::with(&format!("[[root]]\nname = 'logger'\nlimit = {bytes}"));
    for (project, level) in [
        (with_limit(512), "deny"),
        // Without a limit, the kernel gives the task its bound.
        (Project::empty(), "allow"),
        (with_limit(4096), "allow"),
    ] {
        let report = project.check(&FAULTY);
        let finding = report.only("deepest-in-drop");
        assert_eq!(finding["level"], level);
        assert_says(&finding["message"], "in the drop of `Log`");
    }
    assert!(
        with_limit(512)
            .check(&SOUND)
            .of("deepest-in-drop")
            .is_empty()
    );
}

#[test]
fn a_panic_under_assembly_without_a_table_is_rejected_and_is_not_survived() {
    let report = Project::empty().check(&FAULTY);
    let finding = report.only("unwind-coverage");
    assert_says(&finding["function"], "without_table");
    assert_says(&finding["roots"], "catcher");
    assert_says(&finding["path"], "panic_bounds_check");
    let (covered, calls) = (
        &report.0["unwinding"]["covered"],
        &report.0["unwinding"]["calls"],
    );
    assert_eq!(covered.as_u64().unwrap() + 1, calls.as_u64().unwrap());
    assert_says(
        &report.0["notes"],
        &format!("{covered} of {calls} calls covered"),
    );

    let faulty = on_kernel_twin("run", "faulty");
    assert!(
        faulty.stderr.contains("cannot be unwound"),
        "{}",
        faulty.stderr
    );
    assert_eq!(faulty.status, 1);

    assert!(SOUND.is_file());
    let sound = on_kernel_twin("run", "sound");
    assert!(sound.stderr.contains("panicked"), "{}", sound.stderr);
    assert_eq!(sound.status, 0);
}

#[test]
fn an_exception_under_assembly_without_a_table_is_rejected() {
    let twin = exceptions("v7emf", &["-O2", "-DNO_TABLE"]);
    let report = Project::for_cxx().check(twin.elf());
    assert_eq!(report.only("unwind-coverage")["function"], "call_back");

    let report = Project::for_cxx().check(exceptions("v7emf", &["-O2", "-DINHERITED"]).elf());
    assert_says(
        report.only("unwind-coverage"),
        "that of `neighbour` does not fit",
    );
}

#[test]
fn calls_that_need_no_table_are_listed_with_their_reasons() {
    for (core, level) in CXX_BUILDS {
        let twin = exceptions(core, &[level]);
        assert!(twin.succeeds());
        let report = Project::for_cxx().check(twin.elf());
        let unwinding = &report.0["unwinding"];
        assert_eq!(unwinding["covered"], unwinding["calls"]);
        for (function, reason) in [
            ("Reset_Handler", "no-catcher"),
            ("main", "below-catch"),
            ("promise(bool)", "nounwind"),
            ("unwound::clean_up()", "cannot-panic"),
        ] {
            let mut exceptions = unwinding["exceptions"].as_array().unwrap().iter();
            let is_listed =
                exceptions.any(|own| own["function"] == function && own["reason"] == reason);
            assert!(is_listed, "{core}: {function} {reason}");
        }
    }
}

#[test]
fn an_image_that_aborts_gets_one_note() {
    let report = Project::empty().check(&logger(&[]));
    assert_eq!(report.0["unwinding"], Value::Null);
    assert_eq!(report.0["notes"].as_array().unwrap().len(), 1);
    assert_says(&report.0["notes"], "does not unwind");
}

#[test]
fn directives_that_do_not_fit_the_code_are_a_mismatch() {
    for (fault, words) in [
        (
            "-DFORGOTTEN_PAD",
            "frees 16 B of stack, but the code holds 32 B",
        ),
        ("-DONE_CALL_ONLY", "but the code holds 40 B"),
        ("-DWRONG_REGISTER", "its r4 back"),
        ("-DWRONG_FLOAT", "its d8 back"),
    ] {
        let report = Project::for_cxx().check(exceptions("v7emf", &["-O2", fault]).elf());
        let finding = report.only("unwind-mismatch");
        assert_says(&finding["message"], words);
        assert_points_at(finding, "blx r4");
    }
}

#[test]
fn a_handler_must_use_the_from_isr_calls_of_freertos() {
    let report = Project::empty().check(freertos_handlers().elf());
    assert_eq!(report.objections(), ["deny blocking-in-handler"]);
    let finding = report.only("blocking-in-handler");
    assert_eq!(path(finding), ["UART_IRQHandler", "post"]);
    assert_points_at(finding, "xQueueSend(");
    Project::empty()
        .check(image("freertos-gcc-v7emf-o2").elf())
        .assert_quiet();
}

#[test]
fn our_kernel_may_block_neither_in_a_handler_nor_under_a_spin_lock() {
    let report = Project::empty().check(&FAULTY);
    let [in_handler, under_lock] = report.of("blocking-in-handler")[..] else {
        panic!("{:#}", report.0["findings"]);
    };
    assert_eq!(in_handler["roots"], json!(["TIMER0"]));
    assert_points_at(in_handler, "READINGS.up()");
    assert_says(
        &under_lock["message"],
        "holds a spin lock while `time::sleep_ms`",
    );
    assert_points_at(under_lock, "        rest();");
    assert_eq!([&in_handler["level"], &under_lock["level"]], ["deny"; 2]);
}

#[test]
fn each_mask_is_found_with_its_length() {
    let project = Project::with("rules.interrupts-masked = 'deny'");
    project.check(&logger(&[])).assert_quiet();
    let elf = logger(&["-DMASKING"]);
    let report = project.check(&elf);
    let messages = report.findings().map(|own| text(&own["message"]));
    assert_eq!(
        Vec::from_iter(messages),
        [
            "`UART_IRQHandler` masks interrupts with BASEPRI",
            "`take_samples` masks interrupts with PRIMASK for 3 instructions"
        ]
    );
    Project::empty().check(&elf).assert_quiet();
}

#[test]
fn a_mask_is_charged_to_the_crate_that_asks_for_it() {
    let report = Project::empty().check(&FAULTY);
    let finding = report.only("interrupts-masked");
    assert_eq!([&finding["level"], &finding["crate"]], ["warn", "faulty"]);
    assert_points_at(finding, "interrupt::free");
}

#[test]
fn configuration_that_has_no_effect_is_stale() {
    let elf = logger(&["-DRECURSIVE", "-DMASKING"]);
    for (setting, right, wrong) in [
        (
            "[[recursion]]\nfunction = 'NAME'\ndepth = 4",
            "walk",
            "wlak",
        ),
        (
            "[[budget]]\nroot = 'NAME'\nstack = 999",
            "ADC_IRQHandler",
            "ADC",
        ),
        (
            "[[budget]]\nroot = 'NAME'\nstack = '99%'",
            "Reset*",
            "ADC_IRQHandler",
        ),
        (
            "[[allow]]\nrule = 'interrupts-masked'\nfunction = 'NAME'\nreason = 'brief'",
            "take_samples",
            "walk",
        ),
    ] {
        let check =
            |name| Project::with(&format!("\n{}", setting.replace("NAME", name))).check(&elf);
        assert!(check(right).of("stale-annotation").is_empty(), "{setting}");
        assert_eq!(check(wrong).only("stale-annotation")["line"], 2);
    }
}
