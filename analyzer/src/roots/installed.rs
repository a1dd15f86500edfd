//! Handlers that the program writes into a vector table in RAM, as `NVIC_SetVector` does.

use std::ops::Range;

use crate::flow::{Flow, Store, Term, Value};
use crate::functions::FunctionId;
use crate::pointers::{Argument, Pointers, lift};
use crate::program::Program;
use crate::vectors::VTOR;

#[derive(Default)]
pub(super) struct Installed {
    /// Those that the image's own table lacks.
    pub handlers: Vec<FunctionId>,
    /// The functions that install something else, which is not known.
    pub installers_of_unknown: Vec<FunctionId>,
}

pub(super) fn find(program: &Program<'_>, pointers: &Pointers<'_>) -> Installed {
    let names_vtor =
        program.map_functions(|id| program.flow(id).values.has_constant_in(VTOR..VTOR + 1));
    if !names_vtor.contains(&true) {
        return Installed::default();
    }
    let tables = tables_in_ram(program, pointers);
    let mut found = Installed::default();
    let is_relevant = |(id, _): &(FunctionId, _)| !tables.is_empty() || names_vtor[id.index()];
    for (function, flow) in program.flows().filter(is_relevant) {
        let is_install = |store: &&Store| {
            store.width == 4
                && is_in_table(flow, store.address, &tables)
                && !is_copy(program, flow, store.value)
        };
        for store in flow.stores.iter().filter(is_install) {
            // One that nothing calls installs nothing, whatever its parameter may be.
            let is_unused = program.callers(function).is_empty()
                && !pointers.is_address_taken(function)
                && matches!(flow.values[store.value], Term::Entry(_));
            for [word] in lift(pointers, function, [Argument::Value(store.value)]) {
                match word {
                    Some(word) => found.handlers.extend(program.functions.pointed_to(word)),
                    None if is_unused => {}
                    None => found.installers_of_unknown.push(function),
                }
            }
        }
    }
    let known = &program.vectors.handlers;
    found
        .handlers
        .retain(|id| known.iter().all(|own| own.1 != *id));
    found.handlers.sort_unstable();
    found.handlers.dedup();
    found.installers_of_unknown.dedup();
    found
}

/// The variables whose addresses are written to VTOR.
fn tables_in_ram(program: &Program<'_>, pointers: &Pointers<'_>) -> Vec<Range<u32>> {
    let mut starts = Vec::new();
    for (function, flow) in program.flows() {
        for store in &flow.stores {
            if flow.values.as_constant(store.address) == Some(VTOR) {
                starts.extend(lift(pointers, function, [Argument::Value(store.value)]));
            }
        }
    }
    let table = |start: u32| {
        let variable = program.image.symbols.object_at(start);
        let end = start.saturating_add(program.vectors.range.len() as u32);
        start..variable.map_or(end, |own| own.range().end)
    };
    let starts = starts.into_iter().filter_map(|[start]| start);
    starts
        .filter(|&start| !program.image.is_constant(start))
        .map(table)
        .collect()
}

/// Whether `address` is based on one of the tables, or on what VTOR holds.
fn is_in_table(flow: &Flow, address: Value, tables: &[Range<u32>]) -> bool {
    let values = &flow.values;
    let is_inside = |at: u32| tables.iter().any(|table| table.contains(&at));
    if let Some(constant) = values.as_constant(address) {
        return is_inside(constant);
    }
    let is_base = |part: Value| match values[part] {
        Term::Constant(constant) => is_inside(constant),
        Term::Offset(_, offset) => is_inside(offset.cast_unsigned()),
        Term::Load { address, .. } => values.as_constant(address) == Some(VTOR),
        _ => false,
    };
    values.ingredients([address]).into_iter().any(is_base)
}

/// Whether `value` is read from the table that was in use before.
fn is_copy(program: &Program<'_>, flow: &Flow, value: Value) -> bool {
    let Term::Load { address, .. } = flow.values[value] else {
        return false;
    };
    let own = &program.vectors.range;
    // A loop may start one word before the table.
    let source = own.start.saturating_sub(4)..own.end;
    is_in_table(flow, address, &[source])
}
