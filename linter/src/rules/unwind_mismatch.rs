//! `unwind-mismatch`: a table is there, but wrong.

use hopter_stack_analyzer::{FlawKind, TableFlaw, shorten};

use super::{Context, Rule};
use crate::{Finding, Level};

pub(super) static RULE: Rule = Rule {
    name: "unwind-mismatch",
    level: Level::Deny,
    summary: "An unwind table does not agree with the code",
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let flaws = &context.safety.unwinding.flaws;
    let groups = flaws.chunk_by(|a, b| (a.entry, a.kind) == (b.entry, b.kind));
    groups.map(|flaws| of_entry(context, flaws)).collect()
}

fn of_entry(context: &Context<'_>, flaws: &[TableFlaw]) -> Finding {
    let TableFlaw {
        place,
        entry,
        kind,
        detail,
        ..
    } = &flaws[0];
    let (what, help) = match kind {
        FlawKind::Frame => (
            "frame",
            "make `.save`, `.vsave`, `.pad` and `.setfp` say what the code does; in compiled code, look for inline assembly that moves SP, and for outlining",
        ),
        FlawKind::Unsupported => (
            "unsupported",
            "keep this code out of the tasks, or build it without exceptions",
        ),
        FlawKind::Index => (
            "index",
            "gather all `.ARM.exidx*` in one output section, between `__exidx_start` and `__exidx_end`, and move no code after the link",
        ),
        _ => (
            "call sites",
            "rebuild the image; if it stays, look at what changes code or tables after the compiler",
        ),
    };
    let mut finding = match place {
        Some(place) => {
            let message = format!(
                "the unwind entry of `{}` is wrong: {detail}",
                shorten(&place.functions[0])
            );
            context.finding_at(&RULE, place, what, message)
        }
        None => Finding {
            address: Some(*entry),
            ..Finding::new(&RULE, what, detail.clone())
        },
    };
    finding
        .notes
        .extend(place.iter().map(|_| format!("the entry is at {entry:#x}")));
    finding
        .notes
        .extend((flaws.len() > 1).then(|| format!("it is wrong at {} calls", flaws.len())));
    Finding {
        help: help.to_owned(),
        ..finding
    }
}
