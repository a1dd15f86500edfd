//! Every byte counts once, and nearly every byte has an owner. `llvm-size` is the judge.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Project, bytes, llvm};

const VIEWS: [&str; 5] = ["by_cause", "by_crate", "by_file", "by_section", "by_symbol"];

/// `ELFS` names a folder of other images to try in place of the test firmware.
#[test]
fn every_view_of_every_image_adds_up_to_what_llvm_size_says() {
    let images: Vec<(PathBuf, bool)> = match std::env::var_os("ELFS") {
        Some(folder) => (std::fs::read_dir(folder).unwrap())
            .map(|entry| (entry.unwrap().path(), true))
            .filter(|(path, _)| path.extension().is_some_and(|own| own == "elf"))
            .collect(),
        None => (testkit::all_images().iter())
            .map(|image| (image.elf().to_owned(), image.has_dwarf()))
            .collect(),
    };
    assert!(!images.is_empty());
    let faults = images.iter().flat_map(|(elf, has_dwarf)| {
        let named = move |fault| format!("{}: {fault}", elf.display());
        faults(elf, *has_dwarf).into_iter().map(named)
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn faults(elf: &Path, has_dwarf: bool) -> Vec<String> {
    let (report, mut faults) = (Project::with(elf).json("flash app.elf"), Vec::new());
    let (flash, ram) = (
        bytes(&report["flash"]["used"]),
        bytes(&report["ram"]["used"]),
    );
    let sum = |view: &Value| view.as_object().unwrap().values().map(bytes).sum::<u64>();
    for view in VIEWS {
        if sum(&report[view]) != flash || sum(&report["ram"][view]) != ram {
            faults.push(format!("{view} does not add up"));
        }
    }

    let table = llvm("llvm-size", &["--format=berkeley"], elf);
    let row = table.lines().nth(1).unwrap().split_whitespace();
    let [text, data, bss] = row
        .take(3)
        .map(|own| own.parse().unwrap())
        .collect::<Vec<u64>>()[..]
    else {
        panic!("{table}");
    };
    let between_sections = bytes(&report["by_section"]["(padding)"]);
    if flash - between_sections != text + data {
        faults.push(format!("{flash} B of flash, but {text} + {data}"));
    }
    if ram < bss {
        faults.push(format!("{ram} B of RAM, but {bss} of .bss"));
    }

    let ownerless = bytes(&report["by_symbol"]["(unknown)"]);
    if has_dwarf && ownerless * 50 >= flash {
        faults.push(format!("{ownerless} of {flash} B have no owner"));
    }
    faults
}
