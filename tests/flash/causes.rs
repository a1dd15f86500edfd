//! Causes, owners and reasons, in firmware whose sizes are known from its source.

use std::collections::BTreeMap;

use serde_json::json;

use crate::{Project, assert_contains, bytes, llvm, sensors};

#[test]
fn each_cause_is_found_at_its_size() {
    let source = std::fs::read_to_string(testkit::testdata().join("flash/causes.S")).unwrap();
    for name in ["causes-gcc", "causes-clang"] {
        let mut expected = BTreeMap::<_, u64>::new();
        for line in source
            .lines()
            .filter_map(|own| own.strip_prefix("//@ cause "))
        {
            let (cause, size) = line.split_once(' ').unwrap();
            *expected.entry(cause).or_default() += size.parse::<u64>().unwrap();
        }
        let image = testkit::flash_image(name);
        let sections = llvm("llvm-size", &["--format=sysv"], image.elf());
        let mut index = sections
            .split_whitespace()
            .skip_while(|&own| own != ".ARM.exidx");
        expected.insert("unwind-index", index.nth(1).unwrap().parse().unwrap());

        let report = Project::with(image.elf()).json("flash app.elf");
        assert_eq!(report["by_cause"], json!(expected), "{name}");
        assert_eq!(expected.len(), hopter_stack_analyzer::Cause::ALL.len());

        let sum = |causes: &[&str]| causes.iter().map(|own| expected[own]).sum::<u64>();
        let fixed = sum(&["unwinder", "guard-runtime"]);
        let growing = sum(&[
            "unwind-index",
            "unwind-tables",
            "landing-pads",
            "stack-guards",
            "drop-guards",
        ]);
        let cost = json!({"bytes": fixed + growing, "fixed": fixed, "growing": growing});
        assert_eq!(report["instrumentation"], cost);
    }
}

#[test]
fn symbols_own_their_constants_and_statics_count_in_both_memories() {
    let report = Project::with_causes().json("flash app.elf");
    assert_eq!(report["by_symbol"]["lookup"], 12 + 100);
    assert_eq!(report["by_symbol"]["counter"], 8);
    let ram = json!({"counter": 8, "buffer": 64, "(reserved in .task_words)": 32});
    assert_eq!(report["ram"]["by_symbol"], ram);
    let generics = json!([{"name": "app::sort", "copies": 2, "bytes": 28 + 36}]);
    assert_eq!(report["generics"], generics);
}

#[test]
fn why_follows_calls_and_pointers_back_to_the_vector_table() {
    let project = Project::with_causes();
    assert_eq!(
        project.text("flash app.elf --why find_pad"),
        "find_pad takes 32 B\n  called by _Unwind_Resume\n  called by owner\n  \
         called by HopterReset\n  used by   (vector table)\n"
    );
    assert_contains(
        &project.text("flash app.elf --why method"),
        "used by   HopterReset",
    );
    assert_contains(
        &project.text("flash app.elf --why unused_font"),
        "no reference was found",
    );
    let (_, error) = project.ends_with(2, "flash app.elf --why absent");
    assert_contains(&error, "nothing in flash is named `absent`");
}

#[test]
fn inlined_code_and_anonymous_constants_count_for_their_crates() {
    let [before, after] =
        sensors("v7m-oz-lto").map(|elf| Project::with(&elf).json("flash app.elf"));
    let own = "sensor_v7m_oz_lto";
    // The table, with the few instructions that index it and their panic.
    let linearise = bytes(&before["by_symbol"][format!("{own}::linearise")]);
    assert!((3000..3120).contains(&linearise), "{linearise}");
    assert!(bytes(&before["by_crate"][own]) > 3000);
    assert!(bytes(&before["by_cause"]["bounds-checks"]) > 0);

    // `holding` is always inlined, and only the second build uses it.
    let symbols = after["by_symbol"].as_object().unwrap();
    assert!(symbols.keys().all(|name| !name.contains("holding")));
    assert!(bytes(&after["by_crate"]["harness"]) > bytes(&before["by_crate"]["harness"]));
}

#[test]
fn strings_that_only_gnu_ld_keeps_count_for_no_function() {
    let unused = |variant: &str| {
        let project = Project::with(testkit::image(&format!("rust-collections-{variant}")).elf());
        bytes(&project.json("flash app.elf")["by_symbol"]["(unused strings)"])
    };
    assert!(unused("v6m-os-gnuld") > 1000);
    assert_eq!(unused("v7m-oz-lto"), 0);
}

#[test]
fn the_text_has_the_headline_and_the_tables_that_were_asked_for() {
    let project = Project::with_causes();
    let cost = &project.json("flash app.elf")["instrumentation"];
    let text = project.text("flash app.elf");
    assert_contains(&text, &format!("stack guards cost {} B, ", cost["bytes"]));
    assert_contains(&text, &format!("60 B fixed, {} B growing", cost["growing"]));
    assert_contains(&text, "generic function");

    let text = project.text("flash app.elf --by section --ram");
    assert_contains(&text, ".bss");
    assert!(
        !text.contains(".text") && !text.contains("generic function"),
        "{text}"
    );
}
