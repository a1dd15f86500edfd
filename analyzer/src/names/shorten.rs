//! Names short enough for a table.

/// Shortens a demangled name: each path keeps the parts that a reader needs to recognise it.
///
/// ```
/// let name = "<alloc::vec::Vec<app::log::Entry> as core::ops::drop::Drop>::drop";
/// assert_eq!(hopter_stack_analyzer::shorten(name), "<Vec<Entry> as Drop>::drop");
/// ```
pub fn shorten(name: &str) -> String {
    let is_path =
        |c: char| matches!(c, '_' | ':' | '{' | '}' | '#' | '.' | '$') || c.is_alphanumeric();
    let mut result = String::with_capacity(name.len());
    let mut rest = name;
    while !rest.is_empty() {
        let (path, after_path) = rest.split_at(rest.find(|c| !is_path(c)).unwrap_or(rest.len()));
        // The function itself keeps its module. A type needs none.
        result += last_segments(path, if result.is_empty() { 2 } else { 1 });
        let (punctuation, after) =
            after_path.split_at(after_path.find(is_path).unwrap_or(after_path.len()));
        // Generic arguments need no `::` in front, but an `impl` block does.
        if after_path.starts_with('<')
            && !after_path.starts_with("<impl ")
            && result.ends_with("::")
        {
            result.truncate(result.len() - 2);
        }
        result += punctuation;
        rest = after;
    }
    result
}

/// The last `count` named segments. A closure has no name, so it keeps the function around it.
fn last_segments(path: &str, count: usize) -> &str {
    if path.starts_with("::") {
        return path;
    }
    let starts = (2..=path.len())
        .rev()
        .filter(|&at| path.as_bytes()[at - 2..at] == *b"::");
    let mut named = starts.filter(|&at| path[at..].starts_with(|c: char| c != '{'));
    named.nth(count - 1).map_or(path, |start| &path[start..])
}

#[cfg(test)]
mod tests {
    use super::shorten;

    #[test]
    fn names_keep_what_identifies_them() {
        assert_eq!(shorten("app::sensor::run"), "sensor::run");
        assert_eq!(
            shorten("app::sensor::run::{closure#0}"),
            "sensor::run::{closure#0}"
        );
        assert_eq!(
            shorten("core::ptr::drop_in_place::<app::Log>"),
            "ptr::drop_in_place<Log>"
        );
        assert_eq!(shorten("<core::fmt::Formatter>::pad"), "<Formatter>::pad");
        assert_eq!(
            shorten("core::num::<impl core::fmt::Debug for u8>::fmt"),
            "core::num::<impl Debug for u8>::fmt"
        );
        assert_eq!(shorten("parse.part.0"), "parse.part.0");
    }
}
