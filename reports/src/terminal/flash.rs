//! The output of `flash`: the totals, what safety costs, and a table for each view.

use std::cmp::Reverse;

use hopter_stack_analyzer::{Cause, Pattern, Reason, Share, Symbol, shorten};

use super::page::{ERROR, FAINT, HELP, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::flash::{Usage, View, meaning};
use crate::text::percent;
use crate::words;

/// Which tables `flash` shows.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Tables {
    /// None gives an overview.
    pub views: Vec<View>,
    /// Whether they divide up RAM, not flash.
    pub of_ram: bool,
    /// The most rows of a table. The rest share one more.
    pub rows: Option<usize>,
}

/// The totals and the tables.
pub fn flash(usage: &Usage<'_>, tables: &Tables) -> String {
    let (footprint, mut page) = (usage.footprint, Page::default());
    page.put(STRONG, &words::relative(usage.elf, usage.base))
        .line(FAINT, ", sizes in bytes");
    page.end_line();
    totals(&mut page, usage);
    instrumentation(&mut page, usage);

    let (shares, overview) = if tables.of_ram {
        (&footprint.ram, &[View::Section, View::Crate, View::Symbol])
    } else {
        (&footprint.flash, &[View::Cause, View::Crate, View::Symbol])
    };
    let is_overview = tables.views.is_empty();
    let rows = tables.rows.unwrap_or(if is_overview { 10 } else { 40 });
    for &view in if is_overview {
        overview
    } else {
        &tables.views[..]
    } {
        let rows = match view {
            View::Cause => tables.rows.unwrap_or(Cause::ALL.len()),
            _ => rows,
        };
        page.end_line();
        view_table(&mut page, usage, shares, view, rows);
    }
    if is_overview && !tables.of_ram {
        generics(&mut page, usage, tables.rows.unwrap_or(5));
        page.end_line();
        let hint =
            "`--by VIEW` shows more rows, and `--why SYMBOL` what keeps a symbol in the image.";
        page.line(FAINT, hint);
    }
    page.finish()
}

/// Why no capacity was taken from a linker script. It belongs on stderr.
pub fn flash_warnings(usage: &Usage<'_>) -> String {
    let mut page = Page::default();
    for warning in &usage.memory.warnings {
        page.labelled(WARNING, "warning", warning);
    }
    page.finish()
}

fn totals(page: &mut Page, usage: &Usage<'_>) {
    let (footprint, memory) = (usage.footprint, usage.memory);
    let columns = ["used", "capacity", "free", "full"].map(Right);
    let [used, capacity, free, full] = columns;
    let mut table = Table::new([Left(""), used, capacity, free, full, Left("")]);
    let mut row = |style, name: &str, used: u64, capacity: Option<u64>, note: &str| {
        let free = capacity.map(|capacity| i128::from(capacity) - i128::from(used));
        let is_over = free.is_some_and(|free| free < 0);
        table.row([
            (style, name.to_owned()),
            (style, used.to_string()),
            (
                PLAIN,
                capacity.map_or("unknown".to_owned(), |own| own.to_string()),
            ),
            (
                if is_over { ERROR } else { PLAIN },
                free.map(|own| own.to_string()).unwrap_or_default(),
            ),
            (
                if is_over { ERROR } else { PLAIN },
                capacity.map(|own| percent(used, own)).unwrap_or_default(),
            ),
            (FAINT, note.to_owned()),
        ]);
    };
    row(
        STRONG,
        "flash",
        footprint.flash_used(),
        memory.flash_capacity,
        "",
    );
    row(
        STRONG,
        "static RAM",
        footprint.ram_used(),
        memory.ram_capacity,
        "",
    );
    // With one region of each kind, their rows would repeat the totals.
    for region in memory.regions.iter().filter(|_| memory.regions.len() > 2) {
        let note = if region.holds_stack {
            "holds the stack"
        } else {
            ""
        };
        let name = format!("region {}", region.name);
        row(PLAIN, &name, region.used(), Some(region.length), note);
    }
    table.write(page);
    page.end_line();
    if let Some(script) = &memory.script {
        let script = words::relative(script, usage.base);
        page.line(FAINT, &format!("The regions are those of {script}."));
    } else if memory.flash_capacity.is_none() {
        let hint = "`--memory FILE` takes the capacity from a linker script, and `[flash]` takes a `capacity`.";
        page.line(FAINT, hint);
    }
}

fn instrumentation(page: &mut Page, usage: &Usage<'_>) {
    let cost = usage.footprint.instrumentation();
    if cost.total() == 0 {
        page.line(PLAIN, "The image has no unwinding and no stack guards.");
        return;
    }
    let share = percent(cost.total(), usage.footprint.flash_used());
    page.put(PLAIN, "Unwinding and stack guards cost ")
        .put(STRONG, &format!("{} B, {share}", cost.total()))
        .line(
            PLAIN,
            &format!(
                " of the image: {} B fixed, {} B growing with the code.",
                cost.fixed, cost.growing
            ),
        );
}

fn view_table(page: &mut Page, usage: &Usage<'_>, shares: &[Share], view: View, most: usize) {
    let mut rows = Vec::from_iter(usage.totals(shares, view));
    rows.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let whole = rows.iter().map(|(_, bytes)| bytes).sum();
    let rest = rows.split_off(if rows.len() > most.saturating_add(1) {
        most
    } else {
        rows.len()
    });
    let mut table = Table::new([
        Right("bytes"),
        Right("share"),
        Left(""),
        Left(view.name()),
        Left(""),
    ]);
    let mut row = |style, name: String, bytes: u64, note: &str| {
        table.row([
            (PLAIN, bytes.to_string()),
            (PLAIN, percent(bytes, whole)),
            (HELP, bar(bytes, whole)),
            (style, name),
            (FAINT, note.to_owned()),
        ]);
    };
    let short = words::ShortNames::new(rows.iter().map(|(name, _)| name.as_str()));
    for &(ref name, bytes) in &rows {
        let mut causes = Cause::ALL.iter().filter(|_| view == View::Cause);
        let note = causes
            .find(|cause| cause.name() == name)
            .map(|&cause| meaning(cause));
        let name = if view == View::Symbol {
            short.of(name)
        } else {
            name.clone()
        };
        row(STRONG, name, bytes, note.unwrap_or_default());
    }
    if !rest.is_empty() {
        let bytes = rest.iter().map(|(_, bytes)| bytes).sum();
        row(FAINT, format!("{} more", rest.len()), bytes, "");
    }
    table.write(page);
}

fn bar(part: u64, whole: u64) -> String {
    const WIDTH: u64 = 12;
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (8 * WIDTH * part).div_ceil(whole.max(1)) as usize;
    let bar = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
    format!("{bar:width$}", width = WIDTH as usize)
}

fn generics(page: &mut Page, usage: &Usage<'_>, most: usize) {
    let (generics, whole) = (&usage.footprint.generics, usage.footprint.flash_used());
    if generics.is_empty() || most == 0 {
        return;
    }
    let mut table = Table::new([
        Right("bytes"),
        Right("share"),
        Right("copies"),
        Left("generic function"),
    ]);
    for generic in generics.iter().take(most) {
        table.row([
            (PLAIN, generic.bytes.to_string()),
            (PLAIN, percent(generic.bytes, whole)),
            (PLAIN, generic.copies.to_string()),
            (STRONG, shorten(&generic.name)),
        ]);
    }
    page.end_line();
    table.write(page);
}

/// For each symbol that the pattern selects, what keeps it in the image. `None` if there is none.
pub fn flash_reasons(usage: &Usage<'_>, pattern: &Pattern, most: usize) -> Option<String> {
    let (all, mut page) = (&usage.footprint.symbols, Page::default());
    let is_named = |name: &str| pattern.matches(name) || pattern.matches(&shorten(name));
    let is_selected =
        |own: &&Symbol| is_named(&own.name) || own.aliases.iter().any(|alias| is_named(alias));
    let mut selected: Vec<_> = all.iter().filter(is_selected).collect();
    selected.sort_by_key(|symbol| Reverse(symbol.bytes));
    for (index, &symbol) in selected.iter().take(most).enumerate() {
        if index > 0 {
            page.end_line();
        }
        page.put(STRONG, &symbol.name)
            .line(PLAIN, &format!(" takes {} B", symbol.bytes));
        let keeper = |own: &&Symbol| own.reason.keeper().map(|index| &all[index]);
        for link in std::iter::successors(Some(symbol), keeper) {
            let name = keeper(&link).map(|keeper| shorten(&keeper.name));
            let words = match link.reason {
                Reason::CalledBy(_) => "  called by ",
                Reason::UsedBy(_) => "  used by   ",
                Reason::Root if link.address == symbol.address => "  where the processor starts",
                Reason::Root => continue,
                _ => "  to which no reference was found; the linker script may keep it",
            };
            page.put(FAINT, words)
                .line(PLAIN, &name.unwrap_or_default());
        }
    }
    if selected.len() > most {
        page.end_line();
        let hint = format!(
            "{} more match; `--top N` shows them.",
            selected.len() - most
        );
        page.line(FAINT, &hint);
    }
    (!selected.is_empty()).then(|| page.finish())
}
