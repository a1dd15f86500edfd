//! `stack-unbounded`: a root has no bound.

use hopter_stack_analyzer::{GapKind, OpenGap};

use super::{Context, Rule};
use crate::{Finding, Level, remedy};

pub(super) static RULE: Rule = Rule {
    name: "stack-unbounded",
    level: Level::Deny,
    summary: "A root has no bound on its stack, and no guard",
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let gaps = context.safety.gaps.iter();
    let mut findings: Vec<_> = gaps.map(|open| of_gap(context, open)).collect();
    let of_system = context.analysis.system.gaps.iter();
    findings.extend(
        of_system
            .filter(|gap| gap.kind == GapKind::UnknownHandler)
            .map(|gap| {
                let message = format!("no bound for the main stack: {gap}");
                Finding {
                    help: format!(
                        "name each such handler:\n{}",
                        remedy(gap).unwrap_or_default()
                    ),
                    ..Finding::new(&RULE, format!("{}: handler", gap.pattern), message)
                }
            }),
    );
    // With nothing to measure, every other rule would pass.
    findings.extend(context.analysis.roots.is_empty().then(|| Finding {
        help: "name the functions where execution starts:\n[[root]]\nname = FUNCTION".to_owned(),
        ..Finding::new(
            &RULE,
            "no root",
            "the image has no vector table and no task".to_owned(),
        )
    }));
    findings
}

fn of_gap(context: &Context<'_>, OpenGap { gap, place, .. }: &OpenGap) -> Finding {
    let (what, change) = match gap.kind {
        GapKind::Recursion(_) => ("recursion", "turn the recursion into a loop"),
        GapKind::DynamicFrame => ("frame", "give the array a fixed size"),
        GapKind::UnresolvedCall | GapKind::OutsideCall(_) => ("call", "call the function by name"),
        _ => ("code", "change the code"),
    };
    let message = format!("no bound for {}: {gap}", context.roots_of(place));
    let annotation = remedy(gap).unwrap_or_default();
    Finding {
        key: format!("{}: {what}", gap.pattern),
        help: format!("{change}, or put what you know in hopter-stack.toml:\n{annotation}"),
        amount: place.roots.len() as u64,
        ..context.finding_at(&RULE, place, what, message)
    }
}
