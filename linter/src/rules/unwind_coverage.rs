//! `unwind-coverage`: a panic can reach a call that the tables do not describe.

use std::collections::BTreeMap;

use hopter_stack_analyzer::{Exemption, Lack, UncoveredCall, Unwinding, shorten};

use super::{Context, Rule};
use crate::{Finding, Level};

pub(super) static RULE: Rule = Rule {
    name: "unwind-coverage",
    level: Level::Deny,
    summary: "A panic can reach a call that the unwind tables do not describe",
    check,
};

const DESCRIBE: &str = "describe the frame: `.fnstart`, `.save` and `.fnend` in assembly, `-funwind-tables` for C, `-Cpanic=unwind` for every crate; or catch the panic below it";

fn check(context: &Context<'_>) -> Vec<Finding> {
    let unwinding = &context.safety.unwinding;
    if let (false, [first, ..]) = (unwinding.has_index, &unwinding.uncovered[..]) {
        let message = "the image was built to unwind, but has no unwind index".to_owned();
        return vec![Finding {
            key: "no index".to_owned(),
            help: "keep `.ARM.exidx` and `.ARM.extab` in the linker script; that of cortex-m-rt discards them".to_owned(),
            ..context.finding_at(&RULE, &first.place, "", message)
        }];
    }
    // The calls of one function share its entry, and the remedy.
    let is_alike = |a: &UncoveredCall, b: &UncoveredCall| {
        a.lack == b.lack && a.place.functions[0] == b.place.functions[0]
    };
    let groups = unwinding.uncovered.chunk_by(is_alike);
    groups.map(|calls| of_function(context, calls)).collect()
}

fn of_function(context: &Context<'_>, calls: &[UncoveredCall]) -> Finding {
    let UncoveredCall { place, lack, .. } = &calls[0];
    let rebuild = "rebuild the image; if it stays, look at what the linker script or a later step does to the tables";
    let (cause, help) = match lack {
        Lack::Entry => ("it has no entry in the unwind index".to_owned(), DESCRIBE),
        Lack::OwnEntry(other) => {
            let cause = format!(
                "it has no entry, and that of `{}` does not fit it",
                shorten(other)
            );
            (cause, DESCRIBE)
        }
        Lack::PermissionForPads => (
            "it has landing pads, but no table leads to them".to_owned(),
            rebuild,
        ),
        Lack::Row => (
            "its call-site table has no row for the call".to_owned(),
            "if the callee is declared not to unwind, as `extern \"C\"` or `noexcept` do, make that true or change the declaration",
        ),
        _ => ("its entry is CANTUNWIND".to_owned(), DESCRIBE),
    };
    let message = format!(
        "a panic cannot unwind through `{}`: {cause}",
        shorten(&place.functions[0])
    );
    let mut finding = context.finding_at(&RULE, place, "uncovered", message);
    let roots = calls.iter().flat_map(|call| &call.place.roots);
    finding.roots = roots
        .map(|&root| context.analysis.roots[root].name.clone())
        .collect();
    finding.roots.sort_unstable();
    finding.roots.dedup();
    finding
        .notes
        .extend((calls.len() > 1).then(|| format!("that holds for {} of its calls", calls.len())));
    Finding {
        help: help.to_owned(),
        amount: calls.len() as u64,
        ..finding
    }
}

/// Why a call needs no table: a stable name, and the words for a count of such calls.
pub fn exemption(reason: Exemption) -> (&'static str, &'static str) {
    match reason {
        Exemption::CannotPanic => ("cannot-panic", "cannot panic"),
        Exemption::NoUnwind => ("nounwind", "in or into `nounwind` code"),
        Exemption::BelowCatch => ("below-catch", "below a catch"),
        Exemption::NoCatcher => ("no-catcher", "with no catch further out"),
        _ => ("unknown-callee", "not checked, for the callee is unknown"),
    }
}

/// The one sentence on how much is covered.
pub(crate) fn summary(unwinding: &Unwinding) -> String {
    if !unwinding.is_used {
        return "the image does not unwind (`panic=abort`, or no exceptions), so no call needs an unwind table".to_owned();
    }
    let mut counts = BTreeMap::<_, usize>::new();
    for call in &unwinding.exempt {
        *counts.entry(call.reason).or_default() += 1;
    }
    let counted = |(reason, count)| format!("{count} {}", exemption(reason).1);
    let counts: Vec<_> = counts.into_iter().map(counted).collect();
    let (covered, others) = (unwinding.covered, unwinding.exempt.len());
    let all = covered + unwinding.uncovered.len();
    match others {
        0 => format!("unwinding: {covered} of {all} calls covered"),
        _ => format!(
            "unwinding: {covered} of {all} calls covered; {others} more need no table ({})",
            counts.join(", ")
        ),
    }
}
