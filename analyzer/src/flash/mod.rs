//! Where the flash and the static RAM go.
//!
//! Each section is cut into items, and each item into runs of one cause and one origin. Later
//! stages only relabel runs, so every view adds up to the same total.

mod cause;
mod code;
mod cold;
mod data;
mod graph;
mod hopter;
mod item;
mod listing;
mod origin;
mod results;
mod shares;
mod symbols;
mod tables;

pub use cause::Cause;

pub use results::{Extent, Footprint, Generic, Instrumentation, Reason, Share, Symbol};

use crate::Image;
use crate::program::Program;

/// Accounts for every byte that is programmed, and for static RAM.
pub fn footprint(image: &Image<'_>) -> Footprint {
    of_program(&Program::new(image))
}

pub(crate) fn of_program(program: &Program<'_>) -> Footprint {
    let image = program.image;
    let origins = &origin::Origins::new(program);
    let mut code = code::items(program, origins);
    let tables = tables::items(image, &mut code);
    let mut items = data::complete(program, origins, code, tables);

    let graph = graph::Graph::new(program, &items);
    graph.charge_dependents(&mut items, Cause::is_instrumentation, |cause| {
        !cause.is_instrumentation() && cause != Cause::Padding
    });
    graph.charge_dependents(&mut items, Cause::is_panic, |cause| cause == Cause::Code);
    let users = graph.charge_users(&mut items);

    let symbols = symbols::list(program, &items, &graph, &users);
    let (flash, ram, extents) = shares::split(image, &items);
    Footprint {
        flash,
        ram,
        extents,
        initial_sp: program.vectors.initial_sp,
        generics: symbols::generics(program, &symbols),
        symbols,
    }
}
