//! Indirect calls in C: each kind of evidence, and the ways in which a pointer can change unseen.

use std::process::Command;

use serde_json::{Value, json};

use crate::project::Project;

const SOURCE: &str = "
    typedef void (*hook)(int);
    KEEP void light(int n) { HOLD(16); }
    KEEP void medium(int n) { HOLD(200); }
    KEEP void heavy(int n) { HOLD(900); }
    KEEP char other_type(char *text, char c) { HOLD(3000); return c; }
    char (*volatile elsewhere)(char *, char) = other_type;

    KEEP void apply(hook given) { given(1); }
    KEEP void passes_light(void) { apply(light); }
    KEEP void passes_heavy(void) { apply(heavy); }

    static const hook table[] = {light, medium};
    KEEP void indexes(int i) { table[i](i); }

    static hook volatile installed;
    KEEP static void install(hook given) { installed = given; }
    KEEP void sets_up(void) { install(medium); }
    KEEP void reads_static(void) { installed(0); }

    struct driver { int count; hook done; };
    KEEP void finishes(struct driver *driver) { driver->done(0); }

    KEEP void replace(struct driver *drivers, int i) { drivers[i].done = heavy; }
    KEEP void is_replaced(int i) { struct driver own = {0, light}; replace(&own, i); own.done(0); }

    static struct driver shared = {0, light};
    KEEP void lends(int i) { replace(&shared, i); }
    KEEP void reads_lent(void) { shared.done(0); }
";

fn call_in<'a>(report: &'a Value, name: &str) -> &'a Value {
    let function = report["functions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|function| function["name"] == name);
    function.unwrap()["calls"]
        .as_array()
        .unwrap()
        .iter()
        .find(|call| call["indirect"] == true)
        .unwrap()
}

#[test]
fn each_call_records_its_evidence() {
    let report = Project::from_c(SOURCE).report();
    for (function, evidence, targets) in [
        ("apply", "constant", 2),
        ("indexes", "table", 2),
        ("reads_static", "static", 1),
        ("finishes", "signature", 3),
    ] {
        let call = call_in(&report, function);
        let found = (
            &call["evidence"],
            call["targets"].as_array().unwrap().len(),
            &call["resolved"],
        );
        assert_eq!(
            found,
            (&json!([evidence]), targets, &json!(true)),
            "{function}"
        );
    }
}

#[test]
fn a_caller_pays_only_for_what_it_passes() {
    let project = Project::from_c(SOURCE);
    assert!(project.bytes("passes_light", "bounded") < 200);
    assert!((900..3000).contains(&project.bytes("passes_heavy", "bounded")));
}

#[test]
fn a_pointer_that_others_can_overwrite_is_not_trusted() {
    let project = Project::from_c(SOURCE);
    for function in ["is_replaced", "reads_lent"] {
        assert!(
            (900..3000).contains(&project.bytes(function, "bounded")),
            "{function}"
        );
    }
}

#[test]
fn without_types_every_function_whose_address_is_taken_counts() {
    let project = Project::from_c_with(SOURCE, &[]);
    assert!(project.bytes("finishes", "bounded") > 3000);
    assert_eq!(
        call_in(&project.report(), "finishes")["evidence"],
        json!(["address-taken"])
    );
}

#[test]
fn an_embassy_application_is_bounded_without_debug_information_too() {
    let (project, image) = (
        Project::empty(),
        testkit::image("rust-embassy-v7emf-o3-lto"),
    );
    project.must_run(
        Command::new("arm-none-eabi-objcopy")
            .arg("--strip-debug")
            .arg(image.elf())
            .arg("app.elf"),
    );
    let system = &project.report()["system"];
    assert_ne!(system["status"], "unbounded", "{}", system["gaps"]);
    assert!(system["bytes"].as_u64().unwrap() >= image.measure()["system"]);
}

#[test]
fn a_call_in_a_task_whose_only_candidates_are_tasks_is_unresolved() {
    let source = r#"
        KEEP void poll(void (**hook)(void))
            __asm__("_ZN16embassy_executor3raw11TaskStorage4poll17h0123456789abcdefE");
        void poll(void (**hook)(void)) { (*hook)(); }
        void *volatile queued = poll;
    "#;
    let root = Project::from_c_with(source, &[]).root("poll");
    assert_eq!(root["stack"]["status"], "unbounded");
    assert_eq!(root["gaps"][0]["kind"], "unresolved-call");
}

/// The shape of an unoptimised `core::fmt`, where other calls come between making the arguments
/// and printing them.
#[test]
fn a_format_argument_stays_known_in_a_helper_of_its_own() {
    let source = r#"
        struct Formatter;
        struct argument { void *value; void (*fmt)(void *, struct Formatter *); };
        #define NAMED(symbol, declaration) KEEP declaration __asm__("_ZN" symbol "17h0123456789abcdefE"); declaration
        #define DISPLAY(type) "40_$LT$" type "$u20$as$u20$core..fmt..Display$GT$3fmt"
        NAMED(DISPLAY("A"), void light(void *value, struct Formatter *f)) { HOLD(200); }
        NAMED(DISPLAY("B"), void heavy(void *value, struct Formatter *f)) { HOLD(900); }
        NAMED("4core3fmt2rt8Argument3fmt", void one(struct argument *own)) { own->fmt(own->value, 0); }
        NAMED("4core3fmt5write", void all(void *out, void *vtable, const char *template, struct argument *next)) {
            while (*template++) one(next++);
        }
        struct argument elsewhere = {0, heavy};
        struct arguments { const char *template; struct argument *array; };
        KEEP void looks_at(struct arguments *own) { __asm__ volatile("svc 0" ::: "memory"); }
        KEEP void hands_on(struct arguments *own) { all(0, 0, own->template, own->array); }
        KEEP void formats(const char *template, struct argument *array) {
            struct arguments own = {template, array};
            looks_at(&own);
            hands_on(&own);
        }
        KEEP void prints(void) { formats("\xC0", (struct argument[]){{0, light}}); }
    "#;
    assert!((200..900).contains(&Project::from_c(source).bytes("prints", "bounded")));
}
