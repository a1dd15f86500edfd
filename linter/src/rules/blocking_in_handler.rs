//! `blocking-in-handler`: a call that can block, where nothing may.

use hopter_stack_analyzer::{BlockingCall, Runtime, shorten};

use super::{Context, Rule};
use crate::{Finding, Level};

pub(super) static RULE: Rule = Rule {
    name: "blocking-in-handler",
    level: Level::Deny,
    summary: "An interrupt handler, or the holder of a spin lock, can reach a call that blocks",
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let calls = context.safety.blocking.iter();
    calls.map(|call| of_call(context, call)).collect()
}

fn of_call(context: &Context<'_>, call: &BlockingCall) -> Finding {
    let (place, callee) = (&call.place, shorten(&call.callee));
    let (message, help) = if call.is_under_lock {
        (
            format!(
                "`{}` holds a spin lock while `{callee}` may block",
                shorten(&place.author)
            ),
            "drop the guard before the call, or use a `Mutex`",
        )
    } else if context.safety.runtime == Runtime::Hopter {
        (
            format!(
                "`{callee}` may block, and is called in the handler {}",
                context.roots_of(place)
            ),
            "use the call's `_allow_isr` or `try_` form, or hand the work to a task",
        )
    } else {
        (
            format!(
                "`{callee}` is for tasks, and is called in the handler {}",
                context.roots_of(place)
            ),
            "use the call's `FromISR` form, or hand the work to a task",
        )
    };
    let what = callee.split("::").last().unwrap_or(&callee);
    let mut finding = context.finding_at(&RULE, place, what, message);
    finding.help = help.to_owned();
    if !call.is_certain {
        finding.level = Level::Warn;
        let doubt = "the path passes an indirect call whose targets are known only by their type; `[[call]]` can name them";
        finding.notes.push(doubt.to_owned());
    }
    finding
}
