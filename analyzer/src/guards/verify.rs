//! Checks, from the bytes of a finished image, that no path between two guards can take more than
//! the first has made sure of. It knows nothing of how the guards were chosen.

use hopter_kernel_abi::guard::Guard;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::is_failure;
use super::{Reach, pointers};
use crate::flow::Callee;
use crate::functions::FunctionId;
use crate::graph::{Bounds, Edge, Graph, Node, NodeId};
use crate::image::code_address;
use crate::program::Program;
use crate::thumb::{self, Op};
use crate::{Root, RootKind};

/// The guards of an application of our kernel.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Guarding {
    /// The addresses of the functions that have one.
    pub functions: Vec<u32>,
    /// Where they do not keep a task within its memory. It is empty for a sound image.
    pub shortfalls: Vec<Shortfall>,
}

/// A guard, or a task's first stacklet, that has less room than the code after it may take.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Shortfall {
    /// The address of the function that comes after it.
    pub address: u32,
    /// That function's demangled name.
    pub function: String,
    /// The bytes that are made sure of.
    pub checked: u64,
    /// The bytes that may be taken before the next guard. `None` if a cycle has no guard.
    pub needed: Option<u64>,
}

/// The weight of a cycle.
const ENDLESS: u32 = u32::MAX;

struct Inspector<'a> {
    program: &'a Program<'a>,
    reach: &'a Reach,
    guards: FxHashMap<FunctionId, (u32, Guard)>,
    /// The functions that some pointer still leads straight to.
    exposed: FxHashSet<usize>,
}

/// Also marks the guarded `roots`, and adds what guards take to each reserve. `nodes` are the roots'.
pub(crate) fn inspect<'a>(
    program: &'a Program<'a>,
    reach: &'a Reach,
    roots: &mut [Root],
    nodes: &[NodeId],
) -> Guarding {
    let (plan, inspector) = (&program.plan, Inspector::new(program, reach));
    let (cost, between_guards) = inspector.between_guards();
    let whole = Bounds::new(&reach.graph).depths(
        |node| inspector.frame(&reach.graph.nodes[node], cost),
        |_, edge| Some((edge.depth, false)),
    );

    let mut checked = Vec::new();
    for (root, &node) in roots.iter_mut().zip(nodes) {
        let is_own = |task: &&hopter_kernel_abi::Task| code_address(task.entry) == root.address;
        let task = plan.tasks.iter().find(is_own);
        let room = task
            .filter(|_| root.kind == RootKind::Task)
            .and_then(|task| task.room());
        let mut guards = inspector.guards_below(node).peekable();
        root.is_guarded = room.is_some();
        if let Some(room) = room {
            root.stack.reserve += whole[node].bytes.saturating_sub(root.stack.bytes);
            checked.push((node, room));
            checked.extend(guards.map(|(callee, own)| (callee, u32::from(own.room) * Guard::UNIT)));
        } else if guards.peek().is_some() {
            root.stack.reserve += u64::from(Guard::SCRATCH);
        }
    }
    let shortfall = |(node, room): (NodeId, u32)| {
        let (function, needed) = (
            &program.functions[reach.function(node)],
            between_guards[node],
        );
        (needed > room.into()).then(|| Shortfall {
            address: function.address(),
            function: function.name().to_owned(),
            checked: room.into(),
            needed: (needed < ENDLESS.into()).then_some(needed),
        })
    };
    let mut shortfalls: Vec<_> = checked.into_iter().filter_map(shortfall).collect();
    shortfalls.sort_by_key(|own| {
        (
            own.address,
            std::cmp::Reverse(own.needed.unwrap_or(u64::MAX)),
        )
    });
    shortfalls.dedup_by_key(|own| own.address);
    let targets = plan
        .guards
        .iter()
        .map(|(_, guard)| code_address(guard.target));
    Guarding {
        functions: targets.collect(),
        shortfalls,
    }
}

impl<'a> Inspector<'a> {
    fn new(program: &'a Program<'a>, reach: &'a Reach) -> Self {
        let plan = &program.plan;
        let with_function = |&(address, guard): &(u32, Guard)| {
            Some((
                program.functions.pointed_to(guard.target)?,
                (address, guard),
            ))
        };
        // The upper half of a function's address may well be that of its guard's too.
        let pointers = pointers::unguarded(program).into_iter();
        let guards: FxHashMap<_, _> = plan.guards.iter().filter_map(with_function).collect();
        let same_high_half: FxHashSet<_> = guards
            .iter()
            .filter(|(_, (address, guard))| address >> 16 == guard.target >> 16)
            .map(|(function, _)| function.index())
            .collect();
        let exposed = pointers.filter(|own| {
            own.form != super::survey::Form::HighHalf || !same_high_half.contains(&own.function)
        });
        Self {
            program,
            reach,
            exposed: exposed.map(|own| own.function).collect(),
            guards,
        }
    }

    /// The guard that the call is certain to pass.
    fn guard(&self, node: &Node, edge: &Edge) -> Option<&Guard> {
        let (image, flow) = (self.program.image, self.program.flow(node.function));
        let callee = self.reach.function(edge.callee);
        let (address, guard) = self.guards.get(&callee)?;
        let site = &flow.sites[edge.site];
        let passes = if site.is_indirect {
            let is_own_constant =
                site.callee == Callee::Known(callee) && flow.literals.contains(&guard.target);
            !(image.relocations.is_empty()
                || is_own_constant
                || self.exposed.contains(&callee.index()))
        } else {
            let op = thumb::decode(image.bytes_at(site.address), site.address)?.op;
            matches!(op, Op::Call(target) | Op::Branch { target, .. } if target == *address)
        };
        passes.then_some(guard)
    }

    /// Each guard that can run below a node, with the node that it leads to.
    fn guards_below(&self, root: NodeId) -> impl Iterator<Item = (NodeId, &Guard)> {
        let graph = &self.reach.graph;
        let mut below = graph.reachable(root);
        // A guard may panic, and the hook of that panic may have guards.
        if below
            .iter()
            .any(|&node| self.frame(&graph.nodes[node], ENDLESS) == ENDLESS)
        {
            below.extend(
                self.reach
                    .runtime
                    .iter()
                    .flat_map(|&own| graph.reachable(own)),
            );
        }
        below.into_iter().flat_map(move |node| {
            let node = &graph.nodes[node];
            let guarded = move |edge: &Edge| Some((edge.callee, self.guard(node, edge)?));
            node.edges.iter().filter_map(guarded)
        })
    }

    /// The most that a guard takes below its caller, and for each node the most up to the next
    /// guards, with what those take.
    fn between_guards(&self) -> (u32, Vec<u64>) {
        let fails =
            |edge: &Edge| is_failure(&self.program.functions[self.reach.function(edge.callee)]);
        let is_open = |node: &Node, edge: &Edge| self.guard(node, edge).is_none();
        let narrow = |bytes: u64| u32::try_from(bytes).unwrap_or(ENDLESS);
        let of_runtime = |depths: &[u64]| {
            self.reach
                .runtime
                .map_or(ENDLESS, |own| narrow(depths[own]))
        };

        // The runtime itself may have no guard.
        let to_extend =
            of_runtime(&self.depths(|node| self.frame(node, ENDLESS), |_, edge| !fails(edge)));
        // Once a task is failing, no guard fails again.
        let failing = self.depths(|node| self.frame(node, to_extend), is_open);
        let cost = of_runtime(&failing);
        let frame = |node: &Node| {
            let failures = node.edges.iter().filter(|edge| fails(edge));
            let depths =
                failures.map(|edge| held(edge).saturating_add(narrow(failing[edge.callee])));
            depths.fold(self.frame(node, cost), u32::max)
        };
        (
            cost,
            self.depths(frame, |node, edge| is_open(node, edge) && !fails(edge)),
        )
    }

    /// A node's own bytes, with what the guards that it calls take.
    fn frame(&self, node: &Node, cost: u32) -> u32 {
        let guarded = node
            .edges
            .iter()
            .filter(|edge| self.guard(node, edge).is_some());
        let depths = guarded.map(|edge| held(edge).saturating_add(cost));
        depths.fold(node.frame, u32::max)
    }

    /// The depth below each node, with `frame` for its own bytes, by the calls that pass `follows`.
    fn depths(
        &self,
        frame: impl Fn(&Node) -> u32,
        follows: impl Fn(&Node, &Edge) -> bool,
    ) -> Vec<u64> {
        let cut = |node: &Node| {
            let mut part = node.clone();
            part.frame = frame(node);
            part.edges.retain(|edge| follows(node, edge));
            part
        };
        let graph = Graph {
            nodes: self.reach.graph.nodes.iter().map(cut).collect(),
            ..Graph::default()
        };
        let bounds = Bounds::new(&graph);
        let cycles = bounds.cycles().into_iter();
        let endless: FxHashSet<_> = cycles.flat_map(|cycle| cycle.nodes).collect();
        let frame = |node| match endless.contains(&node) {
            true => ENDLESS,
            false => graph.nodes[node].frame,
        };
        let depths = bounds.depths(frame, |_, edge| Some((edge.depth.max(0), false)));
        depths.iter().map(|depth| depth.bytes).collect()
    }
}

fn held(edge: &Edge) -> u32 {
    edge.depth.max(0).cast_unsigned()
}
