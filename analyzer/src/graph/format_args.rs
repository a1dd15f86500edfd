//! The one place where `core::fmt` calls through an array: the arguments of `format_args!`.
//!
//! `core::fmt::write` takes a template and a pointer to pairs of a value and its formatting
//! function. The array has no length. The template says which of its elements are used.

use super::context::{Chain, Start, Traced};
use crate::flow::{Callee, Value};
use crate::image::Image;
use crate::names::{self, Pattern};
use crate::pointers::{Answer, Cause, Origin, Path, Trust};
use crate::program::Program;

const MOST_ARGUMENTS: u16 = 256;

/// For each function and site, whether it belongs to `core::fmt::write`.
pub(super) fn sites_in_write(program: &Program<'_>) -> Vec<Vec<bool>> {
    program.all_sites_within("fmt", |name| {
        ["core::fmt::write", "core::fmt::run"].contains(&names::without_clone_suffix(name))
    })
}

/// The way from the values at a call in `core::fmt::write` to the pointer that is called. The call
/// through the pointer may be in a helper: `Argument::fmt`, or an outlined fragment.
pub(super) fn way_to_pointer(
    program: &Program<'_>,
    chain: &mut Chain<'_>,
    origin: Origin,
) -> Option<(Value, Start)> {
    let (site, direct) = (
        &program.flow(origin.function).sites[origin.site],
        chain.start(Path::direct(Trust::Frozen), Vec::new()),
    );
    let helper = match site.callee {
        Callee::Computed(target) => return Some((target, direct)),
        Callee::Known(helper) => helper,
    };
    program
        .flow(helper)
        .sites
        .iter()
        .enumerate()
        .find_map(|(index, inner)| {
            let Callee::Computed(target) = inner.callee else {
                return None;
            };
            let trace = chain.trace(
                Origin {
                    function: helper,
                    site: index,
                    element: None,
                },
                target,
                direct,
            );
            let (register, path) = chain.queries(&trace).next()?;
            let path = path.clone();
            Some((site.state.register(register), chain.start(path, Vec::new())))
        })
}

/// What the call in `Argument::fmt` reaches, if that is one. An unoptimised `core` does not inline
/// it, and its pointer is then as frozen as it is in `core::fmt::write`.
pub(super) fn in_helper(
    program: &Program<'_>,
    chain: &mut Chain<'_>,
    origin: Origin,
    target: Value,
) -> Option<Answer> {
    let function = &program.functions[origin.function];
    let is_helper = |name: &str| Pattern::new("core::fmt::rt::Argument::fmt").matches_in_full(name);
    (function.is_in_core_fmt() && function.any_name(is_helper)).then_some(())?;
    let start = chain.start(Path::direct(Trust::Frozen), Vec::new());
    let trace = chain.trace(origin, target, start);
    let answer = functions_at(program, chain, &trace);
    (answer.unknowns.is_empty() && !answer.words.is_empty()).then_some(answer)
}

/// A frozen path ends at any constants. Only functions can be called.
fn functions_at(program: &Program<'_>, chain: &mut Chain<'_>, trace: &Traced) -> Answer {
    let mut answer = chain.complete(trace);
    answer
        .words
        .retain(|&(word, _)| program.functions.pointed_to(word).is_some());
    answer
}

/// What the call reaches for each argument. `None` if it is not the call through the array.
pub(super) fn formatters(
    program: &Program<'_>,
    chain: &mut Chain<'_>,
    origin: Origin,
    (value, start): (Value, Start),
) -> Option<Vec<(u16, Answer)>> {
    let trace = |chain: &mut Chain<'_>, element| {
        chain.trace(
            Origin {
                element: Some(element),
                ..origin
            },
            value,
            start,
        )
    };
    let first = trace(chain, 0);
    first.selects_element.then_some(())?;
    let answer = |chain: &mut Chain<'_>, element| {
        let trace = trace(chain, element);
        functions_at(program, chain, &trace)
    };
    let mut found = Vec::new();
    if let Some(elements) = used_elements(program.image, chain, &first) {
        found.extend(
            elements
                .into_iter()
                .map(|element| (element, answer(chain, element))),
        );
    } else {
        // Without a template the array ends where its functions do. A width or a precision is
        // an element without one, so a few may be missing in a row.
        let mut misses = 0;
        for element in 0..MOST_ARGUMENTS {
            let answer = answer(chain, element);
            misses = if answer.words.is_empty() {
                misses + 1
            } else {
                0
            };
            let is_lost = answer
                .unknowns
                .iter()
                .any(|unknown| unknown.cause != Cause::Unwritten);
            found.extend((misses == 0 || element == 0 && is_lost).then_some((element, answer)));
            if misses == 3 {
                break;
            }
        }
    }
    // With several templates, an element may be left over in a slot that this path did not write.
    let is_any_known = found.iter().any(|(_, answer)| !answer.words.is_empty());
    for (_, answer) in &mut found {
        answer
            .unknowns
            .retain(|unknown| unknown.cause != Cause::Unwritten || !is_any_known);
    }
    Some(found)
}

/// The template is the argument just before the array.
fn used_elements(image: &Image<'_>, chain: &mut Chain<'_>, first: &Traced) -> Option<Vec<u16>> {
    let [(array, path)] = chain.queries(first).collect::<Vec<_>>()[..] else {
        return None;
    };
    (path.steps.len() == 1 && (1..=3).contains(&array)).then_some(())?;
    let templates = chain.follow_argument(array - 1, Path::direct(Trust::Frozen));
    templates.unknowns.is_empty().then_some(())?;
    let mut elements = Vec::new();
    // A null template is the `None` of an `Option<Arguments>`, whose other word is garbage.
    for &(template, _) in templates
        .words
        .iter()
        .filter(|&&(template, _)| template != 0)
    {
        elements.extend(placeholders(image.bytes_at(template))?);
    }
    elements.sort_unstable();
    elements.dedup();
    Some(elements)
}

/// The argument that each placeholder of a template prints. The encoding is described in
/// `core::fmt`, at `Arguments`. Text that stands in place of a template may parse as anything or
/// not at all, which is harmless: it comes without an array.
fn placeholders(mut template: &[u8]) -> Option<Vec<u16>> {
    let halfword = |bytes: &[u8]| bytes.first_chunk().map(|bytes| u16::from_le_bytes(*bytes));
    let (mut elements, mut next) = (Vec::new(), 0u16);
    loop {
        let (&kind, rest) = template.split_first()?;
        template = match kind {
            0 => return Some(elements),
            1..0x80 => rest.get(kind.into()..)?,
            0x80 => rest.get(2 + usize::from(halfword(rest)?)..)?,
            0x81..0xC0 => return None,
            0xC0.. => {
                let has = |bit: u8| usize::from(kind >> bit & 1);
                let index = rest.get(4 * has(0) + 2 * has(1) + 2 * has(2)..)?;
                let element = if has(3) == 1 { halfword(index)? } else { next };
                elements.push(Some(element).filter(|&element| element < MOST_ARGUMENTS)?);
                next = element + 1;
                index.get(2 * has(3)..)?
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use super::placeholders;

    #[test]
    fn a_template_names_the_arguments_that_it_prints() {
        assert_eq!(placeholders(b"\x02n=\xC0\x01 \xC0\0"), Some(vec![0, 1]));
        // `{1:>8} {}`: flags, a width and an index, then the argument after that one.
        assert_eq!(
            placeholders(b"\xCB\x20\0\0\x68\x08\0\x01\0\xC0\0"),
            Some(vec![1, 2])
        );
        assert_eq!(placeholders(b"\x05cut"), None);
    }
}
