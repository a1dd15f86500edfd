//! Call graphs that would exhaust a recursive or a path-by-path analysis.

use crate::project::Project;

/// Functions `f0`, `f1` and so on. Each takes 8 bytes, and calls those that `callees` names.
/// Every subcommand must get through them, with `f0` as the reset handler.
fn graph(count: u64, callees: impl Fn(u64) -> Vec<u64>) -> Project {
    let function = |index| {
        let calls: String = callees(index)
            .iter()
            .map(|callee| format!("bl f{callee}\n"))
            .collect();
        format!(
            ".type f{index}, %function\nf{index}: push {{r4, lr}}\n{calls}pop {{r4, pc}}\n.size f{index}, . - f{index}\n"
        )
    };
    let vectors = ".section .isr_vector, \"a\"\n.word 0x20002000, f0\n.text\n";
    let project = Project::from_assembly(
        &(vectors.to_owned() + &String::from_iter((0..count).map(function))),
    );
    for (command, expected) in [
        ("analyze app.elf", "main stack"),
        ("why f0 app.elf", "f0 needs"),
        ("check app.elf", " warning"),
        ("flash app.elf --why f119", "f119"),
        ("report app.elf -o -", "</html>"),
    ] {
        let run = project.run_capped(command);
        assert!(matches!(run.status, 0 | 1), "{command}: {}", run.stderr);
        assert!(run.stdout.contains(expected), "{command}");
    }
    project
}

#[test]
fn a_chain_of_100_000_calls() {
    let project = graph(100_000, |index| {
        Vec::from_iter((index < 99_999).then_some(index + 1))
    });
    assert_eq!(project.bytes("f0", "bounded"), 800_000);
}

#[test]
fn a_cycle_of_5_000_functions() {
    let project = graph(5_000, |index| vec![(index + 1) % 5_000]);
    assert!(project.bytes("f0", "unbounded") >= 8);
    project.configure("[[recursion]]\nfunction = 'f0'\ndepth = 3");
    assert_eq!(project.bytes("f0", "assumed"), 3 * 5_000 * 8);
}

#[test]
fn a_graph_with_2_to_the_60_paths() {
    let project = graph(122, |index| {
        if index < 120 {
            vec![index / 2 * 2 + 2, index / 2 * 2 + 3]
        } else {
            Vec::new()
        }
    });
    assert_eq!(project.bytes("f0", "bounded"), 61 * 8);
}

#[test]
fn a_loop_of_tail_calls_takes_no_stack() {
    let state = |name, next| {
        format!(".type {name}, %function\n{name}: sub sp, #16\nadd sp, #16\nb {next}\n")
    };
    assert_eq!(
        Project::from_assembly(&(state("ping", "pong") + &state("pong", "ping")))
            .bytes("ping", "bounded"),
        16
    );
}
