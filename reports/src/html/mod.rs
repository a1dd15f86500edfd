//! The whole review as one HTML file, which needs nothing else to be shown.
//!
//! The files in `page/` draw it from one block of JSON. They make elements and set their text, and
//! never parse markup, so nothing in an image can become part of the page.

mod data;
mod findings;

use hopter_stack_linter::Verdict;

use crate::Subject;
use crate::diff::Diff;
use crate::flash::Usage;

const PAGE: &str = include_str!("page/index.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPTS: [&str; 8] = [
    include_str!("page/elements.js"),
    include_str!("page/summary.js"),
    include_str!("page/flame.js"),
    include_str!("page/treemap.js"),
    include_str!("page/functions.js"),
    include_str!("page/findings.js"),
    include_str!("page/diff.js"),
    include_str!("page/main.js"),
];

/// The page. It has a flame graph if the analysis has its call graph.
pub fn report(
    subject: &Subject<'_>,
    usage: &Usage<'_>,
    verdict: &Verdict,
    diff: Option<&Diff>,
) -> String {
    let data = serde_json::to_string(&data::Data::new(subject, usage, verdict, diff));
    // Only a `<` can end a script element, and JSON has none outside its strings.
    let data = data
        .expect("plain structs always serialize")
        .replace('<', "\\u003c");
    // The data goes in last, so that no name is taken for a placeholder.
    PAGE.replace("/* style */", STYLE)
        .replace("/* script */", &SCRIPTS.join("\n"))
        .replace("/* data */", &data)
}
