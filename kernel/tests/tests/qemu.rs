//! Runs the cases in `firmware/`, each on a boot of its own. `CASE=text` picks those whose name
//! contains the text.

use std::time::Duration;

use hopter_tests::Board::{self, An385, An386, Microbit};
use hopter_tests::{Build, Image, Run, Rung};

fn suite(binary: &str, board: Board) -> Build<'_> {
    Build {
        binary,
        features: &["unwind"],
        ..Build::new("hopter-test-firmware", board)
    }
}

/// A rung below `unwind`, with its own compiler flags.
fn lower(binary: &str, board: Board, rung: Rung) -> Build<'_> {
    Build {
        rung,
        flags: rung,
        features: &[],
        ..suite(binary, board)
    }
}

fn passes(build: Build) {
    let image = build.image();
    let list = image.run(Run::with("list")).succeeded().stdout;
    let wanted = std::env::var("CASE").unwrap_or_default();
    assert!(list.lines().count() >= 4, "too few cases: {list}");
    let mut failures = String::new();
    for line in list.lines().filter(|line| line.contains(&wanted)) {
        let (name, diagnosis) = line.split_once('\t').unwrap();
        let mut run = Run::with(name);
        // A storm takes up to half a minute of an idle core, and any other case a few seconds.
        run.time_out *= if build.binary == "storm" { 4 } else { 1 };
        let outcome = image.run(run);
        let passed = match diagnosis {
            "" => outcome.status == Some(0) && outcome.stdout == "passed\n",
            _ => outcome.status == Some(1) && outcome.stderr.contains(diagnosis),
        };
        if !passed {
            // At once, since the next case may hang for minutes.
            eprintln!("{name}: {outcome}");
            failures += &format!("\n  {name}");
        }
    }
    assert!(failures.is_empty(), "failed:{failures}");
}

macro_rules! suites {
    ($($name:ident: $build:expr;)*) => {$(
        #[test]
        fn $name() {
            passes($build);
        }
    )*};
}

suites! {
    basics_on_m4f: suite("basics", An386);
    basics_on_m3: suite("basics", An385);
    basics_on_m0: suite("basics", Microbit);
    recovery_on_m4f: suite("recovery", An386);
    recovery_on_m3: suite("recovery", An385);
    recovery_on_m0: suite("recovery", Microbit);
    overflow_on_m4f: suite("overflow", An386);
    overflow_on_m3: suite("overflow", An385);
    overflow_on_m0: suite("overflow", Microbit);
    storm_on_m4f: suite("storm", An386);
    storm_on_m0: suite("storm", Microbit);

    bare_rung_on_m4f: lower("basics", An386, Rung::Bare);
    bare_rung_on_m0: Build { flags: Rung::Full, ..lower("basics", Microbit, Rung::Bare) };
    soft_lock_rung_on_m4f: lower("basics", An386, Rung::SoftLock);
    seg_stack_rung_on_m4f: lower("basics", An386, Rung::SegStack);
    unwind_rung_on_m4f: Build { rung: Rung::Unwind, ..suite("recovery", An386) };

    configured_on_m4f: configured(An386);
    configured_on_m0: configured(Microbit);
}

fn configured(board: Board) -> Build<'static> {
    let environment = &[
        ("HOPTER_ALLOW_TASK_PREEMPTION", "false"),
        ("HOPTER_INITIAL_TICK", "0xFFFFFFF6"),
        ("HOPTER_MAX_TASK_NUMBER", "4"),
    ];
    // No other build has this rung with these flags, so none has to be done again.
    Build {
        environment,
        flags: Rung::Full,
        ..lower("configured", board, Rung::SoftLock)
    }
}

#[test]
fn a_wrong_configuration_is_refused() {
    let error = |build: Build| build.try_image().err().expect("it was built");
    let build = Build {
        rung: Rung::SegStack,
        ..configured(An386)
    };
    for (variable, message) in [
        (
            ("HOPTER_MAX_TASK_NUMBER", "12"),
            "must be 2, 4, 8, 16 or 32",
        ),
        (
            ("HOPTER_UNWIND_PRIORITY", "low"),
            "HOPTER_UNWIND_PRIORITY must be a u8",
        ),
    ] {
        assert!(
            error(Build {
                environment: &[variable],
                ..build
            })
            .contains(message)
        );
    }
    assert!(
        error(Build {
            features: &["hopter-kernel/microbit"],
            ..build
        })
        .contains("each select a board")
    );
    assert!(
        error(Build {
            flags: Rung::Bare,
            ..suite("console", An386)
        })
        .contains("cargo hopter-stack build")
    );
}

#[test]
fn output_goes_to_the_right_stream_or_nowhere() {
    for board in [An386, Microbit] {
        let image = suite("console", board).image();
        let outcome = image.run(Run::with("-"));
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(1), "{a} 1 {b}\n0 0\n\n")
        );
        let report = "{c} 2\nhopter: task 9 panicked at tests/firmware/src/bin/console.rs:";
        assert!(
            outcome.stderr.starts_with(report) && outcome.stderr.ends_with(": on purpose\n"),
            "{outcome}"
        );

        // Without a debugger the firmware carries on, and cannot end the run.
        let outcome = (0..6)
            .map(|attempt| {
                image.run(Run {
                    argument: None,
                    time_out: Duration::from_secs(1 << attempt),
                    ..Run::with("")
                })
            })
            .find(|outcome| !outcome.serial.is_empty())
            .expect("the firmware stopped");
        assert_eq!(outcome.to_string(), "timed out\nstill running\n");
    }
}

/// The instructions of an image, without their addresses.
fn instructions(image: &Image) -> Vec<String> {
    let listing = image.inspect("objdump", &["--disassemble", "--no-show-raw-insn"]);
    listing
        .lines()
        .filter_map(|line| line.split_once(":\t"))
        .map(|(_, text)| text.to_lowercase())
        .collect()
}

fn masks(instruction: &str) -> bool {
    let writes = |register| instruction.starts_with(&format!("msr\t{register}"));
    instruction.starts_with("cpsid")
        || writes("primask")
        || writes("basepri")
        || writes("faultmask")
}

#[test]
fn nothing_masks_interrupts_on_v7m() {
    let masking = |build: Build| {
        instructions(&build.image())
            .iter()
            .filter(|text| masks(text))
            .count()
    };
    assert_eq!(masking(suite("storm", An386)), 0);
    assert!(masking(lower("storm", An386, Rung::Bare)) > 0);
}

#[test]
fn v6m_masks_for_one_atomic_operation_at_a_time() {
    let instructions = instructions(&suite("storm", Microbit).image());
    let sections: Vec<_> = (0..instructions.len())
        .filter(|&at| instructions[at].starts_with("cpsid"))
        .collect();
    assert!(sections.len() > 10);
    for start in sections {
        let rest = &instructions[start + 1..];
        let section = &rest[..rest.iter().position(|text| masks(text)).unwrap()];
        let calls = section
            .iter()
            .any(|text| text.starts_with("bl\t") || text.starts_with("blx"));
        let stores = section
            .iter()
            .filter(|text| text.starts_with("str") && !text.contains("[sp"))
            .count();
        // The compiler may move the arithmetic for the stored value inside.
        assert!(section.len() <= 16 && stores <= 1 && !calls, "{section:#?}");
    }
}

#[test]
fn an_unmodified_hal_works_with_a_board_and_without() {
    for selects_board in [true, false] {
        let image = Build {
            selects_board,
            ..Build::new("hopter-test-hal", Board::Netduino)
        }
        .image();
        assert_eq!(image.run(Run::with("-")).succeeded().serial, "1\n2\n3\n");
    }
}
