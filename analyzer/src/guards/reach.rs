//! All that a guarded task may run.
//!
//! That is more than a bound counts. A call that the analysis cannot follow is taken to reach every
//! function whose address is taken, and the guards' runtime is there too.

use hopter_kernel_abi::{function, symbol};
use rustc_hash::FxHashSet;

use crate::flow::Callee;
use crate::functions::{Function, FunctionId};
use crate::graph::{Edge, Explorer, Graph, NodeId, Note};
use crate::names::is_panic_entry;
use crate::pointers::Pointers;
use crate::program::Program;
use crate::roots::kernel::named;

pub(crate) struct Reach {
    pub(super) graph: Graph,
    /// What every guard calls, if the image has it.
    pub(super) runtime: Option<NodeId>,
}

impl Reach {
    /// `tasks` are the nodes of the tasks' entries.
    pub(crate) fn new(
        program: &Program<'_>,
        pointers: &Pointers<'_>,
        explorer: &mut Explorer<'_>,
        tasks: &[NodeId],
    ) -> Self {
        let runtime = named(program, &[symbol!(check_stack)]).pop();
        let runtime = runtime.map(|function| explorer.explore(function));
        let last_poll = named(program, &[function::LAST_POLL]).pop();
        let last_poll = last_poll.map(|function| (function, explorer.explore(function)));

        let is_open = |&(_, note): &(u32, Note)| {
            matches!(note, Note::Unresolved | Note::NoTarget | Note::Outside(_))
        };
        let entries: FxHashSet<_> = tasks
            .iter()
            .map(|&task| explorer.graph.nodes[task].function)
            .collect();
        let mut anywhere = Vec::new();
        let nodes = &explorer.graph.nodes;
        if nodes.iter().any(|node| node.notes.iter().any(is_open)) {
            let functions = program.functions.iter().map(|(id, _)| id);
            let taken =
                functions.filter(|id| pointers.is_address_taken(*id) && !entries.contains(id));
            anywhere.extend(taken.map(|id| explorer.explore(id)));
        }

        let mut nodes = explorer.graph.nodes.clone();
        for node in &mut nodes {
            for (site, call) in program.flow(node.function).sites.iter().enumerate() {
                let is_here = |note: &&(u32, Note)| note.0 == call.address;
                let callees = match (call.callee, &last_poll) {
                    (Callee::Known(callee), Some((poll, node))) if callee == *poll => {
                        std::slice::from_ref(node)
                    }
                    _ if node.notes.iter().filter(is_here).any(is_open) => &anywhere,
                    _ => &[],
                };
                node.edges.extend(callees.iter().map(|&callee| Edge {
                    site,
                    depth: call.depth,
                    callee,
                }));
            }
        }
        let graph = Graph {
            nodes,
            ..Graph::default()
        };
        Self { graph, runtime }
    }

    pub(super) fn function(&self, node: NodeId) -> FunctionId {
        self.graph.nodes[node].function
    }
}

/// Whether a call to it means that the task is panicking or the system is halting. The limit then no
/// longer applies, and no guard panics.
pub(super) fn is_failure(function: &Function) -> bool {
    function.any_name(|name| is_panic_entry(name) || name.starts_with("core::panicking::"))
        || function.is_one_of(&["_Unwind_Resume"])
        || function.is_one_of(&function::HOOK_CALLERS)
}
