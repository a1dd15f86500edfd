//! Times the tool beside `llvm-objdump` and puncover. `scripts/bench tool` runs it, and
//! `docs/speed.md` describes it.

mod measure;
mod table;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use measure::{Cost, side_by_side};
use table::{Row, Unit};

/// The test image with the most code.
const REAL: &str = "rust-collections-v8mmainf-o0";
const COPIES: usize = 10;
const RUNS: usize = 21;
/// puncover takes seconds on the real image, and minutes on the large one.
const PUNCOVER_RUNS: [usize; 2] = [5, 1];

struct Costs {
    file_bytes: u64,
    analyze: Cost,
    objdump: Cost,
    report: Cost,
    puncover: Cost,
}

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let flags = Vec::from_iter(std::env::args().skip(1).filter(|flag| flag != "--bench"));
    let finish: fn(&str, &[Row]) = match &flags[..] {
        [] => |setting, rows| println!("{}", table::markdown(setting, rows)),
        [flag] if flag == "--json" => |_, rows| println!("{:#}", table::json(rows)),
        [flag] if flag == "--update-docs" => table::update_docs,
        _ => {
            eprintln!("usage: scripts/bench tool [--json | --update-docs]");
            return ExitCode::from(2);
        }
    };
    let (real, large) = (testkit::image(REAL), testkit::image(REAL).copies(COPIES));
    let machine = measure::machine();
    let real = costs(real.elf(), PUNCOVER_RUNS[0]);
    let large = costs(&large, PUNCOVER_RUNS[1]);
    let [real_size, large_size] = [&real, &large].map(|own| Unit::Bytes.show(own.file_bytes));
    let setting =
        format!("{machine}\nThe real image has {real_size}, and the large one {large_size}.");
    finish(&setting, &rows(&real, &large));
    ExitCode::SUCCESS
}

fn costs(elf: &Path, puncover_runs: usize) -> Costs {
    eprintln!("Timing on {}", elf.display());
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let command = |program: &Path, line: &str| {
        let mut command = Command::new(program);
        command.current_dir(&folder).args(line.split(' ')).arg(elf);
        command
    };
    let tool = Path::new(env!("CARGO_BIN_EXE_cargo-hopter-stack"));
    let puncover = std::env::var_os("PUNCOVER").map_or("puncover".into(), PathBuf::from);
    let [analyze, objdump] = side_by_side([
        (command(tool, "analyze --format json"), RUNS),
        (command(&testkit::llvm_tool("llvm-objdump"), "-d"), RUNS),
    ]);
    let [report, puncover] = side_by_side([
        (command(tool, "report -o report.html"), RUNS),
        (
            command(&puncover, "--non-interactive --generate-report"),
            puncover_runs,
        ),
    ]);
    Costs {
        file_bytes: elf.metadata().expect("the image exists").len(),
        analyze,
        objdump,
        report,
        puncover,
    }
}

fn rows(real: &Costs, large: &Costs) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut add = |name: String, against, unit, [ours, reference]: [u64; 2], most| {
        rows.push(Row {
            name,
            against,
            unit,
            ours,
            reference,
            most,
        });
    };
    for (suffix, own) in [("", real), ("_large", large)] {
        let times = [own.analyze.microseconds, own.objdump.microseconds];
        add(
            format!("analyze_time{suffix}"),
            "`llvm-objdump -d`",
            Unit::Microseconds,
            times,
            0.5,
        );
        let times = [own.report.microseconds, own.puncover.microseconds];
        add(
            format!("report_time{suffix}"),
            "puncover",
            Unit::Microseconds,
            times,
            0.05,
        );
        let peaks = [own.analyze.peak_bytes, 3 * own.file_bytes + 50_000_000];
        add(
            format!("analyze_memory{suffix}"),
            "3 times the file, plus 50 MB",
            Unit::Bytes,
            peaks,
            1.0,
        );
    }
    let both = [large.analyze, real.analyze];
    let (times, peaks) = (
        both.map(|own| own.microseconds),
        both.map(|own| own.peak_bytes),
    );
    add(
        "scaling_time".into(),
        "The real image",
        Unit::Microseconds,
        times,
        12.0,
    );
    add(
        "scaling_memory".into(),
        "The real image",
        Unit::Bytes,
        peaks,
        12.0,
    );
    rows
}
