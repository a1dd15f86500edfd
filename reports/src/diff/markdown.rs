//! A diff as a comment on a pull request, in GitHub's and GitLab's Markdown.

use std::fmt::Write;

use super::sheet::SheetTable;
use super::{Diff, Tone};
use crate::text::code_span;

/// The headline and the main tables, with the others folded away. Each has `most` rows.
pub fn markdown(diff: &Diff, most: usize) -> String {
    let sheet = diff.sheet(most);
    let mut text = format!("### {}\n", sheet.headline);
    let (details, main): (Vec<_>, Vec<_>) = sheet.tables.iter().partition(|own| own.is_detail);
    main.iter().for_each(|own| table(&mut text, own));
    if !details.is_empty() {
        text += "\n<details><summary>More detail</summary>\n";
        details.iter().for_each(|own| table(&mut text, own));
        text += "\n</details>\n";
    }
    text
}

fn table(text: &mut String, table: &SheetTable) {
    _ = writeln!(text, "\n| {} | old | new | change | |", table.title);
    *text += "|:--|--:|--:|--:|:--|\n";
    for row in &table.rows {
        let name = if row.is_code {
            code_cell(&row.name)
        } else {
            row.name.clone()
        };
        let note = match row.tone {
            Tone::Broken if !row.note.is_empty() => format!("**{}**", row.note),
            _ => row.note.clone(),
        };
        _ = writeln!(
            text,
            "| {name} | {} | {} | {} | {note} |",
            row.old, row.new, row.change
        );
    }
}

/// In a table, a bar ends the cell even inside a code span.
fn code_cell(text: &str) -> String {
    // Renderers disagree on whether a backslash in front of an escaped bar undoes the escape.
    code_span(text).replace("\\|", "\\ |").replace('|', "\\|")
}
