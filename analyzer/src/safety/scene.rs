//! The call graph as the roots see it, and the words for a place in it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::reach::{Call, Reach};
use super::results::{Hop, Place};
use crate::debug::{Die, Home, Homes};
use crate::flow::Site;
use crate::functions::{Function, FunctionId};
use crate::graph::{Edge, Graph, NodeId, Resolution};
use crate::names::crate_in_path;
use crate::program::Program;
use crate::{Evidence, Pattern, names};

/// Where each indirect call goes, by function and site.
pub(crate) type Resolutions = FxHashMap<(FunctionId, usize), Resolution>;

pub(super) struct Scene<'a> {
    pub program: &'a Program<'a>,
    pub graph: &'a Graph,
    pub roots: Vec<NodeId>,
    resolutions: &'a Resolutions,
    homes: Homes<'a>,
    /// One for each root.
    reaches: Vec<Reach>,
    /// The nodes of each function that a root reaches.
    nodes: BTreeMap<FunctionId, Vec<NodeId>>,
}

/// One of the functions that an instruction belongs to.
pub(super) struct Layer {
    pub hop: Hop,
    pub crate_name: Option<String>,
}

impl Layer {
    pub(super) fn is_in(&self, crates: &[&str]) -> bool {
        let name = self.crate_name.as_deref();
        name.is_some_and(|name| crates.contains(&name))
    }

    pub(super) fn is_standard(&self) -> bool {
        self.is_in(&["core", "alloc"])
    }
}

impl<'a> Scene<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        graph: &'a Graph,
        resolutions: &'a Resolutions,
        roots: &[NodeId],
    ) -> Self {
        let mut nodes = BTreeMap::<_, Vec<_>>::new();
        for node in Reach::new(graph, roots.iter().copied(), |_, _| true).nodes {
            nodes
                .entry(graph.nodes[node].function)
                .or_default()
                .push(node);
        }
        let reach = |&root: &NodeId| Reach::new(graph, [root], |_, _| true);
        Self {
            program,
            graph,
            roots: roots.to_vec(),
            resolutions,
            homes: Homes::new(&program.debug),
            reaches: roots.iter().map(reach).collect(),
            nodes,
        }
    }

    /// The functions that a root reaches.
    pub(super) fn reached(&self) -> impl Iterator<Item = FunctionId> {
        self.nodes.keys().copied()
    }

    pub(super) fn nodes(&self, function: FunctionId) -> &[NodeId] {
        self.nodes.get(&function).map_or(&[], |nodes| nodes)
    }

    pub(super) fn function(&self, id: FunctionId) -> &'a Function {
        &self.program.functions[id]
    }

    pub(super) fn id(&self, node: NodeId) -> FunctionId {
        self.graph.nodes[node].function
    }

    pub(super) fn site(&self, (node, site): Call) -> &'a Site {
        &self.program.flow(self.id(node)).sites[site]
    }

    /// Whether the callee's address is known to flow to the call, or no other would fit.
    pub(super) fn is_certain(&self, node: NodeId, edge: &Edge) -> bool {
        let is_exact = |&own: &Evidence| own <= Evidence::Static || own == Evidence::Annotation;
        let resolution = self.resolutions.get(&(self.id(node), edge.site));
        resolution.is_none_or(|own| own.targets.len() == 1 || own.evidence.iter().all(is_exact))
    }

    /// Whether the function, or one that is inlined at `address`, has a name that passes `test`.
    pub(super) fn is_within(
        &self,
        id: FunctionId,
        address: u32,
        test: impl Fn(&str) -> bool,
    ) -> bool {
        let function = self.function(id);
        let inlined = || {
            self.program
                .debug
                .inlined_names(function.address(), address)
        };
        function.any_name(&test) || inlined().iter().any(|name| test(name))
    }

    /// The function itself, and then those that are inlined at `address`.
    pub(super) fn layers(&self, id: FunctionId, address: u32) -> Vec<Layer> {
        let (function, debug) = (self.function(id), &self.program.debug);
        let all = debug.inlined(function.address());
        let inlined = || all.iter().filter(|inlined| inlined.contains(address));
        let names = inlined().map(|inlined| debug.name(inlined.origin).to_string());
        // Each function's line is where the next was inlined.
        let locations = inlined()
            .map(|inlined| debug.call_location(inlined))
            .chain([debug.location(function.address(), address)]);
        let own = debug.subprograms(function.address()).first().copied();
        let entries = std::iter::once(own).chain(inlined().map(|inlined| Some(inlined.origin)));
        let layer = |((function, entry), location): ((String, _), _)| Layer {
            crate_name: self.crate_of(&function, entry),
            hop: Hop { function, location },
        };
        let names = std::iter::once(function.name().to_owned()).chain(names);
        names.zip(entries).zip(locations).map(layer).collect()
    }

    fn crate_of(&self, name: &str, entry: Option<Die>) -> Option<String> {
        match entry.and_then(|entry| self.homes.of(entry)) {
            Some(Home::Crate(name)) => Some(name.to_owned()),
            Some(Home::Unit(_)) => None,
            None => crate_in_path(name).map(str::to_owned),
        }
    }

    /// An instruction, with every root that reaches its function.
    pub(super) fn place(&self, id: FunctionId, address: u32) -> Place {
        self.place_in(id, self.nodes(id), address, Layer::is_standard)
    }

    /// An instruction, with the roots that reach one of `nodes`, which are its function's.
    pub(super) fn place_in(
        &self,
        id: FunctionId,
        nodes: &[NodeId],
        address: u32,
        is_helper: impl Fn(&Layer) -> bool,
    ) -> Place {
        let reached = |root: usize| {
            let reach = &self.reaches[root];
            let node = nodes.iter().find(|&&node| reach.contains(node))?;
            Some((root, reach.calls_to(*node)))
        };
        let ways: Vec<_> = (0..self.roots.len()).filter_map(reached).collect();
        let calls = ways.first().map_or(&[][..], |(_, calls)| calls);
        Place {
            roots: ways.iter().map(|&(root, _)| root).collect(),
            ..self.place_after(calls, id, address, is_helper)
        }
    }

    /// The instruction that `calls` lead to. The caller fills in the roots.
    pub(super) fn place_after(
        &self,
        calls: &[Call],
        id: FunctionId,
        address: u32,
        is_helper: impl Fn(&Layer) -> bool,
    ) -> Place {
        let layers = self.layers(id, address);
        let author = layers
            .iter()
            .rfind(|layer| !is_helper(layer))
            .unwrap_or(&layers[0]);
        Place {
            address,
            functions: layers.iter().map(|own| own.hop.function.clone()).collect(),
            author: author.hop.function.clone(),
            pattern: Pattern::new(names::selector(&author.hop.function)),
            crate_name: author.crate_name.clone(),
            location: author.hop.location.clone(),
            roots: Vec::new(),
            path: self.hops(calls).chain(worth_showing(layers)).collect(),
        }
    }

    pub(super) fn hops(&self, calls: &[Call]) -> impl Iterator<Item = Hop> {
        calls
            .iter()
            .flat_map(|&call| worth_showing(self.layers(self.id(call.0), self.site(call).address)))
    }

    /// The function by itself, as the end of a path.
    pub(super) fn last_hop(&self, id: FunctionId) -> Hop {
        Hop {
            function: self.function(id).name().to_owned(),
            location: None,
        }
    }
}

/// What the standard library and the catch of our kernel have inlined only makes a path long.
fn worth_showing(layers: Vec<Layer>) -> impl Iterator<Item = Hop> {
    let is_plumbing =
        |layer: &Layer| layer.is_standard() || layer.hop.function.starts_with("hopter::unwind::");
    let shown = move |(index, layer): (usize, Layer)| {
        (index == 0 || !is_plumbing(&layer)).then_some(layer.hop)
    };
    layers.into_iter().enumerate().filter_map(shown)
}
