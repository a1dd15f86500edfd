//! A file that is not firmware is refused with its cause. No file makes the analyzer panic.

use std::fs;
use std::process::Command;

use hopter_stack_analyzer::{Image, Options, analyze, footprint};

use crate::project::{Project, assert_mentions};

const SOURCE: &str = "
    KEEP static void blink(void) { HOLD(8); }
    KEEP void blink_fast(void) { blink(); }";

#[test]
fn each_kind_of_wrong_file_is_named() {
    let project = Project::from_c(SOURCE);
    project.objcopy("-Oihex app.elf app.hex");
    project.objcopy("-Osrec app.elf app.srec");
    project.objcopy("-Obinary app.elf app.bin");
    project.objcopy("--strip-all app.elf stripped.elf");
    project.objcopy("--discard-all app.elf globals.elf");
    project.objcopy("--only-keep-debug app.elf app.debug");
    let gcc = |arguments: &[&str]| {
        project.must_run(
            Command::new("arm-none-eabi-gcc")
                .args(arguments)
                .arg("app.c"),
        )
    };
    gcc(&["-mcpu=cortex-m3", "-c", "-oapp.o"]);
    gcc(&["-mcpu=cortex-a9", "-nostdlib", "-ocortex-a.elf"]);
    gcc(&["-mcpu=cortex-m3", "-mbig-endian", "-nostdlib", "-obig.elf"]);
    project.must_run(Command::new("arm-none-eabi-ar").args(["rc", "libapp.a", "app.o"]));
    project.write("app.uf2", b"UF2\n\x57\x51\x5D\x9E\0\x20\0\0");
    project.write("app.exe", b"MZ\x90\0\x03\0\0\0");
    project.write("app.macho", b"\xCF\xFA\xED\xFE\x0C\0\0\x01");
    let mut bytes = fs::read(project.path("app.elf")).unwrap();
    project.write("cut.elf", &bytes[..bytes.len() / 2]);
    bytes[18] = 243;
    project.write("riscv.elf", bytes);
    project.write("empty.elf", "");
    for (file, cause) in [
        ("app.hex", "Intel HEX"),
        ("app.srec", "S-record"),
        ("app.uf2", "UF2"),
        ("app.bin", "raw binary"),
        ("libapp.a", "static library"),
        ("app.exe", "Windows program"),
        ("app.macho", "macOS program"),
        (env!("CARGO_BIN_EXE_cargo-hopter-stack"), ", not "),
        ("big.elf", "big-endian"),
        ("globals.elf", "local symbols were discarded"),
        ("app.c", "text"),
        ("empty.elf", "empty"),
        ("cut.elf", "truncated"),
        ("riscv.elf", "RISC-V"),
        ("cortex-a.elf", "Cortex-A"),
        ("app.o", "object file"),
        ("stripped.elf", "no function symbols"),
        ("app.debug", "no code"),
        ("missing.elf", "cannot read"),
        (".git", "cannot read"),
    ] {
        for subcommand in ["analyze", "check", "flash", "report"] {
            assert_mentions(&project.refusal(&[subcommand, file]), &[file, cause]);
        }
    }
}

#[test]
fn a_wrong_name_gets_suggestions() {
    let project = Project::from_c(SOURCE);
    let refusal = |name| project.refusal(&["analyze", "app.elf", "--entry", name]);
    assert_mentions(
        &refusal("blnik"),
        &["no function is named `blnik`", "did you mean", "blink"],
    );
    assert_mentions(
        &refusal("bl*"),
        &["several functions", "0x0800", "blink_fast"],
    );
    assert_mentions(&refusal("launch"), &["may have been inlined"]);
}

/// `MUTANTS=100000` runs many more.
#[test]
fn damaged_firmware_never_causes_a_panic() {
    let count = std::env::var("MUTANTS").map_or(300, |count| count.parse().unwrap());
    let names = [
        "c-callbacks-gcc-v7emf-o2",
        "c-classes-clang-v6m-o2",
        "c-frames-gcc-v6m-os",
        "rust-dispatch-v7m-oz-lto",
    ];
    let originals = names.map(|name| fs::read(testkit::image(name).elf()).unwrap());
    let mut analyzed = 0;
    for seed in 0..count {
        let mut bytes = originals[seed % names.len()].clone();
        let mut random = fastrand::Rng::with_seed(seed as u64);
        // Damage in one place goes deeper than damage everywhere. The code is near the start, and
        // the symbols and section headers are at the end.
        let start = [
            0,
            bytes.len().saturating_sub(0x2000),
            0x1_0000,
            random.usize(..bytes.len()),
        ][random.usize(..4)]
        .min(bytes.len() - 1);
        let region = start..bytes.len().min(start + 0x2000);
        for _ in 0..random.usize(1..200) {
            bytes[random.usize(region.clone())] = [0, 0xFF, random.u8(..)][random.usize(..3)];
        }
        let run = || {
            let mut options = Options::default();
            (options.safety, options.call_graph) = (true, true);
            Image::parse(&bytes).is_ok_and(|image| {
                footprint(&image);
                analyze(&image, &options).is_ok()
            })
        };
        analyzed +=
            usize::from(std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("mutant {seed}")));
    }
    assert!(
        analyzed > count / 3,
        "only {analyzed} mutants got past the header"
    );
}
