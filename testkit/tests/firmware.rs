//! The firmware must bear out its own expectations, or the tests built on them prove nothing.

use std::{collections::BTreeSet, process::Command};

use testkit::{Subject, all_images, generated_image, image, llvm_tool};

#[test]
fn every_image_runs_and_measures_the_entries_that_it_declares() {
    for image in all_images() {
        let (name, used) = (image.name(), image.measure());
        let expectations = image.expectations();
        assert!(!expectations.is_empty(), "{name} expects nothing");
        assert!(used["system"] > 0, "{name}");

        let mut declared = BTreeSet::from(["system"]);
        for entry in expectations.iter().filter(|e| e.subject == Subject::Entry) {
            declared.insert(&entry.name);
            let bytes = used.get(&entry.name).copied().unwrap_or(0);
            assert!(bytes > 0, "{name} does not measure {}", entry.name);
            if let Some(deeper) = &entry.below {
                assert!(bytes < used[deeper], "{name}: {} is too deep", entry.name);
            }
        }
        if declared.len() > 1 {
            assert!(used.keys().eq(declared), "{name} measures {used:?}");
        }
    }
}

#[test]
fn tasks_are_measured_one_by_one() {
    for name in [
        "rust-rtic1-v7m-oz-lto",
        "rust-embassy-v7m-oz-lto",
        "freertos-gcc-v6m-os",
    ] {
        let image = image(name);
        for expected in image.expectations() {
            assert!(image.measure()[&expected.name] > 64, "{name}: {expected:?}");
        }
    }
}

#[test]
fn generated_programs_run_and_differ() {
    let [one, other] = [0, 5].map(generated_image);
    assert_eq!(one.board(), other.board());
    assert_ne!(one.measure(), other.measure());
}

#[test]
fn the_probe_counts_to_the_byte() {
    let used = image("asm-thumb1-gcc-v6m-o0").measure();
    assert_eq!(used["falls_into_next_symbol"], 8 + 32 + 200);
    assert_eq!(used["frame_size_in_register"], 8 + 6000 + 16);
}

#[test]
fn every_compiler_reports_the_largest_frame() {
    for image in all_images() {
        let array = match image.name() {
            name if name.starts_with("c-frames") => 9001,
            name if name.starts_with("rust-frames") => 5000,
            _ => continue,
        };
        let largest = image.compiler_frames().into_values().max().unwrap_or(0);
        assert!(
            (array..array + 100).contains(&largest),
            "{}: {largest}",
            image.name()
        );
    }
}

/// A newer compiler may stop emitting a shape, and its test would then pass for no reason.
#[test]
fn the_images_hold_the_shapes_that_they_are_built_for() {
    let shapes: [(&str, &[&str]); 8] = [
        (
            "c-frames-gcc-v6m-os",
            &[
                "__gnu_thumb1_case_uqi",
                "__gnu_thumb1_case_uhi",
                "_veneer",
                "<far_jump+",
            ],
        ),
        ("c-frames-gcc-v7m-o0", &["ldr.w\tpc, [r", "_veneer"]),
        ("c-frames-gcc-v7emf-o2", &["vpush", "tbb", "tbh"]),
        (
            "c-frames-clang-v6m-o2",
            &["__Thumbv6MABSLongThunk_", "add\tpc, r"],
        ),
        (
            "c-frames-clang-v7m-oz",
            &["__Thumbv7ABSLongThunk_", "OUTLINED_FUNCTION_"],
        ),
        ("c-classes-gcc-v6m-os", &["<_ZThn4_"]),
        ("rust-frames-v7emf-o3-lto", &["<_ZN6frames", "vpush"]),
        ("rust-frames-v7m-oz-lto", &["<_RNv", "OUTLINED_FUNCTION_"]),
    ];
    for (name, shapes) in shapes {
        let code = objdump(name, "--disassemble");
        for shape in shapes {
            assert!(code.contains(shape), "{name} has no `{shape}`");
        }
    }
}

#[test]
fn a_drop_handler_is_merged_with_a_plain_function() {
    let symbols = objdump("rust-drops-v7m-oz-lto", "--syms");
    assert_ne!(symbols.contains("a_scrub"), symbols.contains("3Key"));
}

fn objdump(name: &str, what: &str) -> String {
    let output = Command::new(llvm_tool("llvm-objdump"))
        .arg(what)
        .arg(image(name).elf())
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}
