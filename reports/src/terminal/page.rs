//! Styled lines. All text passes through here, so no name from a file can steer the terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::text::printable;

pub(super) const PLAIN: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const ERROR: Style = AnsiColor::Red.on_default().bold();
pub(super) const HELP: Style = AnsiColor::Cyan.on_default();

#[derive(Default)]
pub(super) struct Page(String);

impl Page {
    /// Continues the current line.
    pub(super) fn put(&mut self, style: Style, text: &str) -> &mut Self {
        if !text.is_empty() {
            _ = write!(self.0, "{style}{}{style:#}", printable(text));
        }
        self
    }

    pub(super) fn end_line(&mut self) {
        self.0.truncate(self.0.trim_end_matches(' ').len());
        self.0.push('\n');
    }

    pub(super) fn line(&mut self, style: Style, text: &str) {
        self.put(style, text).end_line();
    }

    pub(super) fn labelled(&mut self, style: Style, label: &str, text: &str) {
        self.put(style, label).put(PLAIN, ": ").line(PLAIN, text);
    }

    pub(super) fn finish(self) -> String {
        self.0
    }
}
