//! `flash-budget`: the image, or a part of it, takes more flash or RAM than it may.

mod growth;

use std::cmp::Reverse;

use hopter_stack_analyzer::{Footprint, Share, footprint, shorten};

use super::{Context, Rule};
use crate::config::{FlashBudget, Spending};
use crate::{Finding, Level, Memory};

pub(super) static RULE: Rule = Rule {
    name: "flash-budget",
    level: Level::Deny,
    summary: "The image, a crate or a cause takes more flash or RAM than its budget allows",
    check,
};

/// What one budget is about.
struct Spent {
    key: String,
    /// With its verb.
    subject: String,
    bytes: u64,
    /// What a percentage is taken of, or else the setting that would tell it.
    whole: Result<u64, &'static str>,
    symbols: Vec<(String, u64)>,
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let settings = &context.config.flash;
    if settings.budgets.is_empty() && settings.capacity.or(settings.ram_capacity).is_none() {
        return Vec::new();
    }
    let footprint = &footprint(context.image);
    let memory = &match Memory::of(context.image, footprint, context.config) {
        Ok(memory) => memory,
        Err(error) => {
            let message = format!("no budget for flash can be checked: {error}");
            return vec![Finding {
                help: "make `memory` name the script that is linked".to_owned(),
                ..Finding::new(&RULE, "memory", message)
            }];
        }
    };
    let of_budget = |budget: &FlashBudget| {
        let finding = match Spent::on(&budget.spending, footprint, memory) {
            Ok(spent) => spent.judge(budget, memory)?,
            Err(finding) => *finding,
        };
        Some(Finding {
            setting: Some(budget.source.clone()),
            ..finding
        })
    };
    let mut findings: Vec<_> = settings.budgets.iter().filter_map(of_budget).collect();
    // The linker has checked its own regions, but not a capacity that the configuration gives.
    for spending in [Spending::Flash, Spending::Ram] {
        if let Ok(spent) = Spent::on(&spending, footprint, memory)
            && let Ok(capacity) = spent.whole
            && findings.iter().all(|finding| finding.key != spent.key)
        {
            findings.extend(spent.over(capacity, "capacity"));
        }
    }
    findings
}

impl Spent {
    fn on(
        spending: &Spending,
        footprint: &Footprint,
        memory: &Memory,
    ) -> Result<Self, Box<Finding>> {
        let new = |key: &str, subject: &str, shares: Vec<&Share>| Self {
            key: key.to_owned(),
            subject: subject.to_owned(),
            bytes: shares.iter().map(|share| share.bytes).sum(),
            whole: Ok(footprint.flash_used()),
            symbols: Vec::from_iter(Share::totals(shares, |share| share.symbol.to_string())),
        };
        let flash = |test: &dyn Fn(&&Share) -> bool| footprint.flash.iter().filter(test).collect();
        Ok(match spending {
            Spending::Flash => Self {
                whole: memory.flash_capacity.ok_or("capacity"),
                ..new("flash", "the image takes", flash(&|_| true))
            },
            Spending::Ram => Self {
                whole: memory.ram_capacity.ok_or("ram-capacity"),
                ..new("ram", "static RAM takes", footprint.ram.iter().collect())
            },
            Spending::Instrumentation => new(
                "instrumentation",
                "unwinding and stack guards take",
                flash(&|share| share.cause.is_instrumentation()),
            ),
            Spending::Growth(baseline) => growth::since(baseline, footprint)?,
            Spending::Crate(name) => {
                let spelled =
                    |own: &str| own.trim_end_matches('/').to_lowercase().replace('_', "-");
                let shares: Vec<&Share> =
                    flash(&|share| spelled(&share.crate_name) == spelled(name));
                let shown = shares.first().map_or(&**name, |own| &own.crate_name);
                let subject = format!("the crate `{shown}` takes");
                new(&format!("crate {name}"), &subject, shares)
            }
            Spending::Cause(cause) => new(
                &format!("cause {}", cause.name()),
                &format!("the cause `{}` takes", cause.name()),
                flash(&|share| share.cause == *cause),
            ),
        })
    }

    fn judge(&self, budget: &FlashBudget, memory: &Memory) -> Option<Finding> {
        let Some(most) = budget.most.of(self.whole.ok()) else {
            let message = format!(
                "{} {} B, and its budget is a share of an unknown size",
                self.subject, self.bytes
            );
            return Some(Finding {
                notes: memory.warnings.clone(),
                help: format!(
                    "set `{}` or `memory` under `[flash]`, or give the budget in bytes",
                    self.whole.err()?
                ),
                ..Finding::new(&RULE, &self.key, message)
            });
        };
        if let Spending::Crate(name) = &budget.spending
            && self.symbols.is_empty()
        {
            let message =
                format!("the image has nothing of a crate `{name}`, so its budget has no effect");
            return Some(Finding {
                level: Level::Warn,
                help: "`flash --by crate` lists the names".to_owned(),
                ..Finding::new(&RULE, format!("no {}", self.key), message)
            });
        }
        self.over(most, "budget")
    }

    fn over(&self, most: u64, limit: &str) -> Option<Finding> {
        const MOST_NAMED: usize = 3;
        let excess = self.bytes.checked_sub(most).filter(|&bytes| bytes > 0)?;
        let message = format!(
            "{} {} B, {excess} B over the {limit} of {most} B",
            self.subject, self.bytes
        );
        let mut largest = self.symbols.clone();
        largest.sort_by_key(|&(_, bytes)| Reverse(bytes));
        let named = largest.iter().take(MOST_NAMED);
        let named: Vec<_> = named
            .map(|(name, bytes)| format!("`{}` ({bytes} B)", shorten(name)))
            .collect();
        Some(Finding {
            notes: vec![format!("most of it is in {}", named.join(", "))],
            help: format!(
                "`flash` shows where the bytes go and `diff` what has grown; or change the {limit}"
            ),
            amount: excess,
            ..Finding::new(&RULE, &self.key, message)
        })
    }
}
