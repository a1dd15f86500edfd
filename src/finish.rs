//! The step after the link, applied to a file.

use std::path::Path;

use anyhow::{Context, Result};
use hopter_stack_analyzer::{Analysis, RootKind, Status};
use hopter_stack_instrument::Error;
use hopter_stack_reports::terminal::printable;

use crate::{files, input, output};

/// Replaces a linked image of our kernel with the finished one, and says what is left unproved.
pub(crate) fn in_place(elf: &Path) -> Result<()> {
    let linked = input::read(elf).with_context(|| format!("cannot read {}", elf.display()))?;
    let finished = output::with_progress("Sizing the stacks", || {
        hopter_stack_instrument::finish(&linked)
    });
    let finished = finished.with_context(|| format!("cannot instrument {}", elf.display()))?;
    if let Some(finished) = finished {
        files::replace(elf, &finished.bytes)?;
        for warning in warnings(&finished.analysis) {
            output::note(&format!("warning: {}\n", printable(&warning)));
        }
    }
    Ok(())
}

/// Whether the image needs the guards' runtime, and was linked without it.
pub(crate) fn lacks_runtime(elf: &Path) -> bool {
    let finished = input::read(elf).map(|linked| hopter_stack_instrument::finish(&linked));
    matches!(finished, Ok(Err(Error::NoRuntime)))
}

fn warnings(analysis: &Analysis) -> Vec<String> {
    let mut warnings = Vec::new();
    for task in analysis
        .roots
        .iter()
        .filter(|root| root.kind == RootKind::Task)
    {
        if let Some(gap) = task.open_gaps().next() {
            warnings.push(format!(
                "task `{}` can overflow its stack unseen: {gap}",
                task.name
            ));
        }
    }
    let system = &analysis.system;
    if let (Status::Unbounded, Some(gap)) = (system.stack.status, system.gaps.first()) {
        warnings.push(format!("the interrupt stack has no proved bound: {gap}"));
    }
    let need = system.stack.total();
    if let Some(size) = system.stack.limit.filter(|&size| size < need) {
        warnings.push(format!(
            "the interrupt stack may need {need} B and has {size} B; raise `_contiguous_stack_length` in memory.x"
        ));
    }
    warnings
}
