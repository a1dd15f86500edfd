//! The results, for people and for programs.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};

pub(crate) struct Row {
    pub name: String,
    /// What `reference` is a figure of.
    pub against: &'static str,
    pub unit: Unit,
    pub ours: u64,
    pub reference: u64,
    /// The target for `ours / reference`.
    pub most: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Microseconds,
    Bytes,
}

impl Unit {
    pub(crate) fn show(self, amount: u64) -> String {
        match self {
            Self::Microseconds => format!("{:.0} ms", amount as f64 / 1e3),
            Self::Bytes => format!("{:.1} MB", amount as f64 / 1e6),
        }
    }
}

pub(crate) fn json(rows: &[Row]) -> Value {
    let field = |row: &Row| {
        (
            row.name.clone(),
            json!({"ours": row.ours, "reference": row.reference}),
        )
    };
    Value::Object(rows.iter().map(field).collect())
}

pub(crate) fn markdown(setting: &str, rows: &[Row]) -> String {
    let mut text = String::from(
        "| Figure | Ours | Reference | | Ratio | Target |\n|---|--:|--:|---|--:|---|\n",
    );
    for row in rows {
        let Row {
            name,
            against,
            most,
            ..
        } = row;
        let (ours, reference) = (row.unit.show(row.ours), row.unit.show(row.reference));
        let ratio = row.ours as f64 / row.reference as f64;
        let verdict = if ratio <= *most { "met" } else { "**missed**" };
        _ = writeln!(
            text,
            "| `{name}` | {ours} | {reference} | {against} | {ratio:.3} | {most}, {verdict} |"
        );
    }
    text + "\n" + setting
}

/// Prints the figures, and puts them in place of those in the manual.
pub(crate) fn update_docs(setting: &str, rows: &[Row]) {
    const START: &str = "<!-- figures -->\n";
    const END: &str = "\n<!-- end of figures -->";
    let figures = markdown(setting, rows);
    println!("{figures}");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/speed.md");
    let page = std::fs::read_to_string(&path).expect("the manual has a page on speed");
    let parts = page.split_once(START).zip(page.split_once(END));
    let ((before, _), (_, after)) = parts.expect("the page marks its figures");
    std::fs::write(path, [before, START, &figures, END, after].concat()).expect("it is writable");
}
