//! The gaps of some roots: each once, with the roots that it affects and the way to close it.

use std::collections::BTreeMap;

use hopter_stack_analyzer::{Gap, Status, shorten};
use hopter_stack_linter::remedy;

use super::page::{ERROR, FAINT, HELP, PLAIN, Page, WARNING};
use crate::Subject;

const MOST_ROOTS: usize = 4;

pub(super) fn write<'a>(
    page: &mut Page,
    subject: &Subject<'_>,
    roots: impl IntoIterator<Item = (&'a str, &'a [Gap])>,
) {
    let mut by_message = BTreeMap::<_, (&Gap, Vec<String>)>::new();
    let mut root_count = 0;
    for (root, gaps) in roots {
        root_count += 1;
        for gap in gaps {
            let (_, affected) = by_message
                .entry((gap.status(), subject.gap_message(gap)))
                .or_insert((gap, Vec::new()));
            affected.push(shorten(root));
            affected.dedup();
        }
    }
    let (assumed, unbounded): (Vec<_>, Vec<_>) = by_message
        .iter()
        .partition(|((status, _), _)| *status == Status::Assumed);
    let affects = |roots: &[String]| {
        if root_count > 1 {
            format!(" ({})", list(roots))
        } else {
            String::new()
        }
    };
    for ((_, message), (gap, roots)) in unbounded {
        page.end_line();
        page.put(ERROR, "unbounded")
            .put(PLAIN, ": ")
            .put(PLAIN, message)
            .line(FAINT, &affects(roots));
        let place = gap.location.as_ref().map_or_else(
            || format!("{:#x}", gap.address),
            |location| subject.location(location),
        );
        page.put(HELP, "  --> ").line(PLAIN, &place);
        if let Some(annotation) = remedy(gap) {
            page.put(HELP, "  help").line(
                PLAIN,
                ": if you know the answer, put it in hopter-stack.toml:",
            );
            annotation
                .lines()
                .for_each(|line| page.line(PLAIN, &format!("      {line}")));
        }
    }
    if !assumed.is_empty() {
        page.end_line();
    }
    for ((_, message), (_, roots)) in assumed {
        page.put(WARNING, "assumed")
            .put(PLAIN, ": ")
            .put(PLAIN, message)
            .line(FAINT, &affects(roots));
    }
}

fn list(names: &[String]) -> String {
    match names.split_at_checked(MOST_ROOTS) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
