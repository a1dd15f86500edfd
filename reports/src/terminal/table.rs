//! Aligned columns.

use anstyle::Style;

use super::page::{FAINT, PLAIN, Page};
use crate::text::printable;

/// Longer text loses its middle, except in the last column.
const WIDEST: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Column {
    Left(&'static str),
    Right(&'static str),
}

pub(super) struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[(Style, String); N]>,
}

impl<const N: usize> Table<N> {
    pub(super) fn new(columns: [Column; N]) -> Self {
        let titles =
            columns.map(|(Column::Left(title) | Column::Right(title))| (FAINT, title.to_owned()));
        Self {
            columns,
            rows: vec![titles],
        }
    }

    pub(super) fn row(&mut self, mut cells: [(Style, String); N]) {
        for (_, text) in &mut cells[..N - 1] {
            *text = abridge(&printable(text));
        }
        self.rows.push(cells);
    }

    /// A column that is empty in every row is left out.
    pub(super) fn write(&self, page: &mut Page) {
        let width = |column: usize| {
            self.rows
                .iter()
                .map(|row| row[column].1.chars().count())
                .max()
                .unwrap_or(0)
        };
        let is_used = |&column: &usize| self.rows[1..].iter().any(|row| !row[column].1.is_empty());
        let shown: Vec<_> = (0..N)
            .filter(is_used)
            .map(|column| (column, width(column)))
            .collect();
        for row in &self.rows {
            for &(column, width) in &shown {
                let (style, text) = &row[column];
                let padding = " ".repeat(width - text.chars().count());
                match self.columns[column] {
                    Column::Left(_) => page.put(PLAIN, "  ").put(*style, text).put(PLAIN, &padding),
                    Column::Right(_) => {
                        page.put(PLAIN, "  ").put(PLAIN, &padding).put(*style, text)
                    }
                };
            }
            page.end_line();
        }
    }
}

fn abridge(text: &str) -> String {
    let Some(excess) = text.chars().count().checked_sub(WIDEST + 1) else {
        return text.to_owned();
    };
    let head = WIDEST * 2 / 3;
    text.chars()
        .take(head)
        .chain(['…'])
        .chain(text.chars().skip(head + excess + 2))
        .collect()
}
