//! The output of `analyze`: one row for each root, the main stack, and what is not proved.

use hopter_stack_analyzer::{Root, Stack, Status, shorten};

use super::page::{ERROR, FAINT, GOOD, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use super::{gaps, headroom, limit, type_name};
use crate::text::need;
use crate::{Subject, words};

const MAIN_STACK: &str = "main stack";

/// The table of all roots.
pub fn analysis(subject: &Subject<'_>) -> String {
    let (analysis, mut page) = (subject.analysis, Page::default());
    page.put(STRONG, &subject.path(subject.elf)).line(
        FAINT,
        &format!(" ({}), stack in bytes", analysis.architecture),
    );
    page.end_line();
    let mut table = Table::new([
        Left("root"),
        Left("kind"),
        Right("priority"),
        Right("need"),
        Right("limit"),
        Right("headroom"),
        Left("flags"),
    ]);
    for root in &analysis.roots {
        let kind = root.host.as_ref().map_or_else(
            || words::kind(root.kind).to_owned(),
            |host| format!("task in {}", shorten(host)),
        );
        let priority = root
            .priority
            .map(|priority| priority.to_string())
            .unwrap_or_default();
        row(
            &mut table,
            [shorten(&root.name), kind, priority],
            &root.stack,
            Some(root),
        );
    }
    row(
        &mut table,
        [MAIN_STACK.to_owned(), "system".to_owned(), String::new()],
        &analysis.system.stack,
        None,
    );
    table.write(&mut page);
    nesting(&mut page, subject);

    let of_roots = analysis
        .roots
        .iter()
        .map(|root| (root.name.as_str(), &root.gaps[..]));
    let is_own = |gap: &_| analysis.roots.iter().all(|root| !root.gaps.contains(gap));
    let of_system: Vec<_> = analysis
        .system
        .gaps
        .iter()
        .filter(|gap| is_own(gap))
        .cloned()
        .collect();
    gaps::write(
        &mut page,
        subject,
        of_roots.chain([(MAIN_STACK, &of_system[..])]),
    );
    page.end_line();
    if analysis.roots.iter().any(|root| root.is_guarded) {
        page.line(
            FAINT,
            "A guarded task's stack grows as it needs, and it panics if it passes its limit.",
        );
    }
    page.line(
        FAINT,
        "`cargo hopter-stack why ROOT` shows the calls behind a number.",
    );
    page.finish()
}

fn row(
    table: &mut Table<7>,
    [name, kind, priority]: [String; 3],
    stack: &Stack,
    root: Option<&Root>,
) {
    let may_pass = root.is_none_or(Root::may_pass_limit);
    let left = headroom(stack).filter(|&left| left >= 0 || may_pass);
    let is_over = left.is_some_and(|left| left < 0);
    let is_guarded = root.is_some_and(|root| root.is_guarded);
    let drop = root.and_then(|root| root.deepest_drop.as_deref());
    let flags = [
        is_over.then(|| "over its limit".to_owned()),
        (stack.status != Status::Bounded).then(|| words::status(stack.status).to_owned()),
        is_guarded.then(|| "guarded".to_owned()),
        drop.map(|dropped| format!("deepest in drop of {}", type_name(dropped))),
    ];
    let flags: Vec<_> = flags.into_iter().flatten().collect();
    table.row([
        (STRONG, name),
        (PLAIN, kind),
        (PLAIN, priority),
        (STRONG, need(stack.status, stack.total())),
        (PLAIN, limit(stack)),
        (
            if is_over { ERROR } else { GOOD },
            left.map(|left| left.to_string()).unwrap_or_default(),
        ),
        (
            if (is_over || stack.status == Status::Unbounded) && !is_guarded {
                ERROR
            } else {
                WARNING
            },
            flags.join(", "),
        ),
    ]);
}

fn nesting(page: &mut Page, subject: &Subject<'_>) {
    const MOST_TERMS: usize = 8;
    let (levels, roots): (_, &[Root]) = (&subject.analysis.system.levels, &subject.analysis.roots);
    if levels.len() < 2 {
        return;
    }
    let (first, rest) = levels.split_at(levels.len().min(MOST_TERMS));
    let mut terms: Vec<_> = first
        .iter()
        .map(|level| format!("{} {}", shorten(&roots[level.root].name), level.bytes))
        .collect();
    if !rest.is_empty() {
        terms.push(format!(
            "{} more with {}",
            rest.len(),
            rest.iter().map(|level| level.bytes).sum::<u64>()
        ));
    }
    page.end_line();
    page.line(PLAIN, &format!("{MAIN_STACK} = {}", terms.join(" + ")));
    let unknown = levels
        .iter()
        .filter(|level| !level.is_priority_known)
        .count();
    if unknown > 1
        || unknown == 1
            && levels
                .iter()
                .any(|level| roots[level.root].priority.is_some())
    {
        let handlers = if unknown == 1 {
            "1 handler is".to_owned()
        } else {
            format!("{unknown} handlers are")
        };
        page.line(FAINT, &format!("{handlers} of unknown priority, and counted as preempting all others. `[[root]]` takes a `priority`."));
    }
}
