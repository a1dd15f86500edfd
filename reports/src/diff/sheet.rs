//! A diff in words and tables, which the terminal, Markdown and HTML only have to draw.

use hopter_stack_analyzer::shorten;
use serde::Serialize;

use super::snapshot::Stack;
use super::{Change, Diff, StackChange, Total};
use crate::text::{counted, need, percent};
use crate::words::ShortNames;

#[derive(Serialize)]
pub(crate) struct Sheet {
    pub headline: String,
    /// None is empty.
    pub tables: Vec<SheetTable>,
}

#[derive(Serialize)]
pub(crate) struct SheetTable {
    /// What the rows are.
    pub title: &'static str,
    /// Whether it only explains the tables before it.
    pub is_detail: bool,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    pub name: String,
    /// Whether the name comes from the image.
    pub is_code: bool,
    pub old: String,
    pub new: String,
    pub change: String,
    pub tone: Tone,
    pub note: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tone {
    Better,
    Same,
    Worse,
    /// It no longer fits, or is no longer known to.
    Broken,
}

impl Diff {
    /// A table has `most` rows, and one more for the rest.
    pub(crate) fn sheet(&self, most: usize) -> Sheet {
        let totals = [("flash", &self.flash), ("static RAM", &self.ram)];
        let totals = totals
            .iter()
            .filter_map(|(name, own)| Some(total_row(name, own.as_ref()?)));
        let table = |title, is_detail, rows| SheetTable {
            title,
            is_detail,
            rows,
        };
        let mut tables = vec![
            table("memory", false, totals.collect()),
            table("stack", false, self.stacks.iter().map(stack_row).collect()),
            table("flash by symbol", false, rows(&self.by_symbol, most, true)),
            table("flash by cause", true, rows(&self.by_cause, most, false)),
            table("flash by crate", true, rows(&self.by_crate, most, false)),
            table("RAM by symbol", true, rows(&self.ram_by_symbol, most, true)),
        ];
        tables.retain(|table| !table.rows.is_empty());
        Sheet {
            headline: self.headline(),
            tables,
        }
    }

    fn headline(&self) -> String {
        let memory = |name: &str, total: &Option<Total>| match total {
            None => format!("{name} not compared"),
            Some(Total { change: 0, .. }) => format!("{name} unchanged"),
            Some(total) => format!("{name} {:+} B", total.change),
        };
        let count = |what: &str, test: fn(&Stack) -> bool| {
            let stacks = self.stacks.iter().filter_map(|own| own.new.as_ref());
            let count = stacks.filter(|own| test(own)).count();
            (count > 0).then(|| format!(" ({count} {what})"))
        };
        let stacks = match self.stacks.len() {
            0 => "stacks unchanged".to_owned(),
            changed => format!("{} changed", counted(changed, "stack")),
        };
        let trouble = count("over the limit", Stack::is_over)
            .or_else(|| count("unbounded", Stack::is_unbounded));
        format!(
            "{}, {}, {stacks}{}",
            memory("Flash", &self.flash),
            memory("static RAM", &self.ram),
            trouble.unwrap_or_default()
        )
    }
}

impl Row {
    fn new(name: String, old: Option<String>, new: Option<String>, change: i128) -> Self {
        let note = match (&old, &new) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "",
        };
        let (tone, change) = match change {
            ..0 => (Tone::Better, change.to_string()),
            0 => (Tone::Same, "0".to_owned()),
            _ => (Tone::Worse, format!("{change:+}")),
        };
        Self {
            name,
            is_code: true,
            old: old.unwrap_or_default(),
            new: new.unwrap_or_default(),
            change,
            tone,
            note: note.to_owned(),
        }
    }

    fn of_sizes(name: String, old: Option<u64>, new: Option<u64>) -> Self {
        let [from, to] = [old, new].map(|own| own.map(|bytes| bytes.to_string()));
        Self::new(name, from, to, super::difference(old, new))
    }

    fn against(mut self, used: u64, limit: Option<u64>) -> Self {
        let room = match limit {
            Some(limit) if used > limit => {
                self.tone = Tone::Broken;
                format!("{} over {limit}", used - limit)
            }
            Some(limit) => format!("{} of {limit}", percent(used, limit)),
            None => return self,
        };
        self.note = [self.note, room]
            .join(", ")
            .trim_start_matches(", ")
            .to_owned();
        self
    }
}

fn total_row(name: &str, total: &Total) -> Row {
    let row = Row::of_sizes(name.to_owned(), Some(total.old), Some(total.new));
    Row {
        is_code: false,
        ..row.against(total.new, total.capacity)
    }
}

fn stack_row(change: &StackChange) -> Row {
    let shown = |stack: &Stack| need(stack.status.0, stack.total);
    let [old, new] = [&change.old, &change.new].map(|own| own.as_ref().map(shown));
    let mut row = Row::new(shorten(&change.name), old, new, change.change.unwrap_or(0));
    if change.change.is_none() {
        row.change = "unknown".to_owned();
    }
    let Some(new) = &change.new else {
        return row;
    };
    if change
        .old
        .as_ref()
        .is_some_and(|old| old.status != new.status)
    {
        row.note = format!("now {}", crate::words::status(new.status.0));
    }
    if new.is_unbounded() {
        row.tone = Tone::Broken;
    }
    // A share of the limit would pass the known part off as the whole.
    row.against(
        new.total,
        new.limit.filter(|_| !new.is_unbounded() || new.is_over()),
    )
}

fn rows(changes: &[Change], most: usize, are_symbols: bool) -> Vec<Row> {
    let short = ShortNames::new(changes.iter().map(|own| own.name.as_str()));
    let name = |name: &str| {
        if are_symbols {
            short.of(name)
        } else {
            name.to_owned()
        }
    };
    let count = changes.len();
    let (first, rest) = changes.split_at(if count > most.saturating_add(1) {
        most
    } else {
        count
    });
    let mut rows: Vec<_> = (first.iter())
        .map(|own| Row::of_sizes(name(&own.name), own.old, own.new))
        .collect();
    if !rest.is_empty() {
        let sum = |side: fn(&Change) -> Option<u64>| {
            Some(rest.iter().filter_map(side).fold(0, u64::saturating_add))
        };
        let name = format!("{} more", rest.len());
        rows.push(Row {
            is_code: false,
            ..Row::of_sizes(name, sum(|own| own.old), sum(|own| own.new))
        });
    }
    rows
}
