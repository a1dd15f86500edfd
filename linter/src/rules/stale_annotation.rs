//! `stale-annotation`: configuration that has no effect.

use hopter_stack_analyzer::{Location, Stack};

use super::{Context, Rule};
use crate::config::{Allowance, Budget};
use crate::{Finding, Level, Source};

pub(crate) static RULE: Rule = Rule {
    name: "stale-annotation",
    level: Level::Warn,
    summary: "Part of the configuration matches nothing in the image",
    check,
};

const RENAME: &str = "correct the name, or remove the entry";

fn check(context: &Context<'_>) -> Vec<Finding> {
    let annotations = context.analysis.unmatched.iter().filter_map(|unmatched| {
        let message = format!("`{}` matches nothing in the image", unmatched.pattern);
        let help = "correct the name, or remove the entry; a function that is inlined everywhere has no name of its own";
        Some(stale(context.config.source(unmatched.annotation)?, message, help))
    });
    let budgets = context.config.policy.budgets.iter();
    let budgets = budgets.filter_map(|budget| idle_budget(context, budget));
    annotations.chain(budgets).collect()
}

fn idle_budget(context: &Context<'_>, budget: &Budget) -> Option<Finding> {
    let analysis = context.analysis;
    let (name, stacks): (_, Vec<&Stack>) = match &budget.root {
        None => ("the main stack".to_owned(), vec![&analysis.system.stack]),
        Some(pattern) => {
            let roots = analysis.roots.iter().filter(|root| budget.applies_to(root));
            (
                format!("`{pattern}`"),
                roots.map(|root| &root.stack).collect(),
            )
        }
    };
    if stacks.is_empty() {
        let message = format!("the budget for {name} matches no root");
        return Some(stale(&budget.source, message, RENAME));
    }
    let is_relative =
        budget.headroom.is_some() || budget.stack.is_some_and(|most| most.of(None).is_none());
    (is_relative && stacks.iter().all(|stack| stack.limit.is_none())).then(|| {
        let message = format!("the budget for {name} depends on a limit, and none is known");
        let help = "give the stack's size as `limit`, in `[[root]]` or `[system]`";
        stale(&budget.source, message, help)
    })
}

/// Only the other rules' findings show that an allowance is idle.
pub(crate) fn idle_allowance(allowance: &Allowance) -> Finding {
    let message = format!("{allowance} is allowed, but there is no such finding");
    stale(&allowance.source, message, RENAME)
}

fn stale(source: &Source, message: String, help: &str) -> Finding {
    let line = u32::try_from(source.line).unwrap_or(0);
    Finding {
        location: Some(Location::new(source.path.display().to_string(), line)),
        help: help.to_owned(),
        ..Finding::new(&RULE, message.clone(), message)
    }
}
