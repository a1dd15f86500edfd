//! The unwind tables of untouched images: read as LLVM reads them, and found to be right.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hopter_stack_analyzer::{Image, dump_unwind_index};
use testkit::{Twin, all_images, llvm_tool};

use crate::tool::{CXX_BUILDS, FAULTY, Project, SOUND, exceptions};

/// `IMAGES` picks some of the catalog's by name.
fn untouched_images() -> Vec<PathBuf> {
    let wanted = std::env::var("IMAGES").unwrap_or_default();
    let catalog = all_images()
        .iter()
        .filter(|image| image.name().contains(&wanted));
    let cxx = CXX_BUILDS.map(|(core, level)| exceptions(core, &[level]).elf().to_owned());
    catalog
        .map(|image| image.elf().to_owned())
        .chain(cxx)
        .chain([SOUND.clone()])
        .collect()
}

fn llvm(tool: &Path, arguments: &[&str], elf: &Path) -> String {
    let output = Command::new(tool)
        .args(arguments)
        .arg(elf)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", elf.display());
    String::from_utf8(output.stdout).unwrap()
}

fn hex(text: &str) -> u32 {
    u32::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

/// The output of `llvm-readobj --unwind`, in the words of `dump_unwind_index`.
fn parse(printed: &str) -> Vec<(u32, Vec<String>)> {
    let mut entries = Vec::<(u32, Vec<String>)>::new();
    for line in printed.lines().map(str::trim) {
        let words = match (line.split_once(": "), line.split_once("; ")) {
            (Some(("FunctionAddress", address)), _) => {
                entries.push((hex(address) & !1, Vec::new()));
                continue;
            }
            (Some(("Model", "CantUnwind")), _) => "CantUnwind".to_owned(),
            (Some(("PersonalityIndex", number)), _) => format!("compact {number}"),
            (Some(("PersonalityRoutineAddress", address)), _) => {
                format!("generic {:#x}", hex(address) & !1)
            }
            (_, Some((_, opcode))) if opcode != "finish" => {
                let aliases = [
                    ("fp", "r11"),
                    ("ip", "r12"),
                    (" sp", " r13"),
                    ("{sp", "{r13"),
                    ("lr", "r14"),
                    ("pc", "r15"),
                ];
                aliases
                    .iter()
                    .fold(opcode.to_owned(), |text, (alias, name)| {
                        text.replace(alias, name)
                    })
            }
            _ => continue,
        };
        entries.last_mut().unwrap().1.push(words);
    }
    entries
}

#[test]
fn the_tables_read_as_llvm_reads_them() {
    let readobj = llvm_tool("llvm-readobj");
    let opcodes = Twin::new(&["opcodes.S"], "v7emf", &[]);
    let mut compared = 0;
    for elf in untouched_images()
        .into_iter()
        .chain([FAULTY.clone(), opcodes.elf().to_owned()])
    {
        let theirs = parse(&llvm(&readobj, &["--unwind"], &elf));
        let mut ours = dump_unwind_index(&Image::parse(&fs::read(&elf).unwrap()).unwrap());
        // LLVM does not print the opcodes of the generic model. `unwind-mismatch` holds them
        // against the code instead.
        for (_, words) in ours
            .iter_mut()
            .filter(|(_, words)| words[0].starts_with("generic"))
        {
            words.truncate(1);
        }
        assert_eq!(ours.len(), theirs.len(), "{}", elf.display());
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_eq!(ours, theirs, "{}", elf.display());
        }
        compared += ours.len();
    }
    println!("{compared} entries compared");
    assert!(compared > 300);
}

#[test]
fn untouched_images_have_no_finding_on_unwinding_or_blocking() {
    for elf in untouched_images() {
        let is_cxx = elf.to_string_lossy().contains("check-exceptions.cpp");
        let project = if is_cxx {
            Project::for_cxx()
        } else {
            Project::empty()
        };
        let report = project.check(&elf);
        for rule in ["unwind-coverage", "unwind-mismatch", "blocking-in-handler"] {
            assert!(
                report.of(rule).is_empty(),
                "{}: {:#}",
                elf.display(),
                report.of(rule)[0]
            );
        }
    }
}
