//! What the roots can reach besides stack: unwinding, masking of interrupts, and blocking.
//!
//! Only [`Options::safety`](crate::Options::safety) has these facts gathered.

mod blocking;
mod code;
mod masking;
mod reach;
pub(crate) mod results;
mod scene;
mod spin;
mod unwind;

use std::collections::BTreeMap;

use results::{OpenGap, Runtime, Safety};
use scene::{Resolutions, Scene};

use crate::graph::{Graph, NodeId};
use crate::program::Program;
use crate::{Gap, GapKind, Root};

/// `nodes` has the node of each of the `roots`.
pub(crate) fn gather<'a>(
    program: &'a Program<'a>,
    graph: &'a Graph,
    resolutions: &'a Resolutions,
    roots: &[Root],
    nodes: &[NodeId],
) -> Safety {
    let scene = Scene::new(program, graph, resolutions, nodes);
    let runtime = runtime(program);
    Safety {
        runtime,
        gaps: open_gaps(&scene, roots),
        unwinding: unwind::gather(&scene, runtime),
        masks: masking::gather(&scene),
        blocking: blocking::gather(&scene, roots, runtime),
    }
}

fn runtime(program: &Program<'_>) -> Runtime {
    let has_symbol = |name| program.image.symbols.named(name).is_some();
    if has_symbol("HopterReset") {
        Runtime::OriginalHopter
    } else if has_symbol("__hopter_cpu") {
        Runtime::Hopter
    } else {
        Runtime::Other
    }
}

fn open_gaps(scene: &Scene<'_>, roots: &[Root]) -> Vec<OpenGap> {
    let mut affected = BTreeMap::<_, (&Gap, Vec<usize>)>::new();
    for (index, root) in roots.iter().enumerate() {
        for gap in root.open_gaps() {
            let entry = affected.entry((gap.address, matches!(gap.kind, GapKind::Recursion(_))));
            let (_, roots) = entry.or_insert((gap, Vec::new()));
            roots.extend((roots.last() != Some(&index)).then_some(index));
        }
    }
    let open = |(gap, roots): (&Gap, Vec<usize>)| {
        // Copies of a generic function share a name, and assembly runs outside its own symbol.
        let named = scene
            .reached()
            .filter(|&id| scene.function(id).name() == gap.function);
        let function = named.max_by_key(|&id| scene.function(id).range.contains(&gap.address))?;
        let mut place = scene.place(function, gap.address);
        place.roots = roots;
        let gap = gap.clone();
        Some(OpenGap { gap, place })
    };
    affected.into_values().filter_map(open).collect()
}
