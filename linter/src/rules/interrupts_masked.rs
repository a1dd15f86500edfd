//! `interrupts-masked`: code that holds interrupts off.

use hopter_stack_analyzer::{Architecture, Mask, Runtime, shorten};

use super::{Context, Rule};
use crate::{Finding, Level};

pub(super) static RULE: Rule = Rule {
    name: "interrupts-masked",
    level: Level::Allow,
    summary: "Reachable code masks interrupts",
    check,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    // Elsewhere masking is the ordinary way to share data. ARMv6-M has no other.
    let promises_none = context.safety.runtime != Runtime::Other
        && context.analysis.architecture != Architecture::V6M;
    let finding = |mask| Finding {
        level: if promises_none {
            Level::Warn
        } else {
            RULE.level
        },
        ..of_mask(context, mask)
    };
    context.safety.masks.iter().map(finding).collect()
}

fn of_mask(context: &Context<'_>, mask: &Mask) -> Finding {
    let (place, register) = (&mask.place, mask.register.to_string());
    let home = place
        .crate_name
        .iter()
        .map(|name| format!(", in the crate `{name}`,"));
    let length = match mask.instructions {
        Some(1) => " for 1 instruction".to_owned(),
        Some(count) => format!(" for {count} instructions"),
        None => String::new(),
    };
    let message = format!(
        "`{}`{} masks interrupts with {register}{length}",
        shorten(&place.author),
        home.collect::<String>()
    );
    let mut finding = context.finding_at(&RULE, place, &register, message);
    let unknown = "its length is not known: the masked code calls, loops or returns";
    finding
        .notes
        .extend(mask.instructions.is_none().then(|| unknown.to_owned()));
    finding.help = format!(
        "share the data through atomics, or allow it in hopter-stack.toml:\n[[allow]]\nrule = \"{}\"\nfunction = {}\nreason = \"WHY\"",
        RULE.name,
        toml::Value::from(place.pattern.to_string())
    );
    finding
}
