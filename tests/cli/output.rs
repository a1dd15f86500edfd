//! What a person sees.

use crate::common::Outcome;
use crate::project::{Project, assert_mentions};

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
        Outcome::of(&mut command).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let project = Project::empty();
    for (name, image) in [
        ("app.elf", "rust-formatting-v7m-oz-lto"),
        ("old.elf", "c-unbounded-gcc-v6m-os"),
    ] {
        std::fs::copy(testkit::image(image).elf(), project.path(name)).unwrap();
    }
    let formats = [
        ("analyze app.elf", "text json"),
        ("why Reset app.elf", "text json dot"),
        (
            "check app.elf --verbose",
            "text json sarif junit github markdown",
        ),
        (
            "check old.elf --verbose",
            "text json sarif junit github markdown",
        ),
        ("flash app.elf", "text json"),
        ("flash app.elf --why *fmt*", "text"),
        ("diff old.elf app.elf", "text json markdown"),
        ("measure app.elf", "text json"),
    ];
    let printing = formats.iter().flat_map(|(command, formats)| {
        let formats = formats.split(' ');
        formats.map(move |format| (format!("{command} --format {format}"), None))
    });
    let writing = [
        ("report app.elf --baseline old.elf", "hopter-stack.html"),
        ("init app.elf", "hopter-stack.toml"),
        (
            "check old.elf --deny stack-unbounded --update-baseline",
            "hopter-stack-baseline.json",
        ),
    ];
    let writing = writing.map(|(command, file)| (command.to_owned(), Some(project.path(file))));
    for (command, file) in printing.chain(writing) {
        let [first, second] = [(); 2].map(|()| {
            let run = project.run(&Vec::from_iter(command.split(' ')));
            assert!(matches!(run.status, 0 | 1), "{command}: {}", run.stderr);
            let written = file.as_ref().map(|file| {
                let bytes = std::fs::read(file).unwrap();
                std::fs::remove_file(file).unwrap();
                bytes
            });
            (run.status, run.stdout, run.stderr, written)
        });
        assert!(first == second, "{command}");
    }
}
