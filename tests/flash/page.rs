//! The HTML report in headless Chromium, used with the mouse and the keyboard.

use serde_json::json;
use testkit::Browser;

use crate::{HOSTILE_NAMES, Project, assert_contains};

const BOXES: &str = ".flame .box";

fn open(project: &Project, options: &str) -> Browser {
    project.text(&format!("report app.elf -o report.html{options}"));
    let mut browser = Browser::start();
    browser.open(&project.path("report.html"));
    browser
}

fn search(browser: &mut Browser, text: &str) -> Vec<String> {
    browser.press("/");
    text.chars().for_each(|key| browser.press(&key.to_string()));
    browser.texts(".results td:first-child")
}

/// Starting a browser is slow, so one test goes through the whole page.
#[test]
fn the_page_can_be_read_zoomed_and_searched() {
    let project = Project::with(testkit::image("rust-drops-v7m-oz-lto").elf());
    project.write(
        "hopter-stack.toml",
        "[[root]]\nname = 'inlined_drop'\nlimit = 64\n",
    );
    let browser = &mut open(&project, "");
    let (analysis, flash) = (
        project.json("analyze app.elf"),
        project.json("flash app.elf"),
    );
    let mut roots = analysis["roots"].as_array().unwrap().iter();
    let root = roots.find(|own| own["name"] == "inlined_drop").unwrap();

    assert_contains(&browser.texts("#verdict")[0], "Check failed");
    assert_contains(&browser.texts(".finding")[0], "stack-budget");
    let row = browser.texts(".stacks tbody tr:first-child td");
    assert_contains(&row[0], "over its limit");
    assert_eq!(row[1].replace(',', ""), root["stack"]["total"].to_string());
    assert_eq!(
        browser.texts(".figure")[0].replace(',', ""),
        format!("{} B", flash["flash"]["used"])
    );

    flame_graph(browser, root["path"].as_array().unwrap().len());
    treemap(browser, flash["by_cause"].as_object().unwrap().len());

    assert_eq!(search(browser, "INLINED_drop"), ["inlined_drop"]);
    browser.click(".results button", "inlined_drop");
    assert_eq!(
        browser.texts(".detail ul:first-of-type li"),
        ["measure_all::measure_one"]
    );

    looks(browser);
    assert_eq!(browser.complaints(), [""; 0]);
}

fn flame_graph(browser: &mut Browser, deepest_frames: usize) {
    browser.click(".stacks button", "inlined_drop");
    assert_eq!(browser.texts(".flame .deepest").len(), deepest_frames);
    assert!(!browser.texts(".flame .deepest.drop").is_empty());
    let whole = browser.texts(BOXES);
    browser.click(".flame .box:nth-child(2)", "");
    assert_eq!(browser.texts("#depth .trail button").len(), 2);
    let zoomed = browser.texts(BOXES);
    assert_eq!(zoomed[0], whole[1]);

    browser.press("Escape");
    assert_eq!(browser.texts(BOXES), whole);
    browser.press("ArrowDown");
    browser.press("Enter");
    assert_eq!(browser.texts(BOXES), zoomed);
}

fn treemap(browser: &mut Browser, causes: usize) {
    assert_eq!(browser.texts(".tile").len(), causes);
    let covered = browser.evaluate(
        "{ const area = own => { const box = own.getBoundingClientRect(); return box.width * box.height };
           const tiles = [...document.querySelectorAll('.tile')].map(area);
           tiles.reduce((a, b) => a + b) / area(document.querySelector('.treemap')) }",
    );
    assert!((covered.as_f64().unwrap() - 1.0).abs() < 0.01, "{covered}");
    browser.click("#flash .choice button", "By crate");
    browser.click(".tile", "drops");
    assert_eq!(
        browser.texts("#flash .trail button"),
        ["all flash", "drops"]
    );
    assert!(
        browser
            .texts(".groups td")
            .contains(&"drop-glue".to_owned())
    );
}

fn looks(browser: &mut Browser) {
    let backgrounds = ["light", "dark"].map(|scheme| {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        browser.call("Emulation.setEmulatedMedia", features);
        browser.evaluate("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(backgrounds[0], backgrounds[1]);
    browser.resize(360, 740);
    let overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
    assert_eq!(browser.evaluate(overflow), 0);
}

#[test]
fn names_stay_text_in_the_page() {
    let project = Project::with_hostile_names();
    let mut browser = open(&project, " --baseline plain.elf");
    browser.click(".stacks button", "Reset");
    for place in [".flame .label", ".results button", "#changes code"] {
        let shown = browser.texts(place);
        for (_, name) in HOSTILE_NAMES {
            assert!(
                shown.iter().any(|own| own == name),
                "{name} in {place}: {shown:?}"
            );
        }
    }
    assert_eq!(search(&mut browser, "a|b"), ["a|b"]);
    assert_eq!(browser.texts("img"), [""; 0]);
    assert_eq!(browser.complaints(), [""; 0]);

    // The same watch does notice a page that misbehaves.
    browser.evaluate("console.error('noticed')");
    assert_contains(&browser.complaints().concat(), "noticed");
}

#[test]
fn the_report_never_replaces_its_own_input() {
    let project = Project::with_causes();
    let (_, error) = project.ends_with(2, "report app.elf -o ./app.elf");
    assert_contains(&error, "would replace app.elf");
    let (_, error) = project.ends_with(2, "report app.elf -o absent/report.html");
    assert_contains(&error, "absent/report.html");
}
