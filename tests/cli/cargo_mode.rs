//! Without an ELF file, the project is built. These need no `core`, so they build in a moment.

use crate::common::Outcome;
use crate::project::{Project, assert_mentions};

const PROGRAM: &str = r#"
    #![feature(no_core, lang_items)]
    #![allow(internal_features)]
    #![no_core]
    #![no_main]
    #[lang = "pointee_sized"] trait PointeeSized {}
    #[lang = "meta_sized"] trait MetaSized: PointeeSized {}
    #[lang = "sized"] trait Sized: MetaSized {}
    #[unsafe(no_mangle)] extern "C" fn _start() { NAME() }
    #[unsafe(no_mangle)] #[inline(never)] extern "C" fn NAME() { loop {} }
"#;

fn workspace() -> Project {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['radio', 'motor']",
    );
    project.write(
        ".cargo/config.toml",
        "[build]\ntarget = 'thumbv7m-none-eabi'\ntarget-dir = 'elsewhere'",
    );
    for name in ["radio", "motor"] {
        project.write(
            &format!("{name}/Cargo.toml"),
            format!("[package]\nname = '{name}'\nedition = '2024'"),
        );
        project.write(
            &format!("{name}/src/main.rs"),
            PROGRAM.replace("NAME", &format!("run_{name}")),
        );
    }
    project
}

/// As cargo runs its subcommands.
fn run(project: &Project, arguments: &[&str]) -> Outcome {
    let mut command = project.command(&["hopter-stack", "analyze"]);
    command
        .args(arguments)
        .env("RUSTC_BOOTSTRAP", "1")
        .env_remove("CARGO_TARGET_DIR")
        .env_remove("RUSTFLAGS");
    Outcome::of(&mut command)
}

#[test]
fn the_chosen_member_is_built_and_configured() {
    let project = workspace();
    project.write(
        "motor/hopter-stack.toml",
        "[[root]]\nname = 'run_motor'\nlimit = 777",
    );
    let motor = run(&project, &["-p", "motor", "--release"]);
    assert_eq!(motor.status, 0, "{}", motor.stderr);
    assert_mentions(
        &motor.stdout,
        &["elsewhere/thumbv7m-none-eabi/release/motor", "777"],
    );

    let radio = run(&project, &["--bin", "radio", "--format", "json"]);
    let report: serde_json::Value = serde_json::from_str(&radio.stdout).unwrap();
    assert!(
        report["functions"]
            .as_array()
            .unwrap()
            .iter()
            .any(|function| function["name"] == "run_radio")
    );
}

#[test]
fn several_programs_ask_for_a_choice() {
    let refusal = run(&workspace(), &[]);
    assert_eq!(refusal.status, 2);
    assert_mentions(&refusal.stderr, &["--bin", "motor, radio"]);
}

#[test]
fn compiler_errors_come_through() {
    let project = workspace();
    project.write(
        "radio/src/main.rs",
        PROGRAM.replace("{ NAME() }", "{ missing() }"),
    );
    let refusal = run(&project, &["-p", "radio"]);
    assert_eq!((refusal.status, refusal.stdout.as_str()), (2, ""));
    assert_mentions(
        &refusal.stderr,
        &["cannot find function `missing`", "radio/src/main.rs"],
    );
}
