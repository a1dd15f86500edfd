//! Counts instructions on QEMU, for the kernel and for FreeRTOS, and prints the tables of
//! `docs/performance.md`. With `--json` it prints the first of them, for Cortex-M4F.

mod freertos;
mod samples;

use std::process::ExitCode;

use hopter_tests::Board::{self, An386, Microbit, Netduino};
use hopter_tests::{Build, Image, Rung};
use samples::{Samples, entropy};

const CORES: [(&str, Board); 2] = [("M4F", An386), ("M0", Microbit)];
const OPERATIONS: [&str; 6] = [
    "context_switch",
    "irq_to_task",
    "mutex",
    "channel",
    "irq_latency",
    "irq_latency_idle",
];
/// 27.68 KiB, from the paper's Table 2.
const PAPERS_BLINKY_BYTES: u64 = 28_344;

struct Comparison {
    name: &'static str,
    ours: u64,
    reference: u64,
}

fn main() -> ExitCode {
    match Vec::from_iter(std::env::args().skip(1)).as_slice() {
        [] => print_tables(),
        [flag] if flag == "--json" => print_json(),
        _ => {
            eprintln!("usage: scripts/bench [--json]");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn print_json() {
    let rows = operations(An386).into_iter().chain(applications());
    let rows = rows.map(|row| {
        (
            row.name.to_owned(),
            serde_json::json!({"ours": row.ours, "reference": row.reference}),
        )
    });
    println!("{:#}", serde_json::Value::Object(rows.collect()));
}

fn print_tables() {
    for (core, board) in CORES {
        print_comparisons(
            &format!("{core}, instructions"),
            "FreeRTOS",
            operations(board),
        );
    }
    print_comparisons("Applications", "Reference", applications());
    print_by_core(
        "Tasks in a ring",
        "scaling",
        &[("HOPTER_MAX_TASK_NUMBER", "32")],
        &["ring_2", "ring_4", "ring_8", "ring_16"],
    );
    print_restarts();
    print_by_core(
        "Guards",
        "guards",
        &[],
        &["call", "guarded_call", "call_at_boundary"],
    );
    print_flood();
    print_sizes();
}

fn ours(binary: &str, board: Board, environment: &[(&str, &str)]) -> Samples {
    let build = Build {
        binary,
        profile: "speed",
        environment,
        ..Build::new("hopter-bench-firmware", board)
    };
    Samples::of(&build.image_by_linker(), board)
}

fn operations(board: Board) -> Vec<Comparison> {
    let (ours, reference) = (
        ours("operations", board, &[]),
        Samples::of(&freertos::build(board, &[]), board),
    );
    let compare = |name| Comparison {
        name,
        ours: ours.instructions(name),
        reference: reference.instructions(name),
    };
    OPERATIONS.map(compare).into()
}

fn flight(rung: Rung, features: &[&str]) -> Image {
    Build {
        rung,
        flags: rung,
        features,
        ..Build::new("flight-control", Netduino)
    }
    .image_by_linker()
}

fn applications() -> Vec<Comparison> {
    let busy = |image| {
        let samples = Samples::of(&image, Netduino);
        samples.instructions("window") - samples.raw("spare") as u64
    };
    vec![
        Comparison {
            name: "blinky_flash",
            ours: sizes(&Build::new("blinky", Netduino).image_by_linker()).0,
            reference: PAPERS_BLINKY_BYTES,
        },
        Comparison {
            name: "flight_flash",
            ours: sizes(&flight(Rung::Full, &["restart"])).0,
            reference: sizes(&flight(Rung::Bare, &[])).0,
        },
        Comparison {
            name: "flight_cpu",
            ours: busy(flight(Rung::Full, &["restart", "meter"])),
            reference: busy(flight(Rung::SoftLock, &["meter"])),
        },
    ]
}

/// The bytes of flash, and of RAM for statics and the interrupt stack.
fn sizes(image: &Image) -> (u64, u64) {
    let table = image.inspect("size", &["-A"]);
    let total = |sections: &[&str]| {
        let rows = table
            .lines()
            .map(|line| Vec::from_iter(line.split_whitespace()));
        rows.filter(|row| row.first().is_some_and(|name| sections.contains(name)))
            .map(|row| row[1].parse::<u64>().unwrap())
            .sum()
    };
    (
        total(&[
            ".vector_table",
            ".text",
            ".rodata",
            ".ARM.extab",
            ".ARM.exidx",
            ".data",
            ".hopter_plan",
        ]),
        total(&[".interrupt_stack", ".data", ".bss", ".uninit"]),
    )
}

fn print_heading(columns: &[&str]) {
    println!(
        "\n| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}

fn print_comparisons(title: &str, reference: &str, rows: Vec<Comparison>) {
    print_heading(&[title, "Ours", reference, "Ratio"]);
    for Comparison {
        name,
        ours,
        reference,
    } in rows
    {
        println!(
            "| `{name}` | {ours} | {reference} | {:.3} |",
            ours as f64 / reference as f64
        );
    }
}

fn print_by_core(title: &str, binary: &str, environment: &[(&str, &str)], names: &[&str]) {
    let [first, second] = CORES.map(|(_, board)| ours(binary, board, environment));
    print_heading(&[title, CORES[0].0, CORES[1].0]);
    for name in names {
        println!(
            "| `{name}` | {} | {} |",
            first.instructions(name),
            second.instructions(name)
        );
    }
}

fn print_restarts() {
    const DEPTHS: [&str; 3] = ["1", "4", "10"];
    print_heading(&[&["Restart, calls deep"][..], &DEPTHS].concat());
    for (core, board) in CORES {
        let samples = ours("restart", board, &[]);
        for cause in ["panic", "overflow"] {
            for way in ["concurrent", "in_place"] {
                let count = |depth| {
                    samples
                        .instructions(&format!("{cause}_{way}_{depth}"))
                        .to_string()
                };
                println!(
                    "| {core}, {cause}, `{way}` | {} |",
                    DEPTHS.map(count).join(" | ")
                );
            }
        }
    }
}

fn print_flood() {
    const EDGES: [u64; 7] = [0, 200, 300, 400, 800, 1600, u64::MAX];
    let (ours, reference) = (
        ours("flood", An386, &[]),
        Samples::of(&freertos::build(An386, &["-DFLOOD"]), An386),
    );
    print_heading(&[
        "Flood, M4F",
        "Least",
        "Most",
        "Entropy, bits",
        "<200",
        "<300",
        "<400",
        "<800",
        "<1600",
        "More",
    ]);
    for (name, latencies) in [
        ("Owned", ours.all("flood_owned")),
        ("Not owned", ours.all("flood")),
        ("FreeRTOS", reference.all("flood")),
    ] {
        let (least, most) = (
            latencies.iter().min().unwrap(),
            latencies.iter().max().unwrap(),
        );
        print!("| {name} | {least} | {most} | {:.2} |", entropy(&latencies));
        for edges in EDGES.windows(2) {
            print!(
                " {} |",
                latencies
                    .iter()
                    .filter(|&latency| (edges[0]..edges[1]).contains(latency))
                    .count()
            );
        }
        println!();
    }
}

fn print_sizes() {
    print_heading(&["Application, bytes", "Flash", "Static RAM"]);
    let plain = [
        ("blinky", Netduino),
        ("serial-server", An386),
        ("gateway", Microbit),
        ("calculator", An386),
    ];
    let plain = plain.map(|(name, board)| (name, Build::new(name, board).image_by_linker()));
    for (name, image) in plain
        .into_iter()
        .chain([("flight-control", flight(Rung::Full, &["restart"]))])
    {
        let (flash, ram) = sizes(&image);
        println!("| `{name}` | {flash} | {ram} |");
    }
}
