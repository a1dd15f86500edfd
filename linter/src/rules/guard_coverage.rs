//! `guard-coverage`: code can take more stack than the guard before it has made sure of.

use hopter_stack_analyzer::{Shortfall, shorten};

use super::{Context, Rule};
use crate::{Finding, Level};

pub(super) static RULE: Rule = Rule {
    name: "guard-coverage",
    level: Level::Deny,
    summary: "A guarded task can pass the end of its memory between two guards",
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let guarding = context.analysis.guarding.iter();
    guarding
        .flat_map(|own| &own.shortfalls)
        .map(finding)
        .collect()
}

fn finding(shortfall: &Shortfall) -> Finding {
    let (name, checked) = (shorten(&shortfall.function), shortfall.checked);
    let message = match shortfall.needed {
        Some(needed) => {
            format!("`{name}` may take {needed} B before the next guard, and has {checked} B")
        }
        None => format!("`{name}` reaches a recursion that passes no guard"),
    };
    Finding {
        address: Some(shortfall.address),
        functions: vec![shortfall.function.clone()],
        help: "build the image again, and change no code after `instrument`".to_owned(),
        ..Finding::new(&RULE, &shortfall.function, message)
    }
}
