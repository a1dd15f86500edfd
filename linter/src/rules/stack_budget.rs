//! `stack-budget`: a root or the main stack needs more than it may have.

use hopter_stack_analyzer::{Root, RootKind, Stack, Status, shorten};

use super::{Context, Rule};
use crate::config::Budget;
use crate::{Finding, Level, Source, Step};

pub(super) static RULE: Rule = Rule {
    name: "stack-budget",
    level: Level::Deny,
    summary: "A root or the main stack needs more than its limit or budget allows",
    check,
};

/// The most that a stack may need, and the words for where that comes from.
struct Ceiling<'a> {
    bytes: u64,
    name: String,
    setting: Option<&'a Source>,
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let (analysis, policy) = (context.analysis, &context.config.policy);
    let system = &analysis.system.stack;
    let of_root = |root: &Root| {
        // Reset lives on the main stack, whose own finding says it all.
        let has_own_limit = root.kind != RootKind::Reset || root.stack.limit != system.limit;
        let budgets = policy.budgets.iter().filter(|own| own.applies_to(root));
        let ceiling = lowest(&root.stack, has_own_limit && root.may_pass_limit(), budgets)?;
        let subject = format!("`{}`", shorten(&root.name));
        Some(with_path(
            over(&root.name, &subject, &root.stack, &ceiling)?,
            root,
        ))
    };
    let budgets = policy.budgets.iter().filter(|own| own.root.is_none());
    let of_system = lowest(system, true, budgets)
        .and_then(|ceiling| over("main stack", "the main stack", system, &ceiling))
        .map(|finding| with_nesting(finding, context));
    let of_roots = analysis.roots.iter().filter_map(of_root);
    of_roots.chain(of_system).collect()
}

fn lowest<'a>(
    stack: &Stack,
    has_own_limit: bool,
    budgets: impl Iterator<Item = &'a Budget>,
) -> Option<Ceiling<'a>> {
    let mut ceilings = Vec::new();
    ceilings.extend(stack.limit.filter(|_| has_own_limit).map(|bytes| Ceiling {
        bytes,
        name: format!("its limit of {bytes} B"),
        setting: None,
    }));
    for budget in budgets {
        let setting = Some(&budget.source);
        if let Some(bytes) = budget.stack.and_then(|most| most.of(stack.limit)) {
            ceilings.push(Ceiling {
                bytes,
                name: format!("its budget of {bytes} B"),
                setting,
            });
        }
        let wanted = budget.headroom.and_then(|wanted| wanted.of(stack.limit));
        if let Some((wanted, limit)) = wanted.zip(stack.limit) {
            ceilings.push(Ceiling {
                bytes: limit.saturating_sub(wanted),
                name: format!("what leaves {wanted} B of its {limit} B free"),
                setting,
            });
        }
    }
    ceilings.into_iter().min_by_key(|ceiling| ceiling.bytes)
}

fn over(key: &str, subject: &str, stack: &Stack, ceiling: &Ceiling<'_>) -> Option<Finding> {
    let total = stack.total();
    let excess = total
        .checked_sub(ceiling.bytes)
        .filter(|&bytes| bytes > 0)?;
    let (need, certainty) = match stack.status {
        Status::Bounded => ("", "this is an upper bound: every call was resolved"),
        Status::Assumed => ("", "this holds under assumptions, which `analyze` lists"),
        Status::Unbounded => ("more than ", "this is only the part that has a bound"),
    };
    let message = format!(
        "{subject} may need {need}{total} B, {excess} B over {}",
        ceiling.name
    );
    let remedy = match ceiling.setting {
        Some(_) => "or change the budget".to_owned(),
        None => format!("or give it {} B of stack", total.next_multiple_of(8)),
    };
    Some(Finding {
        setting: ceiling.setting.cloned(),
        notes: vec![certainty.to_owned()],
        help: remedy,
        amount: excess,
        ..Finding::new(&RULE, key, message)
    })
}

fn with_path(finding: Finding, root: &Root) -> Finding {
    let largest = root.path.iter().max_by_key(|frame| frame.bytes);
    let name = shorten(largest.map_or(&root.name, |frame| &frame.function));
    let mut finding = Finding {
        help: format!("shrink the frame of `{name}`, {}", finding.help),
        ..finding.about_stack_of(root)
    };
    finding.location = largest
        .and_then(|frame| frame.location.clone())
        .or(finding.location);
    finding
}

fn with_nesting(finding: Finding, context: &Context<'_>) -> Finding {
    let (roots, levels) = (&context.analysis.roots, &context.analysis.system.levels);
    let step = |level: &hopter_stack_analyzer::Level| {
        let root = &roots[level.root];
        Step {
            function: root.name.clone(),
            location: root.path.first().and_then(|frame| frame.location.clone()),
            bytes: Some(level.bytes),
        }
    };
    let Some(largest) = levels.iter().max_by_key(|level| level.bytes) else {
        return finding;
    };
    let root = &roots[largest.root];
    Finding {
        address: Some(root.address),
        location: step(largest).location,
        path: levels.iter().map(step).collect(),
        help: format!(
            "shrink `{}` (`why` shows where), {}",
            shorten(&root.name),
            finding.help
        ),
        ..finding
    }
}
