//! The table by which a guard tells whether the calls on the stack allow a panic.
//!
//! Only calls that can be above a guard that asks are in it, and a guard asks only if one of those
//! can object. A recursion that no drop leads to thus panics at once, however deep it is.

use std::collections::{BTreeMap, BTreeSet};

use hopter_kernel_abi::guard::{Guard, Reluctance, Span};
use hopter_stack_analyzer::survey::Site;

use crate::depths::fails;
use crate::placement::Placement;

#[derive(Default)]
pub(crate) struct Spans {
    /// The address from which the first is counted.
    pub base: u32,
    pub spans: Vec<Span>,
    /// By function, the flags for its guard.
    pub flags: BTreeMap<usize, u16>,
}

/// A site with one of its callees, whatever the context.
#[derive(Clone, Copy)]
struct Link<'a> {
    site: &'a Site,
    callee: usize,
    /// Whether it passes a guard that may panic.
    may_panic: bool,
}

impl Spans {
    pub(crate) fn new(placement: &Placement<'_>, guards: &BTreeMap<usize, Reluctance>) -> Self {
        let survey = placement.survey;
        let calls = placement.calls().filter(|call| !fails(survey, call));
        let links = calls.map(|call| {
            (
                call.site,
                placement.callee(call),
                placement.is_guarded(call),
            )
        });
        let link = |(site, callee, is_guarded): (usize, usize, bool)| Link {
            site: &survey.sites[site],
            callee,
            may_panic: is_guarded && guards[&callee] != Reluctance::Forbidden,
        };
        let links: Vec<_> = BTreeSet::from_iter(links).into_iter().map(link).collect();

        // Nothing catches a panic that comes out of a task's entry.
        let entries = placement
            .roots
            .iter()
            .map(|&root| survey.nodes[root].function);
        let may_object = |link: &Link<'_>, below_objection: &BTreeSet<usize>| {
            link.site.reluctance != Reluctance::None
                || !link.site.catches && below_objection.contains(&link.site.function)
        };
        let below_objection = grow(entries.collect(), &links, |link, set| {
            may_object(link, set).then_some(link.callee)
        });
        let asking = links
            .iter()
            .filter(|link| link.may_panic && may_object(link, &below_objection));
        let asking: BTreeSet<_> = asking.map(|link| link.callee).collect();

        let is_asked = |link: &Link<'_>, above_asking: &BTreeSet<usize>| {
            link.may_panic && asking.contains(&link.callee) || above_asking.contains(&link.callee)
        };
        let above_asking = grow(BTreeSet::new(), &links, |link, set| {
            (is_asked(link, set) && !link.site.catches).then_some(link.site.function)
        });
        let asked = links.iter().filter(|link| is_asked(link, &above_asking));
        let (tails, calls): (Vec<Link<'_>>, Vec<_>) = asked.partition(|link| link.site.is_tail);

        let leading_to = |reluctance| {
            grow(BTreeSet::new(), &tails, |link, set| {
                (link.site.reluctance >= reluctance || set.contains(&link.callee))
                    .then_some(link.site.function)
            })
        };
        let (to_drop, to_forbidden) = (
            leading_to(Reluctance::LastResort),
            leading_to(Reluctance::Forbidden),
        );
        let after_drop = grow(BTreeSet::new(), &tails, |link, set| {
            (link.site.reluctance != Reluctance::None || set.contains(&link.site.function))
                .then_some(link.callee)
        });

        let flag = |is_set: bool, flag: u16| if is_set { flag } else { 0 };
        let mut sites = BTreeMap::new();
        for Link { site, callee, .. } in calls {
            let (reluctance, flags) = sites.entry(site.address).or_insert((site.reluctance, 0));
            if to_forbidden.contains(&callee) {
                *reluctance = Reluctance::Forbidden;
            }
            *flags |= flag(site.catches, Span::CATCHES)
                | flag(to_drop.contains(&callee), Span::LEADS_TO_TAIL_DROP)
                | flag(after_drop.contains(&site.function), Span::FOLLOWS_TAIL_DROP);
        }
        let own = survey
            .sites
            .iter()
            .filter(|site| site.is_guards && !asking.is_empty());
        sites.extend(own.map(|site| (site.address, (Reluctance::None, Span::IS_GUARD))));
        let flags = |function: usize| {
            let follows = flag(after_drop.contains(&function), Guard::FOLLOWS_TAIL_DROP);
            (function, Guard::ASKS_CALLERS | follows)
        };
        let (base, spans) = encode(&sites);
        Self {
            base,
            spans,
            flags: asking.iter().copied().map(flags).collect(),
        }
    }
}

/// Adds to a set of functions whatever `next` names for a link, until there is nothing new.
fn grow(
    mut set: BTreeSet<usize>,
    links: &[Link<'_>],
    next: impl Fn(&Link<'_>, &BTreeSet<usize>) -> Option<usize>,
) -> BTreeSet<usize> {
    loop {
        let before = set.len();
        for link in links {
            let function = next(link, &set);
            set.extend(function);
        }
        if set.len() == before {
            return set;
        }
    }
}

/// What lies between two sites is never looked up, and all that lies outside them forbids a panic.
fn encode(sites: &BTreeMap<u32, (Reluctance, u16)>) -> (u32, Vec<Span>) {
    const OUTSIDE: (Reluctance, u16) = (Reluctance::Forbidden, 0);
    const LONGEST_CALL: u32 = 4;
    let base = sites.keys().next().copied().unwrap_or_default();
    let end = sites
        .keys()
        .next_back()
        .map(|last| (last + LONGEST_CALL, OUTSIDE));
    let (mut spans, mut start, mut current) = (Vec::new(), base, OUTSIDE);
    for (address, value) in sites
        .iter()
        .map(|(&address, &value)| (address, value))
        .chain(end)
    {
        if value != current {
            while address - start > Span::LONGEST {
                spans.push(Span::new(Span::LONGEST, current.0, current.1));
                start += Span::LONGEST;
            }
            spans.push(Span::new(address - start, value.0, value.1));
            (start, current) = (address, value);
        }
    }
    (base, spans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_finds_what_was_encoded() {
        let values = [
            (Reluctance::None, 0),
            (Reluctance::None, 0),
            (Reluctance::LastResort, Span::CATCHES),
            (Reluctance::Forbidden, 0),
            (Reluctance::None, Span::IS_GUARD),
        ];
        for gap in [4, 6, Span::LONGEST, Span::LONGEST + 2, 70_000] {
            let addresses = (0..).map(|index| 0x0800_0100 + index * gap);
            let sites: BTreeMap<_, _> = addresses.zip(values).collect();
            let (base, spans) = encode(&sites);
            let find = |address| {
                let span = Span::find(&spans, base, address);
                Span(span.0 & 0x3F)
            };
            for (&address, &(reluctance, flags)) in &sites {
                for inside in [1, 3] {
                    assert_eq!(find(address + inside), Span::new(0, reluctance, flags));
                }
            }
            for outside in [0, u32::MAX - 2] {
                assert_eq!(find(outside).reluctance(), Reluctance::Forbidden);
            }
        }
    }
}
