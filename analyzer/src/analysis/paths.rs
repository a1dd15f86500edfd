//! The deepest path from a node, and whether it ends inside a drop.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::results::{Frame, InlinedCall, Local};
use crate::debug::{Place, Variable};
use crate::functions::FunctionId;
use crate::graph::{Bounds, Depth, Edge, Graph, NodeId, Resolution};
use crate::program::Program;
use crate::{names, parallel};

/// How many of a path's frames are explained, and with how many variables each.
const LARGE_FRAMES: usize = 4;
const LARGE_LOCALS: usize = 3;

pub(super) struct Paths<'a> {
    program: &'a Program<'a>,
    graph: &'a Graph,
    resolutions: &'a FxHashMap<(FunctionId, usize), Resolution>,
    pub bounds: Bounds<'a>,
    deepest: Vec<Depth>,
    outside_drops: Vec<Depth>,
}

impl<'a> Paths<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        graph: &'a Graph,
        resolutions: &'a FxHashMap<(FunctionId, usize), Resolution>,
    ) -> Self {
        let (bounds, sites_in_drops) = parallel::join(
            || Bounds::new(graph),
            || program.all_sites_within("drop", is_drop),
        );
        let in_drop = |node: NodeId, edge: &Edge| {
            program.functions[graph.nodes[edge.callee].function].is_drop()
                || sites_in_drops[graph.nodes[node].function.index()][edge.site]
        };
        let frame = |node: NodeId| graph.nodes[node].frame;
        let marking_drops = |node, edge: &Edge| Some((edge.depth, in_drop(node, edge)));
        let without_drops =
            |node, edge: &Edge| (!in_drop(node, edge)).then_some((edge.depth, false));
        let (deepest, outside_drops) = parallel::join(
            || bounds.depths(frame, marking_drops),
            || bounds.depths(frame, without_drops),
        );
        Self {
            program,
            graph,
            resolutions,
            bounds,
            deepest,
            outside_drops,
        }
    }

    pub(super) fn bytes(&self, node: NodeId) -> u64 {
        self.deepest[node].bytes
    }

    /// The callee that the deepest path goes on to.
    pub(super) fn deepest_callee(&self, node: NodeId) -> Option<NodeId> {
        Some(self.graph.nodes[node].edges[self.deepest[node].edge?].callee)
    }

    pub(super) fn bytes_outside_drops(&self, node: NodeId) -> u64 {
        if self.program.functions[self.graph.nodes[node].function].is_drop() {
            0
        } else {
            self.outside_drops[node].bytes.min(self.bytes(node))
        }
    }

    /// Each node of the deepest path, with the edge that leaves it.
    fn steps(&self, root: NodeId) -> impl Iterator<Item = (NodeId, Option<&'a Edge>)> {
        let step = |node: NodeId| {
            (
                node,
                self.deepest[node]
                    .edge
                    .map(|edge| &self.graph.nodes[node].edges[edge]),
            )
        };
        std::iter::successors(Some(step(root)), move |(_, edge)| {
            edge.map(|edge| step(edge.callee))
        })
    }

    pub(super) fn deepest(&self, root: NodeId) -> Vec<Frame> {
        let mut path: Vec<Frame> = Vec::new();
        for (node, edge) in self.steps(root) {
            // A fragment that has popped its caller's frame takes those bytes back.
            let mut popped = edge.map_or(0, |edge| edge.depth.min(0).unsigned_abs());
            for earlier in path.iter_mut().rev() {
                if popped == 0 {
                    break;
                }
                let taken = earlier.bytes.min(popped);
                (earlier.bytes, popped) = (earlier.bytes - taken, popped - taken);
            }
            path.push(self.frame(node, edge));
        }
        path
    }

    fn frame(&self, node: NodeId, edge: Option<&Edge>) -> Frame {
        let (id, debug) = (self.graph.nodes[node].function, &self.program.debug);
        let function = &self.program.functions[id];
        let site = edge.map(|edge| self.program.flow(id).sites[edge.site].address);
        let all_inlined = debug.inlined(function.address());
        let point = site.or_else(|| self.owner_of_frame(id));
        let around: Vec<_> = all_inlined
            .iter()
            .filter(|inlined| point.is_some_and(|at| inlined.contains(at)))
            .collect();
        // Each function's line is where the next was inlined. The innermost one's is the call's.
        let innermost = debug.location(function.address(), point.unwrap_or(function.address()));
        let mut locations = around
            .iter()
            .map(|inlined| debug.call_location(inlined))
            .chain([innermost]);
        let location = locations.next().flatten();
        let inlined: Vec<_> = around
            .iter()
            .zip(locations)
            .map(|(call, location)| InlinedCall {
                function: debug.name(call.origin).to_string(),
                location,
            })
            .collect();
        let own_names = function.names.iter().map(|name| &name.demangled);
        let drops = inlined
            .iter()
            .rev()
            .map(|call| &call.function)
            .chain(own_names)
            .find_map(|name| names::dropped_type(name));
        let resolution = edge.and_then(|edge| self.resolutions.get(&(id, edge.site)));
        Frame {
            function: function.name().to_owned(),
            address: function.address(),
            bytes: edge.map_or(self.graph.nodes[node].frame, |edge| {
                edge.depth.max(0).cast_unsigned()
            }),
            location,
            drops: drops.map(str::to_owned),
            inlined,
            evidence: resolution
                .map(|found| found.evidence.clone())
                .unwrap_or_default(),
            locals: Vec::new(),
            gain: None,
        }
    }

    /// Where a path ends in a function's own frame, the deepest point has no one instruction. If
    /// one variable takes most of the frame, this returns an address in its scope.
    fn owner_of_frame(&self, function: FunctionId) -> Option<u32> {
        let (variable, size) = self.variables(function).into_iter().next()?;
        let start = variable.scope.first()?.start;
        (size > self.program.flow(function).frame / 2).then_some(start)
    }

    /// The function's variables that live in its frame, with their sizes, largest first.
    fn variables(&self, function: FunctionId) -> Vec<(Variable<'a>, u32)> {
        let (debug, frame) = (&self.program.debug, self.program.flow(function).frame);
        let in_frame = |variable: &Variable<'_>| {
            variable
                .pieces
                .iter()
                .any(|piece| piece.size.is_none() && matches!(piece.place, Place::Memory(..)))
        };
        let all = debug
            .variables(self.program.functions[function].address())
            .into_iter()
            .filter(in_frame);
        let mut sized: Vec<_> = all
            .filter_map(|variable| {
                debug
                    .type_of(variable.type_die)
                    .map(|ty| (variable, ty.size))
            })
            .collect();
        sized.retain(|&(_, size)| size <= frame);
        sized.sort_by_key(|&(_, size)| Reverse(size));
        sized
    }

    /// Adds the variables and the gain to the largest frames of the path from `root`.
    pub(super) fn explain(&self, root: NodeId, path: &mut [Frame]) {
        const SMALLEST_LOCAL: u32 = 16;
        let mut largest: Vec<_> = self
            .steps(root)
            .map(|(node, _)| self.graph.nodes[node].function)
            .enumerate()
            .collect();
        largest.sort_by_key(|&(index, function)| (Reverse(path[index].bytes), function));
        largest.dedup_by_key(|&mut (_, function)| function);
        largest.retain(|&(index, _)| path[index].bytes > 0);
        for (index, shrunk) in largest.into_iter().take(LARGE_FRAMES) {
            let mut variables = self.variables(shrunk);
            // A value that is moved through inlined calls has many names for one place.
            variables.dedup_by_key(|(variable, size)| (*size, variable.pieces[0].place));
            let large = variables
                .into_iter()
                .take(LARGE_LOCALS)
                .filter(|&(_, size)| size >= SMALLEST_LOCAL);
            path[index].locals = large
                .map(|(variable, bytes)| Local {
                    name: variable.name.to_owned(),
                    bytes,
                })
                .collect();
            let keeps = |node: NodeId| self.graph.nodes[node].function != shrunk;
            let frame = |node| {
                if keeps(node) {
                    self.graph.nodes[node].frame
                } else {
                    0
                }
            };
            let without = self.bounds.depths(frame, |node, edge| {
                Some((if keeps(node) { edge.depth } else { 0 }, false))
            });
            path[index].gain = Some(self.bytes(root).saturating_sub(without[root].bytes));
        }
    }
}

pub(super) fn is_drop(name: &str) -> bool {
    names::dropped_type(name).is_some()
}
