//! `measure`, whose figure from outside must match the firmware's own from inside.

use std::process::{Command, Output};

use serde_json::{Value, json};
use testkit::{Image, image, unprobed_image};

use crate::analysis::{analyze, tool};

fn measure(image: &Image, flags: &[&str]) -> Command {
    let mut command = tool();
    // Far more time than any run takes, so that a busy machine cannot cut one short.
    let patience = (!flags.contains(&"--time-limit")).then_some("--time-limit=300");
    command
        .arg("measure")
        .arg(image.elf())
        .args(flags)
        .args(patience);
    command
}

fn stdout(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

fn document(image: &Image, flags: &[&str]) -> Value {
    serde_json::from_str(&stdout(measure(image, flags).arg("--format=json"))).unwrap()
}

fn error(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(2), &[][..])
    );
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn it_finds_each_board_and_agrees_with_the_probe() {
    for name in [
        "rust-embassy-v6m-os-gnuld",
        "c-interrupts-gcc-v7m-o0",
        "freertos-clang-v7m-oz",
        "c-interrupts-gcc-v7em-o1-nodwarf",
        "rust-weather-station-v7emf-o3-lto",
        "rust-weather-station-v8mmainf-o0",
    ] {
        let image = image(name);
        let run = document(image, &[]);
        assert_eq!(run["board"], image.board(), "{name}");
        assert_eq!(
            run["ending"],
            json!({"cause": "exit", "status": 0}),
            "{name}"
        );
        assert_eq!(run["observed"], image.measure()["system"], "{name}");
        assert_eq!(
            run["system"]["bytes"],
            analyze(image, []).unwrap().system.unwrap().bytes,
            "{name}"
        );
        assert_eq!(run["warnings"], json!([]), "{name}");
    }
}

#[test]
fn the_text_has_the_figure_and_its_caveats() {
    let image = image("c-interrupts-gcc-v6m-os");
    let text = stdout(&mut measure(image, &["--board", "mps2-an385"]));
    let observed = format!(" {} ", image.measure()["system"]);
    for part in ["mps2-an385", &observed, "emulator", "never written"] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn endless_firmware_is_stopped() {
    let run = document(&unprobed_image("endless"), &["--time-limit", "3"]);
    assert_eq!(run["ending"], json!({"cause": "time-limit", "seconds": 3}));
    assert!(
        (600..640).contains(&run["observed"].as_u64().unwrap()),
        "{run}"
    );
}

#[test]
fn neither_a_heap_nor_the_firmwares_output_spoils_the_report() {
    let output = measure(&unprobed_image("heap"), &["--format=json"])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).ends_with("\nheap is ready\n"));
    let run: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(run["ending"], json!({"cause": "exit", "status": 7}));
    assert!(
        (400..480).contains(&run["observed"].as_u64().unwrap()),
        "{run}"
    );
    assert!(
        run["warnings"][0]
            .as_str()
            .unwrap()
            .contains("taken for a heap")
    );
}

#[test]
fn an_overflow_is_reported() {
    let text = stdout(&mut measure(&unprobed_image("overflow"), &[]));
    assert!(
        text.contains("until a HardFault") && text.contains("no paint is left"),
        "{text}"
    );
}

#[test]
fn a_board_that_does_not_fit_says_why() {
    let image = image("c-interrupts-gcc-v7emf-o2");
    for (board, cause) in [
        ("microbit", "Cortex-M0 cannot run ARMv7E-M"),
        ("mps2-an386", "boots from 0x00000000"),
        ("arduino", "possible values: microbit"),
    ] {
        let message = error(&mut measure(image, &["--board", board]));
        assert!(message.contains(cause), "{message}");
    }
    let too_large = testkit::image("freertos-clang-v7m-oz");
    assert!(error(&mut measure(too_large, &["--board=lm3s6965evb"])).contains("outside its RAM"));
}

#[test]
fn without_qemu_it_says_what_to_install() {
    let message = error(measure(&unprobed_image("endless"), &[]).env("PATH", ""));
    assert!(message.contains("install QEMU"), "{message}");
}
