//! Names and numbers as text, the same in every format.

use hopter_stack_analyzer::Status;

/// The text with its control characters spelled out.
pub fn printable(text: &str) -> String {
    if text
        .bytes()
        .fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
    {
        return text.to_owned();
    }
    let mut shown = String::with_capacity(text.len());
    for own in text.chars() {
        let changes_direction = matches!(own, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if own.is_control() || changes_direction {
            shown.extend(own.escape_default());
        } else {
            shown.push(own);
        }
    }
    shown
}

/// A span of Markdown that shows any text as it is.
pub(crate) fn code_span(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let is_padded = longest_run > 0 || text.is_empty();
    let space = if is_padded { " " } else { "" };
    format!("{fence}{space}{}{space}{fence}", printable(text))
}

/// What a stack needs. An unbounded one needs more than is known.
pub(crate) fn need(status: Status, bytes: u64) -> String {
    match status {
        Status::Unbounded => format!("> {bytes}"),
        Status::Bounded | Status::Assumed => bytes.to_string(),
    }
}

/// `1 error`, `2 errors`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `12.5%`. Nothing is a share of nothing, and a small share is not shown as none.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole as f64 {
        _ if whole == 0 => String::new(),
        share if share > 0.0 && share < 0.05 => "<0.1%".to_owned(),
        share => format!("{share:.1}%"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_steer_the_terminal() {
        assert_eq!(
            super::printable("a\x1b[2J\nb\u{e9}"),
            "a\\u{1b}[2J\\nb\u{e9}"
        );
    }
}
