//! Where a function or a variable was declared.

use std::cell::OnceCell;

use gimli::{AttributeValue, UnitOffset};

use super::{DebugInfo, Die};

pub(crate) enum Home<'a> {
    Crate(&'a str),
    /// The main source file of a unit that is not Rust.
    Unit(String),
}

/// rustc puts each declaration inside the namespace of its crate, whichever unit it is used in.
pub(crate) struct Homes<'a> {
    debug: &'a DebugInfo<'a>,
    /// For each unit, its outermost entries.
    outermost: Vec<OnceCell<Vec<UnitOffset>>>,
}

impl<'a> Homes<'a> {
    pub(crate) fn new(debug: &'a DebugInfo<'a>) -> Self {
        let outermost = vec![OnceCell::new(); debug.units.len()];
        Self { debug, outermost }
    }

    pub(crate) fn of(&self, die: Die) -> Option<Home<'a>> {
        let (Die { unit, offset }, _) = self.debug.origins(die).last()?;
        if !self.debug.units[unit].is_rust {
            let raw = &self.debug.units[unit].raw;
            let parts = [raw.comp_dir, raw.name].into_iter().flatten();
            let parts = parts.map(|part| part.to_string_lossy().into_owned());
            return parts.reduce(super::lines::join).map(Home::Unit);
        }
        let all = self.outermost[unit].get_or_init(|| self.read(unit).unwrap_or_default());
        let &offset = all[..all.partition_point(|&own| own <= offset)].last()?;
        let entry = self.debug.entry(Die { unit, offset })?;
        (entry.tag() == gimli::DW_TAG_namespace).then_some(())?;
        let name = self.debug.text(unit, entry.attr_value(gimli::DW_AT_name)?);
        name.map(Home::Crate)
    }

    fn read(&self, unit: usize) -> gimli::Result<Vec<UnitOffset>> {
        let mut entries = self.debug.units[unit].raw.entries_raw(None)?;
        let mut outermost = Vec::new();
        while !entries.is_empty() {
            let (offset, depth) = (entries.next_offset(), entries.next_depth());
            if let Some(abbreviation) = entries.read_abbreviation()? {
                outermost.extend((depth == 1).then_some(offset));
                entries.skip_attributes(abbreviation.attributes())?;
            }
        }
        Ok(outermost)
    }
}

impl<'a> DebugInfo<'a> {
    /// The folder of the cargo workspace. Cargo names only its members' sources by relative paths.
    pub(crate) fn workspace(&self) -> Option<&'a str> {
        let mut rust = self.units.iter().filter(|unit| unit.is_rust);
        rust.find_map(|unit| {
            let name = unit.raw.name?.to_string().ok()?;
            let folder = unit.raw.comp_dir?.to_string().ok()?;
            (!super::lines::is_absolute(name) && !folder.starts_with("/rustc/")).then_some(folder)
        })
    }

    pub(crate) fn declaring_file(&self, die: Die) -> Option<String> {
        self.origins(die).find_map(|(die, entry)| {
            match entry.attr_value(gimli::DW_AT_decl_file)? {
                AttributeValue::FileIndex(file) => self.file(die.unit, file),
                _ => None,
            }
        })
    }
}
