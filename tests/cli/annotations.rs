//! Each kind of gap, and the annotation that closes it.

use crate::project::{Project, assert_mentions};

const SOURCE: &str = "
    struct node { struct node *left, *right; };
    KEEP void leaf(void) { HOLD(64); }
    KEEP void heavy(void) { HOLD(800); }
    KEEP void walk(struct node *n) { HOLD(32); if (n) { walk(n->left); walk(n->right); } leaf(); }
    KEEP void odd(int n);
    KEEP void even(int n) { HOLD(16); if (n) odd(n - 1); }
    KEEP void odd(int n) { HOLD(40); if (n) even(n - 1); }
    KEEP void sized_late(int n) { HOLD(n); leaf(); }
    KEEP void through_rom_table(void) { HOLD(8); (*(void (**)(void))0x1FFF0010)(); }
    KEEP void into_rom(void) { HOLD(8); ((void (*)(void))0x1FFF0101)(); }
    KEEP void through_argument(long long (*given)(char)) { HOLD(8); given(0); }
    KEEP void both(void) { leaf(); heavy(); }
";

/// Fills in the annotation that the gap suggests, as a user would.
fn close_gap(project: &Project, function: &str, kind: &str, blank: &str, value: &str) -> u64 {
    let root = project.root(function);
    assert_eq!(root["stack"]["status"], "unbounded");
    assert_eq!(root["gaps"][0]["kind"], kind);
    project.configure(
        &root["gaps"][0]["annotation"]
            .as_str()
            .unwrap()
            .replace(blank, value),
    );
    project.bytes(function, "assumed")
}

fn frame(project: &Project, function: &str) -> u64 {
    project.root(function)["path"][0]["frame"].as_u64().unwrap()
}

#[test]
fn a_depth_bounds_recursion() {
    let project = Project::from_c(SOURCE);
    let expected = 7 * frame(&project, "walk") + project.bytes("leaf", "bounded");
    assert_eq!(project.root("walk")["gaps"][0]["line"], 5);
    assert_eq!(
        close_gap(&project, "walk", "recursion", "FRAMES", "7"),
        expected
    );
}

#[test]
fn one_depth_bounds_mutual_recursion() {
    let project = Project::from_c(SOURCE);
    project.configure("[[recursion]]\nfunction = 'even'\ndepth = 3");
    let round = frame(&project, "even") + frame(&project, "odd");
    assert_eq!(project.bytes("even", "assumed"), 3 * round);
    assert_eq!(
        project.bytes("odd", "assumed"),
        3 * round + frame(&project, "odd")
    );
}

#[test]
fn a_size_bounds_a_dynamic_frame() {
    let project = Project::from_c(SOURCE);
    let leaf = project.bytes("leaf", "bounded");
    assert_eq!(
        close_gap(&project, "sized_late", "dynamic-frame", "BYTES", "200"),
        200 + leaf
    );
}

#[test]
fn a_size_bounds_code_outside_the_image() {
    let project = Project::from_c(SOURCE);
    let own = frame(&project, "into_rom");
    assert_eq!(
        close_gap(&project, "into_rom", "missing-code", "BYTES", "300"),
        own + 300
    );
    assert_eq!(
        close_gap(
            &project,
            "through_rom_table",
            "outside-call",
            "BYTES",
            "'1 KiB'"
        ),
        own + 1024
    );
}

#[test]
fn targets_resolve_a_call() {
    let project = Project::from_c(SOURCE);
    let expected = frame(&project, "through_argument") + project.bytes("heavy", "bounded");
    assert_eq!(
        close_gap(
            &project,
            "through_argument",
            "unresolved-call",
            "FUNCTIONS",
            "'leaf', 'hea*'"
        ),
        expected
    );
}

#[test]
fn a_call_that_never_happens_is_left_out() {
    let project = Project::from_c(SOURCE);
    let (own, leaf) = (frame(&project, "both"), project.bytes("leaf", "bounded"));
    project.configure("[[never]]\nin = 'walk'\ncalls = 'heavy'");
    assert!(project.bytes("both", "bounded") > 800);
    project.configure("[[never]]\nin = 'both'\ncalls = 'heavy'\nreason = 'factory test only'");
    assert_eq!(project.bytes("both", "assumed"), own + leaf);
    assert_mentions(
        &project.print(&["why", "both", "app.elf"]),
        &["hopter-stack.toml:1", "factory test only"],
    );
}

#[test]
fn an_extra_root_is_listed_with_its_limit() {
    let project = Project::from_c(SOURCE);
    project.configure("[[root]]\nname = 'heavy'\nkind = 'task'\npriority = 4\nlimit = 512");
    let root = project.root("heavy");
    assert_eq!(
        (&root["kind"], &root["priority"], &root["stack"]["limit"]),
        (&"task".into(), &4.into(), &512.into())
    );
    assert!(root["stack"]["reserve"].as_u64().unwrap() >= 68);
    assert_mentions(&project.print(&["analyze", "app.elf"]), &["over its limit"]);
}

#[test]
fn an_annotation_that_matches_nothing_is_reported() {
    let project = Project::from_c(SOURCE);
    project.configure("[[recursion]]\nfunction = 'walk'\ndepth = 2\n\n[[recursion]]\nfunction = 'wlak'\ndepth = 2");
    let run = project.run(&["analyze", "app.elf"]);
    assert_eq!(run.status, 0);
    assert_mentions(
        &run.stderr,
        &["hopter-stack.toml:5: `wlak` matches nothing"],
    );
    assert!(!run.stderr.contains("`walk`"));
}
