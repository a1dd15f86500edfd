//! A first configuration, written from an image.

use std::collections::BTreeSet;
use std::fmt::Write;

use hopter_stack_analyzer::{Analysis, Pattern, RootKind, Stack, Status, shorten};

use super::policy::names_root;
use crate::{RULES, remedy};

const INTRODUCTION: &str = r#"# The configuration of `cargo hopter-stack`.
#
# A size is 2048, "2 KiB", "2K" or "0x800". In a budget it can also be a share of the stack's
# limit, such as "80%". The budgets below leave about a quarter for growth.

# Each rule is at "allow", "warn" or "deny". `cargo hopter-stack explain RULE` says what it checks,
# and where a finding is milder or harsher than this.
[rules]
"#;

const ALLOWANCE: &str = r#"
# To let a finding through for one function, crate or root:
#
# [[allow]]
# rule = "interrupts-masked"
# crate = "some_driver"
# reason = "only during start-up"
"#;

/// A commented configuration whose budgets the image meets.
pub fn starter(analysis: &Analysis) -> String {
    let mut text = INTRODUCTION.to_owned();
    for rule in RULES {
        _ = writeln!(text, "# {} = \"{}\"", rule.name, rule.level);
    }
    if !analysis.system.levels.is_empty() {
        text += "\n# The main stack, with interrupts nested.\n[system]\n";
        text += &budget("budget", &analysis.system.stack);
    }
    let own_stacks = analysis
        .roots
        .iter()
        .filter(|root| root.kind != RootKind::Reset);
    let mut written = BTreeSet::new();
    for name in own_stacks.map(|root| shorten(&root.name)) {
        // One name may stand for several roots.
        let pattern = Pattern::new(name.trim());
        let named = analysis
            .roots
            .iter()
            .filter(|root| names_root(&pattern, &root.name));
        let deepest = named
            .map(|root| &root.stack)
            .max_by_key(|stack| stack.total());
        if let Some(stack) = deepest.filter(|_| written.insert(name.clone())) {
            _ = write!(
                text,
                "\n[[budget]]\nroot = {}\n{}",
                toml::Value::from(name),
                budget("stack", stack)
            );
        }
    }
    let gaps = analysis.roots.iter().flat_map(|root| &root.gaps);
    let open = gaps.filter(|gap| gap.status() == Status::Unbounded);
    for advice in BTreeSet::from_iter(
        open.filter_map(|gap| Some(format!("{gap}. If you know the answer:\n{}", remedy(gap)?))),
    ) {
        text.push('\n');
        for line in advice.lines() {
            _ = writeln!(text, "# {}", line.replace(char::is_control, " "));
        }
    }
    text + ALLOWANCE
}

fn budget(key: &str, stack: &Stack) -> String {
    let total = stack.total();
    let roomy = (total + total / 4)
        .next_multiple_of(64)
        .min(u32::MAX.into());
    let bytes = stack
        .limit
        .map_or(roomy, |limit| roomy.min(limit.max(total)));
    let more = if stack.status == Status::Unbounded {
        "more than "
    } else {
        ""
    };
    let limit = stack
        .limit
        .map(|limit| format!(" of {limit}"))
        .unwrap_or_default();
    format!("{key} = {bytes} # it needs {more}{total}{limit}\n")
}
