//! Source positions.

use std::sync::Arc;

use super::{DebugInfo, Inlined};

/// A line of source code.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The path as the compiler recorded it, made absolute where that is possible.
    pub file: String,
    /// Counted from 1. It is 0 for code that the compiler merged from several lines.
    pub line: u32,
}

impl Location {
    /// See the fields.
    pub fn new(file: String, line: u32) -> Self {
        Self { file, line }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    address: u32,
    /// A file number and a line, or `None` where a run of code ends.
    position: Option<(u64, u32)>,
    has_column: bool,
}

impl DebugInfo<'_> {
    /// The line of the instruction at `address` in the function that starts at `function`.
    pub(crate) fn location(&self, function: u32, address: u32) -> Option<Location> {
        let (unit, row) = self.row(function, address)?;
        let (file, line) = row.position?;
        Some(Location {
            file: self.file(unit, file)?,
            line,
        })
    }

    /// Whether the instruction may stand for several places in the source. It then lacks its line
    /// or its column, and the record of what it was inlined from.
    pub(crate) fn is_merged(&self, function: u32, address: u32) -> bool {
        let is_exact = |row: &Row| row.has_column && matches!(row.position, Some((_, 1..)));
        !self
            .row(function, address)
            .is_some_and(|(_, row)| is_exact(row))
    }

    fn row(&self, function: u32, address: u32) -> Option<(usize, &Row)> {
        let unit = self.subprograms(function).first()?.unit;
        let rows = self.units[unit].lines.get_or_init(|| self.rows(unit));
        Some((
            unit,
            rows[..rows.partition_point(|row| row.address <= address)].last()?,
        ))
    }

    /// The line from which a function was inlined.
    pub(crate) fn call_location(&self, inlined: &Inlined) -> Option<Location> {
        Some(Location {
            file: self.file(inlined.die.unit, inlined.call_file?)?,
            line: inlined.call_line,
        })
    }

    /// The source file at each of some rising addresses in the function that starts at `function`.
    pub(crate) fn files_at(
        &self,
        function: u32,
        addresses: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = Option<Arc<str>>> {
        let unit = self.subprograms(function).first().map(|die| die.unit);
        let rows = unit.map_or(&[][..], |unit| {
            self.units[unit].lines.get_or_init(|| self.rows(unit))
        });
        let mut after = rows.partition_point(|row| row.address <= function);
        let (mut last_number, mut last_file) = (None, None);
        addresses.map(move |address| {
            after += rows[after..]
                .iter()
                .take_while(|row| row.address <= address)
                .count();
            let (number, _) = rows[..after].last()?.position?;
            if last_number.replace(number) != Some(number) {
                last_file = self.shared_file(unit?, number);
            }
            last_file.clone()
        })
    }

    /// The file from which a function was inlined.
    pub(crate) fn call_file(&self, inlined: &Inlined) -> Option<Arc<str>> {
        self.shared_file(inlined.die.unit, inlined.call_file?)
    }

    fn shared_file(&self, unit: usize, number: u64) -> Option<Arc<str>> {
        self.files
            .get((unit, number), || self.file(unit, number).map(Arc::from))
    }

    fn rows(&self, unit: usize) -> Vec<Row> {
        let Some(program) = self.units[unit].raw.line_program.clone() else {
            return Vec::new();
        };
        let (mut rows, mut program, mut run_start) = (Vec::<Row>::new(), program.rows(), 0);
        while let Ok(Some((_, row))) = program.next_row() {
            let line = row.line().map_or(0, |line| line.get() as u32);
            let position = (!row.end_sequence()).then_some((row.file_index(), line));
            rows.push(Row {
                address: row.address() as u32,
                position,
                has_column: row.column() != gimli::ColumnType::LeftEdge,
            });
            if row.end_sequence() {
                let is_discarded = rows[run_start].address < 0x10;
                rows.truncate(if is_discarded { run_start } else { rows.len() });
                run_start = rows.len();
            }
        }
        rows.sort_by_key(|row| (row.address, row.position.is_some()));
        rows
    }

    pub(super) fn file(&self, unit: usize, number: u64) -> Option<String> {
        let raw = &self.units[unit].raw;
        let header = raw.line_program.as_ref()?.header();
        let file = header.file(number)?;
        let build_folder = raw.comp_dir.and_then(|folder| folder.to_string().ok());
        let folder = file
            .directory(header)
            .filter(|_| file.directory_index() != 0);
        let parts = [
            build_folder,
            folder.and_then(|folder| self.text(unit, folder)),
            self.text(unit, file.path_name()),
        ];
        parts.into_iter().flatten().map(str::to_owned).reduce(join)
    }
}

/// The image may have been built on another system, so `std::path` does not apply.
pub(super) fn join(folder: String, path: String) -> String {
    if is_absolute(&path) || folder.is_empty() {
        return path;
    }
    let separator = if folder.contains('\\') { '\\' } else { '/' };
    format!(
        "{}{separator}{}",
        folder.trim_end_matches(separator),
        path.trim_start_matches("./")
    )
}

pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.get(1..2) == Some(":")
}
