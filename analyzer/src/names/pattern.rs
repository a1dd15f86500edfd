//! Patterns that select functions by name, and keep doing so after a recompile.

use std::fmt;

use super::{plain, without_clone_suffix};

/// A function name in which `*` stands for any text.
///
/// It may leave out leading modules, generic arguments, C++ parameters and the suffixes of
/// compiler-made copies: `walk` matches `tree::walk::<u8>` and `walk.part.0`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern(String);

impl Pattern {
    /// Any text is a valid pattern.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Whether the pattern selects the function with this demangled name.
    pub fn matches(&self, name: &str) -> bool {
        self.matches_spelling(name, |spelling| self.matches_ending(spelling))
    }

    /// The same, but no leading module may be left out.
    pub(crate) fn matches_in_full(&self, name: &str) -> bool {
        self.matches_spelling(name, |spelling| glob(&self.0, spelling))
    }

    /// The identifiers in it. A name that matches contains them all.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split(|c: char| !c.is_alphanumeric() && c != '_')
    }

    fn matches_spelling(&self, name: &str, matches: impl Fn(&str) -> bool) -> bool {
        // Most names fail here, before anything is allocated.
        if !self.words().all(|word| name.contains(word)) {
            return false;
        }
        let plain = plain(name);
        [name, without_clone_suffix(name), &plain, &as_path(&plain)]
            .into_iter()
            .any(matches)
    }

    fn matches_ending(&self, name: &str) -> bool {
        let qualified = name.rfind('>').unwrap_or(0);
        let starts = name
            .match_indices("::")
            .map(|(at, _)| at + 2)
            .filter(|&at| at > qualified);
        std::iter::once(0)
            .chain(starts)
            .any(|start| glob(&self.0, &name[start..]))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Spells `<Type>::method` and `<Type as Trait>::method` as `Type::method`.
fn as_path(plain: &str) -> String {
    match plain
        .strip_prefix('<')
        .and_then(|rest| rest.rsplit_once('>'))
    {
        Some((inside, method)) => inside.split(" as ").next().unwrap_or(inside).to_owned() + method,
        None => plain.to_owned(),
    }
}

fn glob(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else {
            return false;
        };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn a_pattern_survives_what_a_recompile_changes() {
        for (pattern, name) in [
            ("walk", "tree::walk::<u8>"),
            ("tree::walk", "app::tree::walk"),
            ("walk", "walk.constprop.0"),
            ("Tree::walk", "<app::Tree<u8>>::walk"),
            ("Tree::walk", "app::Tree<T>::walk"),
            ("Tree::fmt", "<app::Tree as core::fmt::Debug>::fmt"),
            ("Motor::step", "Motor::step(int)"),
            ("on_*", "app::on_tick"),
            (
                "<* as app::Filter>::apply",
                "<app::Gain as app::Filter>::apply",
            ),
        ] {
            assert!(
                Pattern::new(pattern).matches(name),
                "{pattern} should match {name}"
            );
        }
    }

    #[test]
    fn a_pattern_matches_whole_names_only() {
        for (pattern, name) in [
            ("walk", "sidewalk"),
            ("walk", "walk_all"),
            ("walk", "walk::{closure#0}"),
            ("walk", "call::<tree::walk>"),
            ("a*a", "a"),
        ] {
            assert!(
                !Pattern::new(pattern).matches(name),
                "{pattern} should not match {name}"
            );
        }
    }
}
