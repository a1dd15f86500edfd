//! Function names: demangling, shortening, and what a name says about its function.

mod pattern;
mod shorten;

use std::fmt::{self, Write};

pub use pattern::Pattern;
pub use shorten::shorten;

/// The name as the source spells it, without hashes. A name that is not mangled stays as it is.
pub(crate) fn demangle(symbol: &str) -> String {
    let mut name = Limited {
        text: String::with_capacity(symbol.len()),
        most: symbol.len() * MOST_GROWTH,
    };
    // Rust goes first, because its legacy names are valid C++ names too.
    let is_done = if let Ok(rust) = rustc_demangle::try_demangle(symbol)
        && is_rust(symbol)
    {
        write!(name, "{rust:#}").is_ok()
    } else {
        symbol.starts_with("_Z")
            && cpp_demangle::Symbol::new(symbol).is_ok_and(|cpp| {
                cpp.structured_demangle(&mut name, &Default::default())
                    .is_ok()
            })
    };
    if is_done {
        name.text
    } else {
        symbol.to_owned()
    }
}

/// A mangled name refers back to its own parts, so each few bytes can double its length.
const MOST_GROWTH: usize = 1000;

struct Limited {
    text: String,
    most: usize,
}

impl Write for Limited {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.text.push_str(more);
        (self.text.len() <= self.most)
            .then_some(())
            .ok_or(fmt::Error)
    }
}

/// Whether the symbol is in either of Rust's manglings. The legacy one ends in a hash.
pub(crate) fn is_rust(symbol: &str) -> bool {
    let ends_in_hash = |end: &[u8]| end.starts_with(b"17h") && end[19] == b'E';
    symbol.starts_with("_R")
        || symbol.starts_with("_ZN") && symbol.as_bytes().windows(20).rev().any(ends_in_hash)
}

/// The name without what a compiler appends to its copies: `.part.2`, `.constprop.0`, `.llvm.123`.
pub(crate) fn without_clone_suffix(name: &str) -> &str {
    if !name.contains('.') {
        return name;
    }
    if let Some((original, _)) = name.split_once(" [clone ") {
        return original;
    }
    let tail = name
        .rfind([':', '>', ')', '}'])
        .unwrap_or(1)
        .min(name.len());
    name.get(tail..)
        .and_then(|rest| rest.find('.'))
        .map_or(name, |dot| &name[..tail + dot])
}

/// The name without generic arguments, C++ parameters and clone suffix.
pub(crate) fn plain(name: &str) -> String {
    let (mut result, mut depth) = (String::new(), 0u32);
    let mut previous = ' ';
    for character in without_clone_suffix(name).chars() {
        let follows_name = previous.is_alphanumeric() || previous == '_' || previous == ':';
        match character {
            '<' | '(' if depth > 0 || follows_name => {
                if depth == 0 && result.ends_with("::") {
                    result.truncate(result.len() - 2);
                }
                depth += 1;
            }
            '>' | ')' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth == 0 => result.push(character),
            _ => {}
        }
        previous = character;
    }
    result
}

/// A pattern for the function that stays valid when its generic arguments or its copies change.
pub(crate) fn selector(name: &str) -> String {
    match dropped_type(name) {
        Some(_) if !name.starts_with('<') => without_clone_suffix(name).to_owned(),
        _ => plain(name),
    }
}

/// Whether the function belongs to `core` or `alloc`, or implements a trait for a reference.
pub(crate) fn is_standard_library(name: &str) -> bool {
    ["core::", "alloc::", "&", "dyn "]
        .iter()
        .any(|prefix| name.trim_start_matches('<').starts_with(prefix))
}

/// The parts of `<Type as Trait>::method` and `module::<impl Trait for Type>::method`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TraitMethod<'a> {
    pub self_type: &'a str,
    /// Without generic arguments.
    pub trait_path: &'a str,
    pub method: &'a str,
}

pub(crate) fn trait_method(name: &str) -> Option<TraitMethod<'_>> {
    let open = if name.starts_with('<') {
        0
    } else {
        name.find("::<impl ")? + 2
    };
    let (inside, rest) = split_at_depth_zero(&name[open + 1..], ">")?;
    let (self_type, trait_name) = match inside.strip_prefix("impl ") {
        Some(inside) => split_at_depth_zero(inside, " for ").map(|(a, b)| (b, a))?,
        None => split_at_depth_zero(inside, " as ")?,
    };
    let trait_path = trait_name.split('<').next()?;
    Some(TraitMethod {
        self_type,
        trait_path,
        method: without_clone_suffix(rest.strip_prefix("::")?),
    })
}

/// The parts of the name, if the path of its trait starts with `prefix`.
fn method_of<'a>(name: &'a str, prefix: &str) -> Option<TraitMethod<'a>> {
    // Most names fail here, which is far quicker.
    name.contains(prefix).then_some(())?;
    trait_method(name).filter(|found| found.trait_path.starts_with(prefix))
}

/// Splits at the first `separator` that is outside angle brackets.
pub(crate) fn split_at_depth_zero<'a>(
    text: &'a str,
    separator: &str,
) -> Option<(&'a str, &'a str)> {
    let mut depth = 0u32;
    let first = *separator.as_bytes().first()?;
    for at in memchr::memchr3_iter(b'<', b'>', first, text.as_bytes()) {
        let character = char::from(text.as_bytes()[at]);
        let is_arrow = character == '>' && text[..at].ends_with('-');
        match character {
            _ if is_arrow => {}
            _ if depth == 0 && text[at..].starts_with(separator) => {
                return Some((&text[..at], &text[at + separator.len()..]));
            }
            '<' => depth += 1,
            '>' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

/// The type that the function drops, if it is drop glue or a `Drop::drop`.
pub(crate) fn dropped_type(name: &str) -> Option<&str> {
    for glue in ["core::ptr::drop_in_place", "core::ptr::drop_glue"] {
        if let Some(arguments) = name.strip_prefix(glue) {
            let arguments = arguments.trim_start_matches("::").strip_prefix('<');
            return Some(
                arguments
                    .and_then(|a| split_at_depth_zero(a, ">"))
                    .map_or("_", |a| a.0),
            );
        }
    }
    method_of(name, "core::ops::drop::Drop")
        .filter(|found| found.trait_path == "core::ops::drop::Drop" && found.method == "drop")
        .map(|found| found.self_type)
}

/// Whether the function is the `fmt` of `Display`, `Debug` or one of their siblings.
pub(crate) fn is_formatter(name: &str) -> bool {
    method_of(name, "core::fmt::").is_some_and(|found| found.method == "fmt")
}

/// Whether the function is one of those, or belongs to `core::fmt`.
pub(crate) fn is_formatting(name: &str) -> bool {
    is_formatter(name) || is_in_core_fmt(name)
}

/// Whether the function is a method of `core::fmt::Write`.
pub(crate) fn is_writer(name: &str) -> bool {
    name.starts_with("core::fmt::Write::")
        || method_of(name, "core::fmt::Write")
            .is_some_and(|found| found.trait_path == "core::fmt::Write")
}

/// Whether the function belongs to the `core::fmt` module or to one of its types.
pub(crate) fn is_in_core_fmt(name: &str) -> bool {
    name.trim_start_matches('<').starts_with("core::fmt::")
}

/// A legacy symbol names only the type and the trait. An `impl` is in the crate of one of them.
pub(crate) fn crate_in_path(name: &str) -> Option<&str> {
    fn first_segment(path: &str) -> Option<&str> {
        let (start, _) = path.split_once("::")?;
        start
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    }
    let Some(method) = trait_method(name).filter(|_| name.starts_with('<')) else {
        return first_segment(name);
    };
    let candidates = [method.self_type, method.trait_path].map(first_segment);
    let candidates = candidates.into_iter().flatten();
    candidates.min_by_key(|&name| (name == "core", name == "alloc"))
}

/// Whether every panic of Rust passes through the function.
pub(crate) fn is_panic_entry(name: &str) -> bool {
    name.ends_with("rust_begin_unwind") || name == "core::panicking::panic_fmt"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mangling_is_read() {
        assert_eq!(
            demangle("_ZN4core3fmt5write17h0123456789abcdefE"),
            "core::fmt::write"
        );
        assert_eq!(demangle("_RNvNtCs1234_4core3fmt5write"), "core::fmt::write");
        assert_eq!(demangle("_ZN5Motor4stepEi"), "Motor::step(int)");
        assert_eq!(demangle("_ZN5Motor4stepEv"), "Motor::step()");
        assert_eq!(demangle("_Reset"), "_Reset");
    }

    #[test]
    fn plain_names_lose_arguments_and_suffixes() {
        assert_eq!(
            plain("sort::quicksort::<u32, fn(u8) -> u8>"),
            "sort::quicksort"
        );
        assert_eq!(plain("<Vec<u8> as Drop>::drop"), "<Vec as Drop>::drop");
        assert_eq!(plain("Motor::step(int) [clone .isra.0]"), "Motor::step");
        assert_eq!(plain("parse.part.2"), "parse");
        assert_eq!(plain(".Lhelper"), ".Lhelper");
    }

    #[test]
    fn a_legacy_name_shows_the_crate_of_its_impl() {
        for (name, expected) in [
            ("app::run", "app"),
            ("<app::Log as core::fmt::Debug>::fmt", "app"),
            ("<alloc::vec::Vec<T> as app::Sink>::put", "app"),
            (
                "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop",
                "alloc",
            ),
            ("<&T as core::fmt::Debug>::fmt", "core"),
        ] {
            assert_eq!(crate_in_path(name), Some(expected), "{name}");
        }
    }

    #[test]
    fn drops_are_known_in_every_spelling() {
        assert_eq!(
            dropped_type("core::ptr::drop_in_place<app::Log>"),
            Some("app::Log")
        );
        assert_eq!(
            dropped_type("core::ptr::drop_in_place::<Vec<u8>>"),
            Some("Vec<u8>")
        );
        assert_eq!(
            dropped_type("core::ptr::drop_glue::<fn() -> u8>"),
            Some("fn() -> u8")
        );
        assert_eq!(
            dropped_type("<a::B<T> as core::ops::drop::Drop>::drop"),
            Some("a::B<T>")
        );
        assert_eq!(
            dropped_type("a::<impl core::ops::drop::Drop for b::C>::drop"),
            Some("b::C")
        );
        assert_eq!(dropped_type("<app::Net as app::Link>::drop"), None);
        assert_eq!(
            dropped_type("app::call::<core::ptr::drop_in_place<u8>>"),
            None
        );
    }
}
