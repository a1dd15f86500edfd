//! Which calls a panic or an exception can come out of.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::ehabi::{Action, Contents, Index, Opcode, Personality};
use crate::functions::{Function, FunctionId};
use crate::graph::{Edge, NodeId, Note};
use crate::names::is_panic_entry;
use crate::program::Program;
use crate::safety::reach::{Call, Reach};
use crate::safety::results::{Hop, Lack};
use crate::safety::scene::Scene;

/// Unwinding starts in the frame that calls one of these.
const UNWINDERS: [&str; 4] = [
    "_Unwind_RaiseException",
    "_Unwind_ForcedUnwind",
    "_Unwind_Resume_or_Rethrow",
    "hopter::unwind::unwind::start_unwind_entry",
];
/// So it does here, but from a landing pad it only goes on.
const RESUMERS: [&str; 2] = ["_Unwind_Resume", "__cxa_end_cleanup"];

/// What can come out of a function. A later variant outweighs an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Quiet,
    /// Nothing: any panic ends in code that may not unwind.
    Stopped,
    Caught,
    Unknown,
    Unwinds,
}

/// What the tables do to an unwind that comes out of a call.
pub(super) enum Passage {
    Described(Action),
    /// The language ends the program here, and says so by leaving the call out.
    Forbidden,
    Lacks(Lack),
}

pub(super) struct Fates<'s, 'a> {
    scene: &'s Scene<'a>,
    index: &'s Index,
    /// What the roots reach, short of the inside of the unwinder.
    program: Reach,
    of_nodes: Vec<Fate>,
    /// For a node that unwinds, the first call that makes it, and the callee.
    causes: FxHashMap<NodeId, (usize, NodeId)>,
}

pub(crate) fn is_unwinder(function: &Function) -> bool {
    function.is_one_of(&UNWINDERS) || function.is_one_of(&RESUMERS)
}

/// Whether the function tells the panic handler not to unwind.
fn panics_without_unwinding(name: &str) -> bool {
    name.strip_prefix("core::panicking::").is_some_and(|name| {
        name.starts_with("panic_nounwind")
            || ["panic_cannot_unwind", "panic_in_cleanup"].contains(&name)
    })
}

pub(super) fn is_routine(program: &Program<'_>, personality: Personality, name: &str) -> bool {
    let Personality::Generic(address) = personality else {
        return false;
    };
    let routine = program.functions.at(address);
    routine.is_some_and(|id| program.functions[id].any_name(|own| own.ends_with(name)))
}

impl<'s, 'a> Fates<'s, 'a> {
    pub(super) fn new(scene: &'s Scene<'a>, index: &'s Index) -> Self {
        let is_unwinder = |node| is_unwinder(scene.function(scene.id(node)));
        let roots = scene.roots.iter().copied();
        let mut fates = Self {
            scene,
            index,
            program: Reach::new(scene.graph, roots, |_, edge| !is_unwinder(edge.callee)),
            of_nodes: vec![Fate::Quiet; scene.graph.nodes.len()],
            causes: FxHashMap::default(),
        };
        let all = 0..scene.graph.nodes.len();
        fates.spread(all.clone().filter(|&node| is_unwinder(node)).collect());
        // Code with landing pads was built to unwind, even if its unwinder is none that we know.
        let is_entry = |&node: &NodeId| scene.function(scene.id(node)).any_name(is_panic_entry);
        let entries: Vec<_> = all.filter(is_entry).collect();
        if entries
            .iter()
            .all(|&node| fates.of_nodes[node] != Fate::Unwinds)
            && fates.has_pads()
        {
            let has_table = |&node: &NodeId| {
                let entry = index.find(scene.function(scene.id(node)).address());
                entry.is_some_and(|entry| entry.table().is_some())
            };
            fates.spread(entries.into_iter().filter(has_table).collect());
        }
        fates
    }

    /// Starts to unwind in `origins`, and takes the fates from callees to callers.
    fn spread(&mut self, origins: Vec<NodeId>) {
        let (scene, mut callers) = (self.scene, FxHashMap::<NodeId, Vec<Call>>::default());
        origins
            .iter()
            .for_each(|&node| self.of_nodes[node] = Fate::Unwinds);
        let mut pending = VecDeque::from(origins);
        for &node in &self.program.nodes {
            let own = &scene.graph.nodes[node];
            let fate = if scene
                .function(own.function)
                .any_name(panics_without_unwinding)
            {
                Fate::Stopped
            } else {
                for edge in own.edges.iter().filter(|edge| !self.resumes(node, edge)) {
                    callers
                        .entry(edge.callee)
                        .or_default()
                        .push((node, edge.site));
                }
                let mut unknown = self.unknown_calls(node);
                unknown.next().map_or(Fate::Quiet, |_| Fate::Unknown)
            };
            if fate > self.of_nodes[node] {
                self.of_nodes[node] = fate;
                pending.push_back(node);
            }
        }
        while let Some(callee) = pending.pop_front() {
            for &(node, site) in callers.get(&callee).into_iter().flatten() {
                let fate = self.beyond((node, site), self.of_nodes[callee]);
                if fate > self.of_nodes[node] {
                    self.of_nodes[node] = fate;
                    self.causes.insert(node, (site, callee));
                    pending.push_back(node);
                }
            }
        }
    }

    /// What is left of the callee's fate once the caller's frame has had its say. A call that
    /// lacks a table stops nothing here, so that one lack does not hide the next.
    fn beyond(&self, call: Call, fate: Fate) -> Fate {
        let site = self.scene.site(call);
        if site.is_tail || fate < Fate::Unknown {
            return fate;
        }
        match self.passage(self.scene.id(call.0), site.address) {
            Passage::Described(Action::Catch) => Fate::Caught,
            Passage::Described(Action::Terminate) | Passage::Forbidden => Fate::Stopped,
            Passage::Described(_) | Passage::Lacks(_) => fate,
        }
    }

    /// Whether the call ends a landing pad. The panic handler may make the same call to begin.
    fn resumes(&self, node: NodeId, edge: &Edge) -> bool {
        let (scene, address) = (self.scene, self.scene.site((node, edge.site)).address);
        scene.function(scene.id(edge.callee)).is_one_of(&RESUMERS)
            && self.has_pad_in(scene.id(node))
            && !scene.is_within(scene.id(node), address, is_panic_entry)
    }

    fn has_pad_in(&self, id: FunctionId) -> bool {
        let entry = self.index.find(self.scene.function(id).address());
        entry.is_some_and(|entry| entry.rows().iter().any(|row| row.pad.is_some()))
    }

    pub(super) fn has_pads(&self) -> bool {
        let mut nodes = self.program.nodes.iter();
        nodes.any(|&node| self.has_pad_in(self.scene.id(node)))
    }

    /// The sites whose targets are not all known.
    fn unknown_calls(&self, node: NodeId) -> impl Iterator<Item = usize> + use<'s, 'a> {
        let sites = &self.scene.program.flow(self.scene.id(node)).sites;
        let notes = self.scene.graph.nodes[node].notes.iter();
        notes
            .filter(|(_, note)| matches!(note, Note::Unresolved | Note::Outside(_)))
            .filter_map(|&(address, _)| sites.iter().position(|site| site.address == address))
    }

    pub(super) fn passage(&self, id: FunctionId, address: u32) -> Passage {
        let entry = self.index.find(address);
        let lack = match entry.map(|entry| &entry.contents) {
            None => Lack::Entry,
            Some(Contents::CannotUnwind | Contents::Unreadable(_)) => Lack::Permission,
            Some(Contents::Table(table)) => match table.lsda.as_ref().map(|lsda| lsda.row(address))
            {
                _ if table.decoded().any(|(own, _)| own == Opcode::Refuse) => Lack::Permission,
                None => return Passage::Described(Action::Continue),
                Some(Some(row)) => return Passage::Described(row.action),
                Some(None) if self.may_be_noexcept(id, address, table.personality) => {
                    return Passage::Forbidden;
                }
                Some(None) => Lack::Row,
            },
        };
        match self.scene.is_within(id, address, panics_without_unwinding) {
            true => Passage::Forbidden,
            false => Passage::Lacks(lack),
        }
    }

    /// GCC makes code `noexcept` by giving it no row, and no debug information says which code
    /// that is. It can only be a whole function, an inlined one, or a clean-up.
    fn may_be_noexcept(&self, id: FunctionId, address: u32, personality: Personality) -> bool {
        let (program, start) = (self.scene.program, self.scene.function(id).address());
        let is_cxx = is_routine(program, personality, "__gxx_personality_v0");
        let own = self
            .index
            .find(address)
            .filter(|entry| entry.function == start);
        own.is_some_and(|entry| {
            let first_pad = entry.rows().iter().filter_map(|row| row.pad).min();
            is_cxx
                && (entry.rows().is_empty()
                    || first_pad.is_some_and(|pad| pad <= address)
                    || !program.debug.inlined_names(start, address).is_empty())
        })
    }

    /// The nodes of each function that the roots reach.
    pub(super) fn program_nodes(&self) -> BTreeMap<FunctionId, Vec<NodeId>> {
        let mut nodes = BTreeMap::<_, Vec<_>>::new();
        for &node in &self.program.nodes {
            nodes.entry(self.scene.id(node)).or_default().push(node);
        }
        nodes
    }

    /// What can come out of each callee of the node, by site.
    pub(super) fn of_calls(&self, node: NodeId) -> Vec<(usize, Fate)> {
        let of_edge = |edge: &Edge| match self.resumes(node, edge) {
            // A landing pad runs only if one of the other calls unwinds.
            true if self.of_nodes[node] != Fate::Unwinds => (edge.site, Fate::Quiet),
            _ => (edge.site, self.of_nodes[edge.callee]),
        };
        let known = self.scene.graph.nodes[node].edges.iter().map(of_edge);
        known
            .chain(self.unknown_calls(node).map(|site| (site, Fate::Unknown)))
            .collect()
    }

    /// What runs while a frame further out is ready to catch, or, in Rust, to clean up.
    pub(super) fn under_catch(&self) -> Reach {
        let scene = self.scene;
        let catches = |node: NodeId, edge: &Edge| {
            let address = scene.site((node, edge.site)).address;
            let table = self.index.find(address).and_then(|entry| entry.table());
            let row = table.and_then(|table| table.lsda.as_ref()?.row(address));
            row.is_some_and(|row| match row.action {
                Action::Catch | Action::CatchSome => true,
                Action::Continue => row.pad.is_some() && scene.function(scene.id(node)).is_rust(),
                Action::Terminate => false,
            })
        };
        let starts = self.program.nodes.iter().flat_map(|&node| {
            let edges = scene.graph.nodes[node].edges.iter();
            edges
                .filter(move |edge| catches(node, edge))
                .map(|edge| edge.callee)
        });
        Reach::new(scene.graph, starts, |_, _| true)
    }

    /// The functions from the callee down to the one that panics or throws.
    pub(super) fn way_to_panic(&self, (caller, site): Call) -> Vec<Hop> {
        let scene = self.scene;
        let edges = scene.graph.nodes[caller].edges.iter();
        let mut callees = edges
            .filter(|edge| edge.site == site)
            .map(|edge| edge.callee);
        let Some(mut node) = callees.find(|&node| self.of_nodes[node] == Fate::Unwinds) else {
            return Vec::new();
        };
        let is_runtime =
            |name: &str| name.starts_with("core::panicking::") || name.starts_with("__cxa_");
        let mut calls = Vec::new();
        while let Some(&(site, callee)) = self.causes.get(&node)
            && !scene.function(scene.id(node)).any_name(is_runtime)
        {
            calls.push((node, site));
            node = callee;
        }
        scene
            .hops(&calls)
            .chain([scene.last_hop(scene.id(node))])
            .collect()
    }
}
