//! Tables that the linker gathers from many variables: commands, drivers, start-up hooks.
//!
//! Code walks such a table from a mark of the linker script or from a sentinel entry, so an index
//! leaves the variable that it starts in.

use std::ops::Range;

use super::Pointers;
use crate::debug::Shape;
use crate::image::SymbolKind;

/// Arrays nest no deeper, unless their DWARF is damaged.
const MOST_DIMENSIONS: usize = 8;
const MOST_PADDING: u32 = 256;

impl Pointers<'_> {
    /// The memory that steps of `stride` from inside `variable` can reach: the variable itself, or
    /// the run of like variables around it if it may be part of a gathered table.
    pub(super) fn gathered(&self, variable: Range<u32>, stride: u32) -> Range<u32> {
        let image = self.program.image;
        let is_marked = |address| {
            let mut symbols = image.symbols.at(address);
            symbols.any(|own| own.size == 0 && own.kind != SymbolKind::Function)
        };
        let is_one_entry = variable.len() <= stride as usize;
        if stride == 0 || !(is_one_entry || is_marked(variable.start) || is_marked(variable.end)) {
            return variable;
        }
        let section = |address| image.section_at(address).map(|own| own.range.start);
        let element = self.element_type(variable.start);
        let is_alike = |other: &Range<u32>| {
            let same_type = match element.as_ref().zip(self.element_type(other.start)) {
                Some((ours, theirs)) => *ours == theirs,
                None => other
                    .len()
                    .is_multiple_of(stride.min(variable.len() as u32) as usize),
            };
            same_type && section(other.start) == section(variable.start)
        };
        // An entry may be aligned further than its size.
        let padding = stride.min(MOST_PADDING);
        let above = |end: u32| (end..end.saturating_add(padding)).find_map(|at| self.variable(at));
        let below = |start: u32| {
            let mut gap = (start.saturating_sub(padding)..start).rev();
            gap.find_map(|at| self.variable(at))
        };
        let mut run = variable.clone();
        while let Some(next) = above(run.end).filter(is_alike) {
            run.end = next.end;
        }
        while let Some(previous) = below(run.start).filter(is_alike) {
            run.start = previous.start;
        }
        run
    }

    /// The size of the variable's type or of its elements, and the name if that is a record.
    fn element_type(&self, address: u32) -> Option<(u32, Option<Box<str>>)> {
        let debug = &self.program.debug;
        let mut element = debug.type_of(debug.statics_at(address).pop()?.0.type_die)?;
        for _ in 0..MOST_DIMENSIONS {
            element = match element.shape {
                Shape::Array(inner) => debug.type_of(inner)?,
                Shape::Record { .. } => return Some((element.size, Some(element.name.clone()))),
                _ => return Some((element.size, None)),
            };
        }
        None
    }
}
