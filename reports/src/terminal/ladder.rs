//! The output of `flash --ladder`.

use super::page::{FAINT, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::flash::{Ladder, Rung};

/// One row for each rung, with what it adds to the last one below it that was built.
pub fn ladder(ladder: &Ladder) -> String {
    let mut table = Table::new([
        Left("rung"),
        Right("flash"),
        Right("adds"),
        Right("static RAM"),
        Right("adds"),
        Right("instrumentation"),
        Left(""),
    ]);
    let mut below: Option<&Rung> = None;
    for rung in &ladder.rungs {
        let figure =
            |bytes: Option<u64>| (PLAIN, bytes.map(|own| own.to_string()).unwrap_or_default());
        let added = |of: fn(&Rung) -> Option<u64>| {
            let both = of(rung).zip(below.and_then(of));
            let text =
                both.map(|(own, below)| format!("{:+}", i128::from(own) - i128::from(below)));
            (STRONG, text.unwrap_or_default())
        };
        let note = rung.flash.map_or("does not build", |_| "");
        table.row([
            (STRONG, rung.name.clone()),
            figure(rung.flash),
            added(|own| own.flash),
            figure(rung.ram),
            added(|own| own.ram),
            figure(rung.instrumentation),
            (WARNING, note.to_owned()),
        ]);
        below = rung.flash.map(|_| rung).or(below);
    }
    let mut page = Page::default();
    table.write(&mut page);
    page.end_line();
    page.line(
        FAINT,
        "Sizes are bytes. The instrumentation is what `flash` reads from that build alone.",
    );
    page.finish()
}
