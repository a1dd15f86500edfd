//! `completions` and `--version`.

use std::process::Command;

use crate::common::Outcome;
use crate::project::{Project, assert_mentions};

/// Calls the function that the script has registered, as bash does at a Tab.
const PRESS_TAB: &str = r#"
    source ./script
    registered=$(complete -p "$1")
    function=${registered##*-F }
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    "${function%% *}" "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
    echo -n "${COMPREPLY[*]}"
"#;

#[test]
fn bash_completes_subcommands_flags_and_values() {
    let project = Project::empty();
    project.write("script", project.print(&["completions", "bash"]));
    for (typed, offered) in [
        ("ana", "analyze"),
        ("li", ""),
        ("check --upd", "--update-baseline"),
        ("check --format sa", "sarif"),
    ] {
        let mut bash = Command::new("bash");
        bash.current_dir(project.path(""))
            .args(["-c", PRESS_TAB, "bash", "cargo-hopter-stack"])
            .args(typed.split(' '));
        let run = Outcome::of(&mut bash);
        assert_eq!(run.stdout, offered, "{typed}: {}", run.stderr);
    }
}

#[test]
fn every_other_shell_has_a_script() {
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        let script = Project::empty().print(&["completions", shell]);
        assert_mentions(&script, &["cargo-hopter-stack", "update-baseline"]);
    }
}

#[test]
fn the_version_is_the_packages() {
    let expected = concat!("cargo-hopter-stack ", env!("CARGO_PKG_VERSION"), "\n");
    let as_cargo_runs_it = ["hopter-stack", "--version"];
    assert_eq!(Project::empty().print(&as_cargo_runs_it), expected);
}
