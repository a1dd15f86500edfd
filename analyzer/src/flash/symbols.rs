//! The named items: what each costs with all that it owns, and why it is in the image.

use std::collections::BTreeMap;

use super::graph::Graph;
use super::item::{Item, Kind};
use super::{Generic, Reason, Symbol};
use crate::names;
use crate::program::Program;

pub(super) fn list(
    program: &Program<'_>,
    items: &[Item],
    graph: &Graph,
    users: &[Option<usize>],
) -> Vec<Symbol> {
    let is_programmed = |item: &Item| !program.image.bytes_at(item.range.start).is_empty();
    let named: Vec<_> = (0..items.len())
        .filter(|&at| items[at].kind == Kind::Named && is_programmed(&items[at]))
        .collect();
    let position = |item: usize| named.binary_search(&item).ok();

    let ways = graph.shortest_ways();
    let reason = |item: usize| {
        let back = std::iter::successors(ways[item], |edge| ways[edge.from]);
        let mut is_call = true;
        for edge in back {
            is_call &= edge.is_call;
            match position(edge.from) {
                Some(user) if is_call => return Reason::CalledBy(user),
                Some(user) => return Reason::UsedBy(user),
                None => {}
            }
        }
        if graph.roots.contains(&item) {
            Reason::Root
        } else {
            Reason::Unreferenced
        }
    };
    let symbol = |&at: &usize| {
        let address = items[at].range.start;
        let function = program.functions.at(address);
        let aliases = function.map_or(&[][..], |id| &program.functions[id].names[1..]);
        Symbol {
            name: items[at].symbol.clone().unwrap_or_default(),
            aliases: aliases.iter().map(|name| name.demangled.clone()).collect(),
            address,
            bytes: 0,
            reason: reason(at),
        }
    };
    let mut symbols: Vec<_> = named.iter().map(symbol).collect();

    let owner = |at: usize| {
        let user = |&at: &usize| users[at].filter(|_| items[at].kind != Kind::Named);
        position(std::iter::successors(Some(at), user).last()?)
    };
    for (at, item) in items.iter().enumerate() {
        if item.kind != Kind::Outlined
            && is_programmed(item)
            && let Some(owner) = owner(at)
        {
            symbols[owner].bytes += item.range.len() as u64;
        }
    }
    symbols
}

pub(super) fn generics(program: &Program<'_>, symbols: &[Symbol]) -> Vec<Generic> {
    let mut groups = BTreeMap::<_, Vec<&Symbol>>::new();
    for symbol in symbols {
        let function = program.functions.at(symbol.address);
        if function.is_some_and(|id| program.functions[id].is_rust() || symbol.name.contains('<')) {
            // Legacy mangling gives all the closures of a function one name.
            let is_closure = symbol.name.ends_with("{{closure}}");
            let place = is_closure.then(|| program.debug.location(symbol.address, symbol.address));
            let key = (names::plain(&symbol.name), place);
            groups.entry(key).or_default().push(symbol);
        }
    }
    let generic = |((name, _), copies): ((String, _), Vec<&Symbol>)| Generic {
        name,
        copies: copies.len(),
        bytes: copies.iter().map(|copy| copy.bytes).sum(),
    };
    let mut generics: Vec<_> = groups.into_iter().map(generic).collect();
    generics.retain(|generic| generic.copies > 1);
    generics.sort_by_key(|generic| std::cmp::Reverse(generic.bytes));
    generics
}
