//! What must hold of the tables whichever calls are made: order, ranges and landing pads.

use std::ops::Range;

use crate::ehabi::{Contents, ENTRY_SIZE, Entry, Index, Row};
use crate::safety::code::{self, Line};
use crate::safety::results::{FlawKind, TableFlaw};
use crate::safety::scene::Scene;

pub(super) fn flaws(scene: &Scene<'_>, index: &Index) -> Vec<TableFlaw> {
    let mut flaws = Vec::from_iter(bounds(scene, index).map(|detail| TableFlaw {
        place: None,
        entry: index.bytes.start,
        kind: FlawKind::Index,
        detail,
    }));
    for (number, entry) in index.entries.iter().enumerate() {
        let next = index
            .entries
            .get(number + 1)
            .map_or(u32::MAX, |next| next.function);
        let of_index = of_entry(scene, entry, next).map(|detail| (FlawKind::Index, detail));
        let of_rows = of_rows(scene, entry, next).map(|detail| (FlawKind::CallSites, detail));
        let found = of_index.into_iter().chain(of_rows);
        flaws.extend(found.map(|(kind, detail)| flaw(scene, entry, kind, detail)));
    }
    flaws
}

/// A flaw of a whole entry, placed at its function.
pub(super) fn flaw(scene: &Scene<'_>, entry: &Entry, kind: FlawKind, detail: String) -> TableFlaw {
    let function = scene.program.functions.at(entry.function);
    TableFlaw {
        place: function.map(|id| scene.place(id, entry.function)),
        entry: entry.place,
        kind,
        detail,
    }
}

fn bounds(scene: &Scene<'_>, index: &Index) -> Option<String> {
    let Range { start, end } = index.bytes;
    if index.bytes.len() != index.entries.len() * ENTRY_SIZE as usize || end < start {
        return Some(format!(
            "the index, {start:#x}..{end:#x}, is not a whole number of entries"
        ));
    }
    let section = Index::section(scene.program.image)?;
    // A linker adds entries that only forbid unwinding even to an image that never unwinds.
    let matters = |place: &u32| {
        scene
            .program
            .image
            .word(place + 4)
            .is_some_and(|word| word != 1)
    };
    let places = section.step_by(ENTRY_SIZE as usize);
    let outside = places
        .filter(|place| !index.bytes.contains(place))
        .filter(matters)
        .count();
    let is_searched = scene
        .program
        .image
        .symbols
        .named("_Unwind_Resume")
        .is_some();
    (outside > 0 && is_searched).then(|| {
        format!(
            "{outside} entries lie outside `__exidx_start..__exidx_end`, where no unwinder looks"
        )
    })
}

fn of_entry(scene: &Scene<'_>, entry: &Entry, next: u32) -> Option<String> {
    let (place, function) = (entry.place, entry.function);
    let section = scene.program.image.section_at(function);
    match entry.contents {
        _ if next < function => Some(format!(
            "the index is out of order: the entry for {function:#x} comes before that for {next:#x}"
        )),
        Contents::Unreadable(cause) => Some(format!("the entry at {place:#x} is damaged: {cause}")),
        Contents::Table(_) if next != function && section.is_none_or(|own| !own.executable) => {
            Some(format!(
                "the entry at {place:#x} is for {function:#x}, which is not code"
            ))
        }
        _ => None,
    }
}

fn of_rows(scene: &Scene<'_>, entry: &Entry, next: u32) -> Option<String> {
    let (program, rows) = (scene.program, entry.rows());
    rows.first()?;
    let in_section = entry.function + program.image.bytes_at(entry.function).len() as u32;
    let function = program.functions.at(entry.function);
    let end = function.map_or(next.min(in_section), |id| program.functions[id].range.end);
    let lines = code::list(program.image, entry.function..end);
    let mut covered_until = entry.function;
    rows.iter().find_map(|row| {
        let Range { start, end: stop } = row.calls;
        let fault = match start < covered_until || stop > end {
            true => Some("overlaps the one before it, or leaves the function".to_owned()),
            false => of_row(row, &lines),
        };
        covered_until = stop;
        fault.map(|fault| format!("the call-site row {start:#x}..{stop:#x} {fault}"))
    })
}

fn of_row(row: &Row, lines: &[Line]) -> Option<String> {
    let position = |address| lines.partition_point(|line| line.address < address);
    let splits = |edge: u32| {
        lines[..position(edge)]
            .last()
            .is_some_and(|line| edge < line.end)
    };
    if splits(row.calls.start) || splits(row.calls.end) {
        return Some("starts or ends inside an instruction".to_owned());
    }
    let pad = row.pad?;
    if code::position(lines, pad).is_none() {
        return Some(format!(
            "has its landing pad at {pad:#x}, which is no instruction of the function"
        ));
    }
    let inside = &lines[position(row.calls.start)..position(row.calls.end)];
    (!inside.iter().any(Line::is_call)).then(|| "has a landing pad but covers no call".to_owned())
}
