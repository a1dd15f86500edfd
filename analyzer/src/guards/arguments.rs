//! How much of its caller's frame a function may take as arguments.
//!
//! That much is copied to a new stacklet. Too much only wastes room there.

use crate::debug::Signature;
use crate::functions::FunctionId;
use crate::graph::Graph;
use crate::program::Program;

/// For each function, the lesser of what its callers can pass and of what it can take.
pub(super) fn on_stack(program: &Program<'_>, graph: &Graph) -> Vec<u32> {
    let mut passed = vec![0; program.functions.len()];
    let mut tail_calls = Vec::new();
    for node in &graph.nodes {
        for edge in &node.edges {
            let callee = graph.nodes[edge.callee].function.index();
            passed[callee] = edge.depth.max(0).cast_unsigned().max(passed[callee]);
            if program.flow(node.function).sites[edge.site].is_tail {
                tail_calls.push((node.function.index(), callee));
            }
        }
    }
    // A tail call passes on what its own caller has set aside.
    loop {
        let mut is_settled = true;
        for &(caller, callee) in &tail_calls {
            is_settled &= passed[callee] >= passed[caller];
            passed[callee] = passed[callee].max(passed[caller]);
        }
        if is_settled {
            break;
        }
    }
    let functions = program.functions.iter().zip(passed);
    functions
        .map(|((id, _), passed)| taken(program, id).map_or(passed, |own| own.min(passed)))
        .collect()
}

/// `None` if the function has no signature, or takes any number of arguments.
fn taken(program: &Program<'_>, id: FunctionId) -> Option<u32> {
    /// The optimiser may replace a pointer with two of the values that it points to.
    const PROMOTED: u32 = 32;
    /// For the address of the result and for `#[track_caller]`.
    const HIDDEN: u32 = 16;
    let declared = |signature: Signature| {
        let sizes = signature
            .parameters
            .iter()
            .map(|own| own.size.max(PROMOTED));
        let bytes = sizes.fold(HIDDEN, |sum, size| {
            sum.saturating_add(size).saturating_add(8)
        });
        (!signature.is_open).then_some(bytes)
    };
    let signatures = program.debug.signatures(program.functions[id].address());
    let declared: Option<Vec<_>> = signatures.into_iter().map(declared).collect();
    // In case the optimiser has gone further: what the code is seen to load.
    let accesses = program.flow(id).history.frame_accesses();
    let loaded = accesses.map(|access| access.offset.saturating_add(8).max(0).cast_unsigned());
    Some(loaded.fold(declared?.into_iter().max()?, u32::max))
}
