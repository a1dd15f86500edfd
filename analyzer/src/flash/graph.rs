//! Which item refers to which: who pays for what has no name, and why anything is there at all.

use std::collections::{BTreeMap, VecDeque};

use super::Cause;
use super::item::{self, Item, Kind};
use crate::image::code_address;
use crate::program::Program;

#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    pub from: usize,
    pub site: u32,
    pub to: usize,
    pub is_call: bool,
}

pub(super) struct Graph {
    /// For each item, the edges that leave it.
    edges: Vec<Vec<Edge>>,
    /// The vector table and the entry point.
    pub roots: Vec<usize>,
    /// What nothing refers to. The linker has kept it, so it keeps what it refers to.
    kept: Vec<usize>,
}

impl Graph {
    pub(super) fn new(program: &Program<'_>, items: &[Item]) -> Self {
        let is_code = |item: &Item| program.functions.at(item.range.start).is_some();
        let edges_of = |(from, item): (usize, &Item)| {
            let edge = |reference: &item::Reference| {
                // What goes through a guard is a use of the guard's function.
                let function = program.functions.at(code_address(reference.target));
                let target =
                    function.map_or(reference.target, |id| program.functions[id].address());
                let to = item::find(items, target)?;
                // Any other number that falls inside a function or the vector table is no address.
                let is_real = reference.is_call
                    || program.functions.pointed_to(reference.target).is_some()
                    || !is_code(&items[to]) && items[to].runs[0].cause != Cause::VectorTable;
                (is_real && to != from).then_some(Edge {
                    from,
                    site: reference.site,
                    to,
                    is_call: reference.is_call,
                })
            };
            item.references.iter().filter_map(edge).collect()
        };
        let edges: Vec<Vec<_>> = items.iter().enumerate().map(edges_of).collect();
        let start = match &program.vectors.range {
            table if table.is_empty() => program.image.entry,
            table => table.start,
        };
        let roots = Vec::from_iter(item::find(items, start));
        let mut is_referred_to = vec![false; items.len()];
        for edge in edges.iter().flatten() {
            is_referred_to[edge.to] = true;
        }
        let kept = (0..items.len()).filter(|&index| !is_referred_to[index]);
        Self {
            kept: kept.filter(|index| !roots.contains(index)).collect(),
            edges,
            roots,
        }
    }

    /// Visits the edges of a breadth-first search that may go along those that pass `test`.
    fn search(
        &self,
        starts: impl IntoIterator<Item = usize>,
        is_reached: &mut [bool],
        mut test: impl FnMut(&Edge) -> bool,
    ) {
        let mut pending = VecDeque::from_iter(starts);
        pending.iter().for_each(|&start| is_reached[start] = true);
        while let Some(from) = pending.pop_front() {
            for edge in &self.edges[from] {
                if !is_reached[edge.to] && test(edge) {
                    is_reached[edge.to] = true;
                    pending.push_back(edge.to);
                }
            }
        }
    }

    /// For each item, the last edge of a shortest way to it.
    pub(super) fn shortest_ways(&self) -> Vec<Option<Edge>> {
        let count = self.edges.len();
        let (mut ways, mut is_reached) = (vec![None; count], vec![false; count]);
        for starts in [&self.roots, &self.kept] {
            self.search(starts.iter().copied(), &mut is_reached, |edge| {
                ways[edge.to] = Some(*edge);
                true
            });
        }
        ways
    }

    /// What is reached only from bytes whose cause `is_optional` would go with them, so it takes
    /// their cause in place of any that `yields`.
    pub(super) fn charge_dependents(
        &self,
        items: &mut [Item],
        is_optional: impl Fn(Cause) -> bool,
        yields: impl Fn(Cause) -> bool,
    ) {
        let cause_at = |items: &[Item], edge: &Edge| items[edge.from].run_at(edge.site).cause;
        let mut is_reached = vec![false; items.len()];
        let starts = self.roots.iter().chain(&self.kept).copied();
        self.search(starts, &mut is_reached, |edge| {
            !is_optional(cause_at(items, edge))
        });
        let needed: Vec<_> = (0..items.len()).filter(|&at| is_reached[at]).collect();
        let mut passed_on = vec![None; items.len()];
        self.search(needed, &mut is_reached, |edge| {
            let own = Some(cause_at(items, edge)).filter(|&cause| is_optional(cause));
            passed_on[edge.to] = own.or(passed_on[edge.from]);
            let cause = match passed_on[edge.to] {
                // What a table refers to is its personality routine.
                Some(Cause::UnwindIndex | Cause::UnwindTables) => Cause::Unwinder,
                cause => cause.unwrap_or(Cause::Code),
            };
            let runs = items[edge.to].runs.iter_mut();
            runs.filter(|run| yields(run.cause))
                .for_each(|run| run.cause = cause);
            true
        });
    }

    /// Gives what has no name the symbol and the origin of its user, and returns each item's user.
    /// Of several users it takes the one that needs it most, then by name, which no move changes.
    pub(super) fn charge_users(&self, items: &mut [Item]) -> Vec<Option<usize>> {
        let mut is_settled: Vec<_> = items.iter().map(|own| own.kind == Kind::Named).collect();
        let mut users = vec![None; items.len()];
        let mut settled: Vec<_> = (0..items.len()).filter(|&at| is_settled[at]).collect();
        while !settled.is_empty() {
            let rank = |edge: &Edge| {
                let user = &items[edge.from];
                (user.run_at(edge.site).cause, &user.symbol)
            };
            let mut best = BTreeMap::<usize, &Edge>::new();
            for edge in settled.iter().flat_map(|&from| &self.edges[from]) {
                if items[edge.to].kind != Kind::Padding && users[edge.to].is_none() {
                    let known = best.entry(edge.to).or_insert(edge);
                    *known = std::cmp::min_by_key(*known, edge, |edge| rank(edge));
                }
            }
            settled.clear();
            for (to, edge) in best {
                users[to] = Some(edge.from);
                adopt(items, edge);
                if !std::mem::replace(&mut is_settled[to], true) {
                    settled.push(to);
                }
            }
        }
        users
    }
}

fn adopt(items: &mut [Item], edge: &Edge) {
    let user = &items[edge.from];
    let (symbol, using) = (user.symbol.clone(), user.run_at(edge.site).clone());
    let item = &mut items[edge.to];
    let is_data = item.runs[0].cause == Cause::Constants;
    if item.kind == Kind::Named && !is_data && item.runs[0].cause != Cause::Variables {
        return;
    }
    item.symbol = item.symbol.take().or(symbol);
    for run in &mut item.runs {
        if item.kind == Kind::Outlined {
            run.origin = using.origin.clone();
            run.author.clone_from(&using.author);
        }
        run.origin
            .complete(using.author.as_ref().unwrap_or(&using.origin));
        run.cause = match (run.cause, using.cause) {
            (Cause::Code, cause) if cause != Cause::VectorTable => cause,
            (Cause::Constants, Cause::Formatting | Cause::Builtins | Cause::Panics)
            | (Cause::Constants | Cause::Panics, Cause::BoundsChecks) => using.cause,
            (cause, _) => cause,
        };
    }
}
