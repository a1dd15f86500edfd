//! The output of `diff`.

use super::page::{ERROR, FAINT, GOOD, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::diff::{Diff, Tone};

/// The headline, and a table of at most `most` rows for each kind of change.
pub fn diff(diff: &Diff, most: usize) -> String {
    let (sheet, mut page) = (diff.sheet(most), Page::default());
    page.line(STRONG, &sheet.headline);
    for own in sheet.tables {
        let [change, old, new] = ["change", "old", "new"].map(Right);
        let mut table = Table::new([change, old, new, Left(own.title), Left("")]);
        for row in own.rows {
            let (change, note) = match row.tone {
                Tone::Better => (GOOD, FAINT),
                Tone::Same => (PLAIN, FAINT),
                Tone::Worse => (WARNING, FAINT),
                Tone::Broken => (ERROR, ERROR),
            };
            // Equal widths line the tables up under each other.
            table.row([
                (change, format!("{:>7}", row.change)),
                (PLAIN, format!("{:>7}", row.old)),
                (PLAIN, format!("{:>7}", row.new)),
                (STRONG, row.name),
                (note, row.note),
            ]);
        }
        page.end_line();
        table.write(&mut page);
    }
    page.finish()
}
