//! The main stack with interrupts nested.

use crate::project::{Project, assert_mentions};

const HANDLERS: &str = "
    #define PRIORITY(irq) ((volatile unsigned char *)0xE000E400)[irq]
    KEEP void uart(void) { HOLD(104); }
    KEEP void adc(void) { HOLD(200); }
    KEEP void timer(void) { HOLD(400); }
    KEEP void Default_Handler(void) { for (;;); }
    void reset(int);
    VECTORS(reset, [2 ... 6] = Default_Handler, [16] = uart, adc, timer, [19 ... 60] = Default_Handler)
";
const FRAME: u64 = 36;

fn system(project: &Project) -> (String, u64) {
    let system = &project.report()["system"];
    (
        system["status"].as_str().unwrap().to_owned(),
        system["bytes"].as_u64().unwrap(),
    )
}

fn with_reset(body: &str) -> Project {
    Project::from_c(&format!("{HANDLERS} KEEP void reset(int n) {{ {body} }}"))
}

#[test]
fn handlers_of_unknown_priority_all_nest() {
    let project = with_reset("");
    assert_eq!(system(&project), ("bounded".into(), 704 + 4 * FRAME));
    assert_mentions(
        &project.print(&["analyze", "app.elf"]),
        &["3 handlers are of unknown priority"],
    );
}

#[test]
fn handlers_of_one_priority_share_a_level() {
    let project = with_reset("PRIORITY(0) = 0x40; PRIORITY(1) = 0x80; PRIORITY(2) = 0x80;");
    assert_eq!(system(&project), ("assumed".into(), 504 + 3 * FRAME));
    assert_eq!(project.root("adc")["priority"], 0x80);
}

#[test]
fn a_priority_that_may_change_is_unknown() {
    for change in [
        "PRIORITY(1) = n;",
        "PRIORITY(n) = 0;",
        "if (n) PRIORITY(2) = 0x20;",
    ] {
        let project = with_reset(&format!("PRIORITY(1) = 0x80; PRIORITY(2) = 0x80; {change}"));
        assert_eq!(system(&project).1, 704 + 4 * FRAME, "{change}");
    }
}

#[test]
fn priorities_and_the_limit_can_be_configured() {
    let project = with_reset("");
    project.configure("system.limit = '1K'\n[[root]]\nname = 'uart'\npriority = 1\n[[root]]\nname = 'IRQ 2'\npriority = 1");
    assert_eq!(system(&project), ("assumed".into(), 600 + 3 * FRAME));
    assert_eq!(project.report()["system"]["limit"], 1024);
}

/// As CMSIS and the Pico SDK do it. `body` runs once the table is in RAM.
fn with_table_in_ram(body: &str) -> Project {
    Project::from_c(&format!(
        "{HANDLERS}
        #define VTOR (*(void **volatile *)0xE000ED08)
        void *in_ram[64] __attribute__((aligned(256))), *volatile chosen;
        KEEP void dma(void) {{ HOLD(800); }}
        KEEP void set_vector(int irq, void *handler) {{ VTOR[16 + irq] = handler; }}
        KEEP void reset(int n) {{
            for (int i = 0; i < n; i++) ((void *volatile *)in_ram)[i] = vectors[i];
            VTOR = in_ram;
            {body}
        }}"
    ))
}

#[test]
fn a_handler_that_is_installed_at_run_time_nests_too() {
    let (status, without) = system(&with_table_in_ram(""));
    assert_eq!(status, "bounded");
    for install in [
        "set_vector(5, dma);",
        "in_ram[21] = dma;",
        "in_ram[16 + n] = dma;",
    ] {
        let project = with_table_in_ram(install);
        assert_eq!(project.root("dma")["kind"], "handler", "{install}");
        let (status, bytes) = system(&project);
        assert_eq!(status, "bounded");
        assert!(bytes >= without + 800 + FRAME, "{install}");
    }
}

#[test]
fn an_installed_handler_that_is_not_known_has_to_be_named() {
    let project = with_table_in_ram("set_vector(5, chosen);");
    assert_eq!(system(&project).0, "unbounded");
    let check = project.run(&["check", "app.elf"]);
    assert_eq!(check.status, 1);
    assert_mentions(&check.stdout, &["installs a handler", "kind = \"handler\""]);
    project.configure("[[root]]\nname = 'dma'\nkind = 'handler'");
    assert_eq!(system(&project).0, "assumed");
}
