//! The applications in `apps/`.

use hopter_tests::{Board, Build, Outcome, Run};

fn run(build: Build) -> Outcome {
    build.image_by_linker().run(Run::with("-")).succeeded()
}

#[test]
fn blinky_blinks() {
    assert_eq!(
        run(Build::new("blinky", Board::Netduino)).stdout,
        "on\noff\n".repeat(3)
    );
}

#[test]
fn both_clients_of_the_serial_server_outlive_a_panic_under_its_lock() {
    let outcome = run(Build::new("serial-server", Board::An386));
    let said_by = |client| {
        Vec::from_iter(
            outcome
                .serial
                .lines()
                .filter_map(|line| line.strip_prefix(client)),
        )
    };
    assert_eq!(
        said_by("steady:"),
        [" line 1", " line 2", " line 3", " line 4", " line 5"]
    );
    assert_eq!(
        said_by("faulty:"),
        [" line 1", " line 2", " line 3", "", " line 4", " line 5"]
    );
    assert!(
        outcome.stderr.starts_with("hopter: task 3 panicked"),
        "{outcome}"
    );
}

#[test]
fn the_gateway_loses_no_packet_while_its_console_panics() {
    let outcome = run(Build::new("gateway", Board::Microbit));
    assert_eq!(
        outcome.stdout,
        "740 packets due, 740 delivered, 0 bytes overrun\n"
    );
    assert_eq!(
        outcome.serial.matches("console ready").count(),
        2,
        "{outcome}"
    );
    assert!(
        outcome
            .serial
            .contains("740 forwarded, 20 corrupt, 240 filtered"),
        "{outcome}"
    );
    assert!(
        outcome.stderr.starts_with("hopter: task 3 panicked"),
        "{outcome}"
    );
}

#[test]
fn the_calculator_restarts_after_an_overflow_and_loses_nothing() {
    let image = Build::new("calculator", Board::An386).image_by_linker();
    let table = image.tool(&["analyze"]).unwrap();
    let guarded = table.lines().filter(|line| line.ends_with("guarded"));
    assert!(
        guarded
            .map(|row| row.contains("calculator::calculator"))
            .eq([true]),
        "{table}"
    );

    let outcome = image.run(Run::with("-")).succeeded();
    let lines = outcome.stdout.lines().filter(|line| !line.starts_with('>'));
    let start = "the calculator starts";
    let expected = [
        start,
        "= 7",
        "= 42",
        start,
        "= 43",
        "heap lost to the overflow: 0 bytes",
    ];
    assert!(lines.eq(expected), "{outcome}");
    assert!(outcome.stderr.ends_with(": stack overflow\n"), "{outcome}");
}

/// The firmware judges the altitude, the stabilizer's periods and the watchdog itself.
#[test]
fn the_quadcopter_hovers_through_a_panic_in_every_part_and_an_overflow() {
    let outcome = run(Build {
        features: &["faults"],
        ..Build::new("flight-control", Board::Netduino)
    });
    let tasks = (2..=8).map(|id| format!("hopter: task {id}"));
    let handlers = (6..=8).map(|number| format!("hopter: the handler of interrupt {number}"));
    let panicked = outcome
        .stderr
        .lines()
        .map(|line| line.split(" panicked").next().unwrap());
    assert!(
        panicked.eq(tasks.chain(handlers).chain(["hopter: task 6".to_owned()])),
        "{outcome}"
    );
    assert!(outcome.stderr.ends_with(": stack overflow\n"), "{outcome}");
    assert!(
        outcome.stdout.ends_with("between motor updates: 1 ms\n"),
        "{outcome}"
    );
}
