//! Builds the graph, depth first from each root and with a stack of its own.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::context::Chain;
use super::memo::Memo;
use super::resolve::Resolver;
use super::{Edge, Graph, Node, NodeId, Note, Resolution, Rules};
use crate::flow::{Callee, Obstacle};
use crate::functions::FunctionId;
use crate::pointers::{Origin, Pointers};
use crate::program::Program;

/// How often a function is entered again in a new context before that counts as recursion. The
/// formatting machinery gets one entry for each level of nesting in what it prints.
const MOST_CONTEXTS: usize = 4;
const MOST_FORMATTING_CONTEXTS: usize = 24;
/// Once the nodes and the chain's work pass this many, plus some for each function, context is
/// given up. That is sound, but the formatting machinery then shows as recursion.
const MOST_WORK: usize = 2_000_000;
const WORK_PER_FUNCTION: usize = 200;

/// The progress in one function of the chain.
struct Frame {
    node: NodeId,
    next_site: usize,
    /// The calls of the current site that are still to be followed.
    calls: Vec<(Origin, FunctionId)>,
    /// How many calls down to here were indirect, and how many entered a function whose limit
    /// covers any cycle.
    indirect_calls: usize,
    limited_calls: usize,
    /// The edges that lead back into this activation from below.
    back_edges: Vec<(NodeId, usize)>,
}

pub(crate) struct Explorer<'a> {
    program: &'a Program<'a>,
    rules: &'a Rules,
    resolver: Resolver<'a>,
    chain: Chain<'a>,
    /// One for each activation of the chain.
    frames: Vec<Frame>,
    /// For each function, where in the chain it is.
    levels: Vec<Vec<usize>>,
    memo: Memo,
    /// The node of each function that was explored with nothing known about its callers.
    roots: FxHashMap<FunctionId, NodeId>,
    unexplored_roots: Vec<(FunctionId, NodeId)>,
    is_reached: Vec<bool>,
    pub graph: Graph,
    /// For each indirect call, by function and site, the union over all its contexts.
    pub resolutions: FxHashMap<(FunctionId, usize), Resolution>,
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(
        program: &'a Program<'a>,
        pointers: &'a Pointers<'a>,
        rules: &'a Rules,
    ) -> Self {
        Self {
            program,
            rules,
            resolver: Resolver::new(program, pointers, rules),
            chain: Chain::new(program, pointers),
            frames: Vec::new(),
            levels: vec![Vec::new(); program.functions.len()],
            memo: Memo::default(),
            roots: FxHashMap::default(),
            unexplored_roots: Vec::new(),
            is_reached: vec![false; program.functions.len()],
            graph: Graph::default(),
            resolutions: FxHashMap::default(),
        }
    }

    /// Explores everything that `function` can reach, whoever calls it.
    pub(crate) fn explore(&mut self, function: FunctionId) -> NodeId {
        let root = self.root(function);
        while let Some((function, node)) = self.unexplored_roots.pop() {
            self.chain.push(function, None);
            self.enter(node, false);
            while !self.frames.is_empty() {
                self.advance();
            }
        }
        root
    }

    /// The same, leaving out the calls that the function makes from `skipped` code.
    pub(crate) fn explore_part(&mut self, function: FunctionId, skipped: &[Range<u32>]) -> NodeId {
        let whole = self.explore(function);
        if skipped.is_empty() {
            return whole;
        }
        let (mut part, sites) = (
            self.graph.nodes[whole].clone(),
            &self.program.flow(function).sites,
        );
        part.edges.retain(|edge| {
            !skipped
                .iter()
                .any(|code| code.contains(&sites[edge.site].address))
        });
        self.graph.nodes.push(part);
        self.graph.nodes.len() - 1
    }

    pub(crate) fn is_reached(&self, function: FunctionId) -> bool {
        self.is_reached[function.index()]
    }

    /// Where an indirect call goes. If no root reaches it, that is for any caller.
    pub(crate) fn resolution(&mut self, function: FunctionId, site: usize) -> &Resolution {
        if let Callee::Computed(target) = self.program.flow(function).sites[site].callee
            && !self.resolutions.contains_key(&(function, site))
        {
            self.chain.push(function, None);
            self.resolve(
                Origin {
                    function,
                    site,
                    element: None,
                },
                target,
            );
            self.chain.pop();
        }
        self.resolutions.entry((function, site)).or_default()
    }

    fn resolve(&mut self, origin: Origin, target: crate::flow::Value) -> Resolution {
        let resolution = self.resolver.resolve(&mut self.chain, origin, target);
        self.resolutions
            .entry((origin.function, origin.site))
            .or_default()
            .absorb(&resolution);
        resolution
    }

    fn root(&mut self, function: FunctionId) -> NodeId {
        if let Some(&node) = self.roots.get(&function) {
            return node;
        }
        let node = self.add_node(function);
        self.roots.insert(function, node);
        self.unexplored_roots.push((function, node));
        node
    }

    fn add_node(&mut self, function: FunctionId) -> NodeId {
        let (flow, address) = (
            self.program.flow(function),
            self.program.functions[function].address(),
        );
        let mut node = Node {
            function,
            frame: flow.frame,
            edges: Vec::with_capacity(flow.sites.len()),
            notes: Vec::new(),
        };
        node.notes.extend(
            flow.obstacles
                .iter()
                .map(|&(address, obstacle)| (address, Note::Obstacle(obstacle))),
        );
        if let Some(&(annotation, bytes)) = self.rules.stacks.get(&function) {
            (node.frame, node.notes) = (bytes, vec![(address, Note::Annotation(annotation))]);
        } else if let Some(&(annotation, bytes)) = self.rules.frames.get(&function) {
            node.frame = node.frame.max(bytes);
            node.notes.retain(|(_, note)| {
                !matches!(
                    note,
                    Note::Obstacle(Obstacle::DynamicFrame | Obstacle::StackSwitch)
                )
            });
            node.notes.push((address, Note::Annotation(annotation)));
        }
        self.is_reached[function.index()] = true;
        self.graph.nodes.push(node);
        self.graph.nodes.len() - 1
    }

    /// Starts on the function that was just pushed on the chain.
    fn enter(&mut self, node: NodeId, is_indirect: bool) {
        let function = self.graph.nodes[node].function;
        let is_limited = self
            .rules
            .limits
            .get(&function)
            .is_some_and(|limit| limit.covers_any_cycle);
        let (indirect, limited) = self
            .frames
            .last()
            .map_or((0, 0), |last| (last.indirect_calls, last.limited_calls));
        self.levels[function.index()].push(self.frames.len());
        self.frames.push(Frame {
            node,
            next_site: if self.rules.stacks.contains_key(&function) {
                usize::MAX
            } else {
                0
            },
            calls: Vec::new(),
            indirect_calls: indirect + usize::from(is_indirect),
            limited_calls: limited + usize::from(is_limited),
            back_edges: Vec::new(),
        });
    }

    fn advance(&mut self) {
        let Some(frame) = self.frames.last_mut() else {
            return;
        };
        let (node, function, site) = (
            frame.node,
            self.graph.nodes[frame.node].function,
            frame.next_site,
        );
        if let Some((origin, callee)) = frame.calls.pop() {
            return self.call(node, origin, callee);
        }
        let Some(call) = self.program.flow(function).sites.get(site) else {
            return self.leave();
        };
        let origin = Origin {
            function,
            site,
            element: None,
        };
        let calls = match call.callee {
            Callee::Known(callee) => {
                let Some(elements) = self.resolver.elements(&mut self.chain, origin) else {
                    frame.next_site += 1;
                    return self.call(node, origin, callee);
                };
                elements
                    .into_iter()
                    .map(|element| {
                        (
                            Origin {
                                element: Some(element),
                                ..origin
                            },
                            callee,
                        )
                    })
                    .collect()
            }
            Callee::Computed(target) => {
                let resolution = self.resolve(origin, target);
                let depth = self.depth(origin).max(0).cast_unsigned();
                let node = &mut self.graph.nodes[node];
                node.notes
                    .extend(resolution.notes.iter().map(|&note| (call.address, note)));
                node.frame = node
                    .frame
                    .max(depth.saturating_add(resolution.external_stack.unwrap_or(0)));
                resolution
                    .targets
                    .iter()
                    .rev()
                    .map(|&(callee, element)| (Origin { element, ..origin }, callee))
                    .collect()
            }
        };
        if let Some(frame) = self.frames.last_mut() {
            (frame.next_site, frame.calls) = (site + 1, calls);
        }
    }

    /// An annotated frame is taken to be in place during all the function's calls but tail calls.
    fn depth(&self, origin: Origin) -> i32 {
        let site = &self.program.flow(origin.function).sites[origin.site];
        let annotated = self
            .rules
            .frames
            .get(&origin.function)
            .filter(|_| !site.is_tail);
        annotated.map_or(site.depth, |&(_, bytes)| {
            site.depth.max(i32::try_from(bytes).unwrap_or(i32::MAX))
        })
    }

    fn call(&mut self, caller: NodeId, origin: Origin, callee: FunctionId) {
        let site = &self.program.flow(origin.function).sites[origin.site];
        if let Some(note) = self.ruled_out(origin, callee) {
            let note = note.map(|note| (site.address, note));
            return self.graph.nodes[caller].notes.extend(note);
        }
        let is_indirect = matches!(site.callee, Callee::Computed(_));
        let recursion = self.levels[callee.index()]
            .last()
            .copied()
            .filter(|&level| !self.may_enter_again(callee, level, is_indirect));
        let node = if self.is_out_of_budget() {
            self.root(callee)
        } else if let Some(level) = recursion {
            let edge = (caller, self.graph.nodes[caller].edges.len());
            self.frames[level].back_edges.push(edge);
            self.graph.back_edges.push(edge);
            self.frames[level].node
        } else {
            self.chain.push(callee, Some(origin));
            if let Some(known) = self.memo.find(callee, |question| self.chain.ask(question)) {
                self.chain.pop();
                known
            } else {
                let node = self.add_node(callee);
                self.enter(node, is_indirect);
                node
            }
        };
        let depth = self.depth(origin);
        self.graph.nodes[caller].edges.push(Edge {
            site: origin.site,
            depth,
            callee: node,
        });
    }

    fn is_out_of_budget(&self) -> bool {
        self.graph.nodes.len() + self.chain.work > MOST_WORK + WORK_PER_FUNCTION * self.levels.len()
    }

    /// If this call does not happen, the annotation or model that this rests on, if any.
    fn ruled_out(&mut self, origin: Origin, callee: FunctionId) -> Option<Option<Note>> {
        let address = self.program.flow(origin.function).sites[origin.site].address;
        if let Some(annotation) =
            self.rules
                .forbidding(self.program, origin.function, address, callee)
        {
            return Some(Some(Note::Annotation(annotation)));
        }
        let limit = self.rules.limits.get(&callee)?;
        (self.chain.count(callee) >= limit.depth).then_some(limit.note)
    }

    /// Whether a call to a function that is already at `level` in the chain gets a node of its
    /// own. It does if some limit will end the unrolling, or if new arguments may well end it.
    fn may_enter_again(&self, callee: FunctionId, level: usize, is_indirect: bool) -> bool {
        let (earlier, Some(latest)) = (&self.frames[level], self.frames.last()) else {
            return false;
        };
        let function = &self.program.functions[callee];
        let entries = self.levels[callee.index()].len();
        let is_limited = |activation: &super::context::Activation| {
            self.rules.limits.contains_key(&activation.function)
        };
        let is_helper =
            self.rules.in_models.contains(&callee) || function.is_outlined() || function.is_thunk();
        let most = if function.is_in_core_fmt() || is_helper {
            MOST_FORMATTING_CONTEXTS
        } else {
            MOST_CONTEXTS
        };
        let passed_pointer = is_indirect || latest.indirect_calls > earlier.indirect_calls;
        self.rules.limits.contains_key(&callee)
            || latest.limited_calls > earlier.limited_calls
            || is_helper && self.chain.activations[level..].iter().any(is_limited)
            || passed_pointer
                && entries < most
                && self.chain.activations[level].asked_for_pointers()
    }

    fn leave(&mut self) {
        let (Some(frame), Some(activation)) = (self.frames.pop(), self.chain.activations.last())
        else {
            return;
        };
        let (function, depends_on_callers) = (activation.function, activation.depends_on_callers());
        self.memo.insert(function, &activation.asked, frame.node);
        self.chain.pop();
        self.levels[function.index()].pop();
        // The recursive calls bring other arguments. If arguments matter, they need a node that
        // holds for all of them.
        if depends_on_callers && !frame.back_edges.is_empty() {
            let general = self.root(function);
            for (node, edge) in frame.back_edges {
                self.graph.nodes[node].edges[edge].callee = general;
            }
        }
    }
}
