//! What a person sees.

use crate::project::{Project, Run, assert_mentions};

const SOURCE: &str = "
    KEEP void encode(void) { HOLD(600); }
    KEEP void checksum(void) { HOLD(400); }
    static inline __attribute__((always_inline)) void flush(void) { encode(); }
    KEEP void Reset(void) { HOLD(24); checksum(); flush(); }
    KEEP void SysTick_Handler(void) { HOLD(40); }
    VECTORS(Reset, [15] = SysTick_Handler)
";

#[test]
fn analyze_is_one_table() {
    let expected = "\
app.elf (ARMv7-M), stack in bytes

  root             kind     need  limit  headroom
  Reset            reset     632   8188      7556
  SysTick_Handler  handler    76
  main stack       system    708   8188      7480

main stack = Reset 632 + SysTick_Handler 76
";
    let project = Project::from_c(&format!("{SOURCE} int variable;"));
    assert_mentions(&project.print(&["analyze", "app.elf"]), &[expected]);
}

#[test]
fn why_shows_the_path_the_variables_and_the_gain() {
    let expected = "\
  frame  total  function         at
     32     32  Reset            app.c:5
                  inlined flush  app.c:4
    600    632  encode           app.c:2

Shrink first (gain: the most that it saves before another path is deepest)
  frame  gain  function  largest variables
    600   200  encode    held 600
     32    32  Reset     held 24
";
    assert_mentions(
        &Project::from_c(SOURCE).print(&["why", "Reset", "app.elf"]),
        &[expected],
    );
}

#[test]
fn a_handler_is_found_by_its_exception_too() {
    assert_eq!(
        Project::from_c(SOURCE).root("SysTick")["name"],
        "SysTick_Handler"
    );
}

#[test]
fn why_helps_with_what_is_no_root() {
    let project = Project::from_c(SOURCE);
    let forgotten = project.refusal(&["why", "app.elf"]);
    assert_mentions(&forgotten, &["`why Reset app.elf`"]);
    let sum = project.refusal(&["why", "main stack", "app.elf"]);
    assert_mentions(&sum, &["a sum of roots"]);
}

#[test]
fn why_names_the_type_that_is_dropped() {
    let elf = testkit::image("rust-drops-v7emf-o3-lto")
        .elf()
        .to_str()
        .unwrap();
    let text = Project::empty().print(&["why", "inlined_drop", elf]);
    assert_mentions(
        &text,
        &[
            "<- drop starts",
            "The deepest point is in the drop of ",
            "Outside any drop",
        ],
    );
}

#[test]
fn colour_follows_the_environment() {
    let project = Project::from_c(SOURCE);
    let is_coloured = |variables: &[&str]| {
        let mut command = project.command(&["analyze", "app.elf"]);
        command.envs(variables.iter().map(|name| (name, "1")));
        Run::from(command.output().unwrap()).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let elf = testkit::image("rust-formatting-v7m-oz-lto")
        .elf()
        .to_str()
        .unwrap();
    let (project, arguments) = (Project::empty(), ["analyze", elf, "--format", "json"]);
    assert!(project.print(&arguments) == project.print(&arguments));
}
