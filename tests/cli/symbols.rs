//! A function is its address, whatever its symbols are called and however they are ordered.

use crate::project::{Project, assert_mentions};

fn function(name: &str, body: &str) -> String {
    format!(".type {name}, %function\n{name}: {body}\n.size {name}, . - {name}\n")
}

fn leaf(name: &str, bytes: u32) -> String {
    function(name, &format!("sub sp, #{bytes}; add sp, #{bytes}; bx lr"))
}

#[test]
fn two_functions_of_one_name_keep_their_own_frames() {
    let project = Project::from_assembly(
        &(function("light", "b helper")
            + &leaf("helper", 16)
            + &leaf("twin", 400)
            + &function("heavy", "b twin")),
    );
    project.objcopy("--redefine-sym twin=helper app.elf");
    assert_eq!(project.bytes("light", "bounded"), 16);
    assert_eq!(project.bytes("heavy", "bounded"), 400);
    assert_mentions(
        &project.refusal(&["why", "helper", "app.elf"]),
        &["several functions"],
    );
}

#[test]
fn a_weak_handler_counts_as_the_function_that_it_stands_for() {
    let project = Project::from_c(
        r#"KEEP void fallback(void) { HOLD(64); }
        void UART_IRQHandler(void) __attribute__((weak, alias("fallback")));
        KEEP void reset(void) {}
        VECTORS(reset, [16] = UART_IRQHandler)"#,
    );
    let root = project.root("UART_IRQHandler");
    assert_eq!([&root["name"], &root["kind"]], ["fallback", "handler"]);
    assert_eq!(root["stack"]["bytes"], 64);
}

#[test]
fn an_annotation_covers_the_copies_of_its_function() {
    for copy in ["walk.part.2", "walk.constprop.0.isra.0", "walk.llvm.123"] {
        let body = format!("push {{r4, lr}}; cbz r0, 1f; bl {copy}; 1: pop {{r4, pc}}");
        let project = Project::from_assembly(&function(copy, &body));
        assert_eq!(project.bound(copy).0, "unbounded");
        project.configure("[[recursion]]\nfunction = 'walk'\ndepth = 5");
        assert_eq!(project.bytes(copy, "assumed"), 40);
    }
}

#[test]
fn mapping_symbols_may_come_in_any_order() {
    // The assembler writes the symbols of each subsection when it meets them.
    let project = Project::from_assembly(
        ".text 0\n.type start, %function\nstart: push {r4, lr}; b 1f
        .text 2\n1: sub sp, #32; add sp, #32; pop {r4, pc}
        .text 1\n.word 0xB0FFB0FF",
    );
    assert_eq!(project.bytes("start", "bounded"), 40);
}

#[test]
fn a_last_breakpoint_or_call_does_not_lead_into_the_next_function() {
    for last in ["bkpt #0", "udf #0", "bl halt"] {
        let project = Project::from_assembly(
            &(function("halt", "b halt")
                + &function("start", &format!("push {{r4, lr}}; {last}"))
                + &leaf("next", 400)),
        );
        assert_eq!(project.bytes("start", "bounded"), 8, "{last}");
    }
}
