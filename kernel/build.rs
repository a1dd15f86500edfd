//! Writes the linker script and, for a board, its memory map and interrupt names.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs, io};

use hopter_kernel_abi as abi;

struct Board {
    feature: &'static str,
    folder: &'static str,
    clock_hz: u32,
    ram_end: u32,
}

const BOARDS: [Board; 4] = [
    Board {
        feature: "microbit",
        folder: "microbit",
        clock_hz: 16_000_000,
        ram_end: 0x2000_4000,
    },
    Board {
        feature: "mps2-an385",
        folder: "mps2",
        clock_hz: 25_000_000,
        ram_end: 0x2040_0000,
    },
    Board {
        feature: "mps2-an386",
        folder: "mps2",
        clock_hz: 25_000_000,
        ram_end: 0x2040_0000,
    },
    Board {
        feature: "netduinoplus2",
        folder: "netduinoplus2",
        clock_hz: 168_000_000,
        ram_end: 0x2002_0000,
    },
];

const UNWIND_TABLES: &str = "\
.ARM.extab : ALIGN(4) { *(.ARM.extab .ARM.extab.*); . = ALIGN(4); } > FLASH
  .ARM.exidx : ALIGN(4) { __exidx_start = .; *(.ARM.exidx .ARM.exidx.*); __exidx_end = .; } > FLASH";
const NO_UNWIND_TABLES: &str =
    "/DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.*); }";

fn main() -> io::Result<()> {
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-changed=hopter.ld.in");
    println!("cargo::rerun-if-changed=boards");
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-check-cfg=cfg(armv6m, board)");

    let armv6m = variable("TARGET").starts_with("thumbv6m");
    if armv6m {
        println!("cargo::rustc-cfg=armv6m");
    }

    let mut boards = BOARDS.iter().filter(|board| enabled(board.feature));
    let board = boards.next();
    if let (Some(first), Some(second)) = (board, boards.next()) {
        println!(
            "cargo::error=the features `{}` and `{}` each select a board; enable one",
            first.feature, second.feature
        );
    }

    let (clock_hz, ram_end) = match board {
        Some(board) => (board.clock_hz, board.ram_end),
        None if armv6m => (32_000_000, 0x2000_4000),
        None => (168_000_000, 0x2002_0000),
    };
    println!("cargo::rustc-env=DEFAULT_CLOCK_HZ={clock_hz}");
    println!("cargo::rustc-env=DEFAULT_RAM_END={ram_end}");

    let tables = if enabled("unwind") {
        UNWIND_TABLES
    } else {
        NO_UNWIND_TABLES
    };
    let mut script = fs::read_to_string("hopter.ld.in")?
        .replace("@UNWIND_TABLES@", tables)
        .replace("@PLAN_SECTION@", abi::section!(plan))
        .replace("@PLAN@", abi::symbol!(plan))
        .replace("@FLASH_END@", abi::symbol!(flash_end));
    if let Some(board) = board {
        println!("cargo::rustc-cfg=board");
        let folder = PathBuf::from("boards").join(board.folder);
        // The linker looks in the application's folder first, so a `memory.x` there wins.
        fs::copy(folder.join("memory.x"), out.join("memory.x"))?;
        let list = fs::read_to_string(folder.join("interrupts.txt"))?;
        let mut source = String::from("interrupts! {\n");
        script = script.replace("@INTERRUPT_VECTORS@", ".vector_table.board");
        script += "EXTERN(__hopter_interrupts);\n";
        for (number, name) in list.lines().filter_map(|line| line.split_once(' ')) {
            _ = writeln!(source, "    {name} = {number},");
            _ = writeln!(script, "PROVIDE({name} = DefaultHandler);");
        }
        fs::write(out.join("interrupts.rs"), source + "}\n")?;
    } else {
        script = script.replace("@INTERRUPT_VECTORS@", ".vector_table.interrupts");
        script += "EXTERN(__INTERRUPTS);\nINCLUDE device.x\n";
    }
    for (name, has_guards) in [(abi::script::WHOLE, true), (abi::script::LEAN, false)] {
        fs::write(
            out.join(name),
            script.replace("@STACKS@", &stacks(has_guards)),
        )?;
    }
    Ok(())
}

/// The lines that link the guards' runtime, or leave it out.
fn stacks(has_guards: bool) -> String {
    if !enabled("seg-stack") {
        return String::new();
    }
    let (kind, mut lines) = match has_guards {
        true => (
            "segmented",
            format!("EXTERN({});\n", abi::symbol!(check_stack)),
        ),
        false => ("whole", format!("{} = 1;\n", abi::symbol!(lean))),
    };
    for job in ["allocate", "settle"] {
        _ = writeln!(lines, "__hopter_{job}_stack = __hopter_{job}_{kind}_stack;");
    }
    if enabled("full") {
        _ = writeln!(lines, "{} = 1;", abi::symbol!(overflow_unwinds));
    }
    lines
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn enabled(feature: &str) -> bool {
    variable("CARGO_CFG_FEATURE")
        .split(',')
        .any(|name| name == feature)
}
