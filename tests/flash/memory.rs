//! The capacity, from linker scripts as people write them. The image is for 256K and 64K.

use serde_json::json;

use crate::{Project, assert_contains};

const RAM: &str = "RAM : ORIGIN = 0x20000000, LENGTH = 64K";

fn script(flash: &str) -> String {
    format!("MEMORY {{\n  FLASH : ORIGIN = 0, LENGTH = {flash}\n  {RAM}\n}}\n")
}

fn capacity(project: &Project, elf: &str) -> Option<u64> {
    project.json(&format!("flash {elf}"))["flash"]["capacity"].as_u64()
}

#[test]
fn every_spelling_of_a_script_gives_the_same_capacity() {
    let project = Project::with_causes();
    project.write("banks/flash-a.x", "FLASH : ORIGIN = 0, LENGTH = 240K");
    for text in [
        script("240K"),
        script("0x3C000 /* not 1M */"),
        script("256k - 2 * 8K"),
        script("(1M >> 2) - 040000"),
        script("MIN(1M, ALIGN(239K + 1, 16K))"),
        script("DEFINED(with_bootloader) ? with_bootloader : 240K"),
        script("_stack_start - 0x20000000 + 176K"),
        format!("\u{feff}{}", script("240K").replace('\n', "\r\n")),
        script("240K").to_lowercase(),
        format!(
            "boot = 8K;\nboot += 8K;\nPROVIDE(boot = 0);\n{}",
            script("256K - boot")
        ),
        format!(
            "INCLUDE device.x\n{}SECTIONS {{ .a : {{ *(.a*) }} > RAM }} INSERT AFTER .bss;",
            script("240K")
        ),
        format!("MEMORY {{ {RAM}, FLASH (rx) : org = 0, l = LENGTH(RAM) * 4 - 16K }}"),
        format!("MEMORY {{ INCLUDE banks/flash-a.x\n{RAM} }}"),
        format!(
            "# on a chip with 1M\n{}ASSERT(1, \"MEMORY {{\");",
            script("240K")
        ),
    ] {
        project.write("memory.x", &text);
        assert_eq!(capacity(&project, "app.elf"), Some(240 << 10), "{text}");
    }
    project.write(
        "memory.x",
        [b"/* \xa9 in Latin-1 */", script("240K").as_bytes()].concat(),
    );
    assert_eq!(capacity(&project, "app.elf"), Some(240 << 10));
}

#[test]
fn each_region_is_reported_and_only_those_in_use_count() {
    let project = Project::with_causes();
    project.write(
        "memory.x",
        "MEMORY { FLASH : ORIGIN = 0, LENGTH = 128K
                  SETTINGS : ORIGIN = ORIGIN(FLASH) + LENGTH(FLASH), LENGTH = 4K
                  RAM : ORIGIN = 0x20000000, LENGTH = 48K
                  STACK : ORIGIN = 0x2000C000, LENGTH = 16K }",
    );
    let report = project.json("flash app.elf");
    assert_eq!(report["flash"]["capacity"], 128 << 10);
    assert_eq!(report["ram"]["capacity"], 64 << 10);
    let regions = report["regions"].as_array().unwrap().iter();
    let regions: Vec<_> = regions
        .map(|own| json!([own["used"], own["holds_stack"]]))
        .collect();
    let expected = json!([
        [report["flash"]["used"], false],
        [0, false],
        [104, false],
        [0, true]
    ]);
    assert_eq!(json!(regions), expected);
}

#[test]
fn the_script_is_the_one_that_the_linker_would_read() {
    let (project, elf) = (Project::with_causes(), "target/release/app");
    project.write(elf, std::fs::read(project.path("app.elf")).unwrap());
    project.write("Cargo.lock", "");
    assert_eq!(capacity(&project, elf), None);

    project.write("target/release/build/hal-1/out/memory.x", script("256K"));
    let other_chip = script("1M").replace("ORIGIN = 0,", "ORIGIN = 0x08000000,");
    project.write("target/release/build/hal-2/out/memory.x", other_chip);
    assert_eq!(capacity(&project, elf), Some(256 << 10));

    project.write("target/release/build/hal-3/out/memory.x", script("512K"));
    assert_eq!(capacity(&project, elf), None);
    assert_contains(
        &project.ends_with(0, &format!("flash {elf}")).1,
        "may have been linked",
    );

    project.write("memory.x", script("128K"));
    assert_eq!(capacity(&project, elf), Some(128 << 10));

    project.write("hopter-stack.toml", "flash.capacity = '100K'");
    assert_eq!(capacity(&project, elf), Some(100 << 10));
}

#[test]
fn a_script_that_cannot_be_used_is_named_with_its_line() {
    let project = Project::with_causes();
    for (text, message) in [
        (script("256KB"), "memory.x:2: `256KB` is not a number"),
        (script("size"), "memory.x:2: `size` is not defined"),
        (script("1 / 0"), "memory.x:2: this divides by zero"),
        (
            script("8192M"),
            "memory.x:2: `FLASH` ends past the address space",
        ),
        (
            script("1 /* open"),
            "memory.x:2: this comment is never closed",
        ),
        (script(&"(".repeat(100_000)), "nested 64 deep at most"),
        (script("16"), "linked with another script"),
        (
            "INCLUDE memory.x".to_owned(),
            "10 files may be included at most",
        ),
        (String::new(), "declares no region"),
    ] {
        project.write("memory.x", text);
        assert_contains(
            &project.ends_with(2, "flash app.elf --memory memory.x").1,
            message,
        );
        // One that was only found does not stop the report, and gives no capacity.
        let (text, warning) = project.ends_with(0, "flash app.elf");
        assert_contains(&warning, message);
        assert_contains(&text, "unknown");
    }
}
