//! `deepest-in-drop`: an overflow would come inside a drop handler, where no panic is safe.

use hopter_stack_analyzer::{Root, RootKind, Runtime, Status, shorten};

use super::{Context, Rule};
use crate::{Finding, Level};

pub(super) static RULE: Rule = Rule {
    name: "deepest-in-drop",
    level: Level::Deny,
    summary: "A task's deepest point is inside a drop handler",
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let is_task = |root: &&Root| matches!(root.kind, RootKind::Task | RootKind::Entry);
    let tasks = context.analysis.roots.iter().filter(is_task);
    tasks.filter_map(|root| of_task(context, root)).collect()
}

fn of_task(context: &Context<'_>, root: &Root) -> Option<Finding> {
    let dropped = root.deepest_drop.as_ref()?;
    let (level, consequence) = consequence(context, root);
    let message = format!(
        "`{}` is deepest, at {} B, in the drop of `{}`",
        shorten(&root.name),
        root.stack.total(),
        shorten(&format!(" {dropped}")).trim_start()
    );
    let outside = root.bytes_outside_drops + root.stack.reserve;
    let mut finding = Finding {
        level,
        notes: vec![
            consequence.to_owned(),
            format!("outside any drop it needs {outside} B"),
        ],
        help: "move the deep work out of `drop`, into a method that the task calls".to_owned(),
        ..Finding::new(&RULE, &root.name, message).about_stack_of(root)
    };
    for frame in root.path.iter().filter(|frame| frame.drops.is_some()) {
        let inlined = frame.inlined.iter().map(|call| call.function.clone());
        finding
            .functions
            .extend(inlined.chain([frame.function.clone()]));
        finding.location = frame.location.clone().or(finding.location);
    }
    Some(finding)
}

fn consequence(context: &Context<'_>, root: &Root) -> (Level, &'static str) {
    let stack = &root.stack;
    let overflows =
        stack.status == Status::Unbounded || stack.limit.is_some_and(|own| own < stack.total());
    if context.safety.runtime == Runtime::OriginalHopter || root.is_guarded {
        (
            Level::Warn,
            "an overflow there extends the stack, and panics only once the drop has ended",
        )
    } else if !context.safety.unwinding.is_used {
        (
            Level::Allow,
            "the image does not unwind, so an overflow is no worse there than elsewhere",
        )
    } else if overflows {
        (
            Level::Deny,
            "it can overflow there, and nothing defers that until the drop has ended",
        )
    } else if stack.limit.is_none() && context.safety.runtime != Runtime::Hopter {
        (
            Level::Warn,
            "its limit is not known, and it would not survive an overflow there",
        )
    } else {
        (
            Level::Allow,
            "it is proved to fit its stack, so no overflow comes",
        )
    }
}
