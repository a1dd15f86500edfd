//! Puts the survey together.

use super::{Call, Node, Survey, Task};
use crate::graph::{self, NodeId, Note};
use crate::guards::routines::Routines;
use crate::guards::{Reach, arguments, pointers, sites};
use crate::program::Program;
use crate::roots::Seed;

/// `tasks` has each task's seed and node.
pub(crate) fn survey<'a>(
    program: &'a Program<'a>,
    reach: &Reach,
    tasks: &[(&Seed, NodeId)],
) -> Survey {
    let routines = Routines::new(program);
    let (sites, first_site) = sites::describe(program, &routines);
    let node = |node: &graph::Node| {
        let call = |edge: &graph::Edge| Call {
            site: first_site[node.function.index()] + edge.site,
            held: edge.depth.max(0).cast_unsigned(),
            callee: edge.callee,
        };
        let is_open =
            |&(_, note): &(u32, Note)| matches!(note, Note::Obstacle(_) | Note::Outside(_));
        Node {
            function: node.function.index(),
            frame: node.frame,
            is_open: node.notes.iter().any(is_open) && !routines.is_guard_frame(node.function),
            calls: node.edges.iter().map(call).collect(),
        }
    };
    let task = |&(seed, node): &(&Seed, NodeId)| Task {
        node,
        has_unknown_limit: seed.has_unknown_limit,
    };
    let arguments = arguments::on_stack(program, &reach.graph);
    let functions = program.functions.iter().zip(arguments);
    let has_relocations = !program.image.relocations.is_empty();
    Survey {
        tasks: tasks.iter().map(task).collect(),
        runtime: reach.runtime,
        nodes: reach.graph.nodes.iter().map(node).collect(),
        functions: functions
            .map(|((id, _), bytes)| routines.describe(id, bytes))
            .collect(),
        sites,
        pointers: has_relocations.then(|| pointers::unguarded(program)),
    }
}
