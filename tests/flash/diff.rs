//! `diff` shows what has changed, and only that.

use pulldown_cmark::{Event, Options, Parser};
use serde_json::json;

use crate::{HOSTILE_NAMES, Project, assert_contains, sensors};

fn two_builds(variant: &str) -> Project {
    let [old, new] = sensors(variant);
    let project = Project::with(&new);
    std::fs::copy(old, project.path("old.elf")).unwrap();
    project
}

#[test]
fn a_change_to_one_function_names_that_function() {
    // One variant for each mangling. The first outlines code too.
    for variant in ["v7m-oz-lto", "v7emf-o3-lto"] {
        let diff = two_builds(variant).json("diff old.elf app.elf");
        let (first, rest) = diff["by_symbol"].as_array().unwrap().split_first().unwrap();
        assert!(
            first["name"].as_str().unwrap().ends_with("::calibrate"),
            "{diff}"
        );
        assert!(first["change"].as_i64().unwrap() > 400, "{diff}");
        let is_small = |own: &serde_json::Value| own["change"].as_i64().unwrap().abs() <= 16;
        assert!(rest.iter().all(is_small), "{variant}: {rest:?}");
        assert_eq!(diff["ram"]["change"], 0);

        let reset = diff["stacks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|own| own["name"] == "Reset");
        assert!(reset.unwrap()["change"].as_i64().unwrap() > 0, "{diff}");
    }
}

#[test]
fn a_saved_report_stands_in_for_its_image() {
    let project = two_builds("v7m-oz-lto");
    let (expected, saved) = (
        project.json("diff old.elf app.elf"),
        project.json("flash old.elf"),
    );
    project.write("old.json", format!("{saved:#}"));
    assert_eq!(project.json("diff old.json app.elf"), expected);

    // Windows PowerShell redirects into UTF-16.
    let wide = format!("\u{feff}{saved:#}").replace('\n', "\r\n");
    project.write(
        "wide.json",
        Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert_eq!(project.json("diff wide.json app.elf"), expected);

    project.write("stacks.json", project.json("analyze old.elf").to_string());
    let diff = project.json("diff stacks.json app.elf");
    assert_eq!(
        (&diff["stacks"], &diff["flash"]),
        (&expected["stacks"], &json!(null))
    );

    let same = project.text("diff old.json old.elf");
    assert_contains(
        &same,
        "Flash unchanged, static RAM unchanged, stacks unchanged",
    );
}

fn saved_stack(name: &str, status: &str, total: u64) -> String {
    let roots = json!([{"name": name, "stack": {"status": status, "total": total, "limit": 512}}]);
    json!({"schema": 1, "roots": roots, "system": {"status": "bounded", "bytes": 8}}).to_string()
}

#[test]
fn a_stack_that_loses_its_bound_has_no_known_change() {
    let project = Project::with_causes();
    project.write("old.json", saved_stack("logger", "bounded", 400));
    project.write("new.json", saved_stack("logger", "unbounded", 100));
    let text = project.text("diff old.json new.json --format markdown");
    assert_contains(&text, "1 stack changed (1 unbounded)");
    assert_contains(
        &text,
        "| `logger` | 400 | > 100 | unknown | **now unbounded** |",
    );
}

#[test]
fn a_task_that_is_named_after_its_address_may_move() {
    let project = Project::with_causes();
    project.write("old.json", saved_stack("task at 0x8000404", "bounded", 400));
    project.write("new.json", saved_stack("task at 0x8000420", "bounded", 400));
    assert_eq!(project.json("diff old.json new.json")["stacks"], json!([]));
}

#[test]
fn any_other_file_is_refused_by_name() {
    let project = Project::with_causes();
    for (contents, cause) in [
        (
            "{\"schema\": 1, \"findings\": []}",
            "the JSON of `flash` or `analyze`",
        ),
        (
            "{\"schema\": 1, \"flash\": {\"us",
            "the JSON of `flash` or `analyze`",
        ),
        ("{\"schema\": 2}", "schema 2"),
        ("", "not an ELF file"),
    ] {
        project.write("bad.json", contents);
        let (_, error) = project.ends_with(2, "diff bad.json app.elf");
        assert_contains(&error, "bad.json");
        assert_contains(&error, cause);
    }
}

#[test]
fn names_stay_text_in_markdown() {
    let markdown = Project::with_hostile_names().text("diff plain.elf app.elf --format markdown");
    let (mut shown, mut markup) = (Vec::new(), String::new());
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Code(text) => shown.push(text.to_string()),
            Event::Html(html) | Event::InlineHtml(html) => markup += &html,
            _ => {}
        }
    }
    for (_, name) in HOSTILE_NAMES {
        assert!(shown.iter().any(|own| own == name), "{name}:\n{markdown}");
    }
    assert!(
        !markup.contains("img") && !markup.contains("<!--"),
        "{markup}"
    );
}

#[test]
fn dot_has_the_calls_with_their_names_escaped() {
    let dot = Project::with_hostile_names().text("why main app.elf --format dot");
    let id = |label: &str| {
        let line = dot
            .lines()
            .find(|own| own.contains(&format!("[label=\"{label}\\n")));
        line.expect(&dot).split_whitespace().next().unwrap()
    };
    let path = [
        "main",
        r#"<!--\"`&amp;amp;/* data */\\"#,
        "a|b",
        "</script><img src=x>",
    ]
    .map(id);
    for [caller, callee] in path.array_windows() {
        let arrow = dot
            .lines()
            .find(|own| own.contains(&format!("{caller} -> {callee} ")));
        assert_contains(arrow.expect(&dot), "color=red");
    }
    assert_contains(&dot, "label=\"main needs ");
    assert_eq!(dot.matches(" -> f").count(), 3, "{dot}");
}
