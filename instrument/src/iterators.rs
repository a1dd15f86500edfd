//! The standard library's functions in which a recursion may overflow.
//!
//! With `children.iter().map(visit).sum()`, the compiler may inline `visit` into `sum`, and leave no
//! function of the application on the cycle. Whoever calls an iterator that runs a closure must
//! expect a panic, so one on entry breaks no assumption.

const MODULES: [&str; 4] = [
    "core::iter::",
    "alloc::vec::in_place_collect::",
    "alloc::vec::spec_extend::",
    "alloc::vec::spec_from_iter",
];

/// Whether a demangled name is that of an iterator's method, or of what collects one.
pub(crate) fn is_iteration(name: &str) -> bool {
    let path = implemented_trait(name).unwrap_or(name);
    MODULES.iter().any(|module| path.starts_with(module))
}

/// What follows the `as` of `<Type as Trait>::method`.
fn implemented_trait(name: &str) -> Option<&str> {
    let (inside, mut depth) = (name.strip_prefix('<')?, 0_usize);
    for (index, character) in inside.char_indices() {
        match character {
            '<' => depth += 1,
            '>' if !inside[..index].ends_with('-') => depth = depth.checked_sub(1)?,
            ' ' if depth == 0 && inside[index..].starts_with(" as ") => {
                return Some(&inside[index + " as ".len()..]);
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_that_mentions_an_iterator_does_not_count() {
        for name in [
            "<u32 as core::iter::traits::accum::Sum>::sum::<app::Sizes>",
            "<Map<Iter<u8>, fn(u8) -> u8> as core::iter::traits::iterator::Iterator>::fold",
            "core::iter::adapters::try_process::<app::Nodes>",
            "<alloc::vec::Vec<u8> as alloc::vec::spec_from_iter::SpecFromIter<u8, I>>::from_iter",
        ] {
            assert!(is_iteration(name), "{name}");
        }
        for name in [
            "core::ptr::drop_in_place::<core::iter::adapters::map::Map<I, F>>",
            "<Guard<<u32 as core::iter::traits::accum::Sum>::sum::{closure#0}> as Drop>::drop",
            "<alloc::vec::Vec<u8>>::retain::<<u32 as core::iter::traits::accum::Sum>::sum>",
        ] {
            assert!(!is_iteration(name), "{name}");
        }
    }
}
