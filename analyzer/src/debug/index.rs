//! The one pass over all entries, which finds those that are looked up by address or by kind.

use std::ops::Range;

use gimli::{AttributeValue, Operation};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{DebugInfo, Die, Entry};
use crate::functions::Functions;
use crate::image::{Image, code_address};

/// A variable with a fixed address. rustc describes vtables as such variables.
#[derive(Debug, Clone)]
pub(crate) struct Static<'a> {
    /// The bytes of the variable that lie here, if that is not all of them.
    pub piece: Option<Range<u32>>,
    pub address: u32,
    pub name: &'a str,
    pub die: Die,
    pub type_die: Die,
}

#[derive(Default)]
pub(super) struct Index<'a> {
    pub functions: FxHashMap<u32, SmallVec<[Die; 1]>>,
    pub statics: Vec<Static<'a>>,
    pub function_types: Vec<Die>,
    /// Each C++ class that has a base, with that base.
    pub bases: Vec<(Die, Die)>,
}

impl<'a> DebugInfo<'a> {
    pub(super) fn build_index(&mut self, image: &Image<'_>) {
        let mut index = Index::default();
        for unit in 0..self.units.len() {
            let root = Die {
                unit,
                offset: self.units[unit].raw.header.root_offset(),
            };
            let language = self
                .entry(root)
                .and_then(|root| root.attr_value(gimli::DW_AT_language));
            self.units[unit].is_rust =
                language == Some(AttributeValue::Language(gimli::DW_LANG_Rust));
            self.units[unit].has_types = self.index_unit(unit, &mut index).unwrap_or(false);
        }
        index.functions.remove(&0);
        index
            .statics
            .retain(|own| own.address != 0 && image.section_at(own.address).is_some());
        index.statics.sort_by_key(|own| own.address);
        self.index = index;
    }

    /// Forgets the entries of code that is none of these functions.
    pub(crate) fn keep_only(&mut self, functions: &Functions) {
        self.index
            .functions
            .retain(|&address, _| functions.at(address).is_some());
    }

    /// Returns whether the unit describes types.
    fn index_unit(&self, unit: usize, index: &mut Index<'a>) -> gimli::Result<bool> {
        let mut entries = self.units[unit].raw.entries_raw(None)?;
        let (mut entry, mut parents, mut has_types) = (Entry::null(), Vec::new(), false);
        while !entries.is_empty() {
            let die = Die {
                unit,
                offset: entries.next_offset(),
            };
            parents.truncate(entries.next_depth().max(0).cast_unsigned());
            let Some(abbreviation) = entries.read_abbreviation()? else {
                continue;
            };
            let (tag, attributes) = (abbreviation.tag(), abbreviation.attributes());
            let has = |name| attributes.iter().any(|attribute| attribute.name() == name);
            has_types = has_types || has(gimli::DW_AT_type) || has(gimli::DW_AT_prototyped);
            let is_wanted = match tag {
                gimli::DW_TAG_subprogram => has(gimli::DW_AT_low_pc) || has(gimli::DW_AT_ranges),
                gimli::DW_TAG_variable => has(gimli::DW_AT_location),
                _ => tag == gimli::DW_TAG_inheritance,
            };
            if is_wanted {
                entries.read_attributes(attributes, &mut entry.attrs)?;
            } else {
                entries.skip_attributes(attributes)?;
            }
            match tag {
                gimli::DW_TAG_subroutine_type => index.function_types.push(die),
                gimli::DW_TAG_subprogram if is_wanted => {
                    for range in self.ranges(unit, &entry) {
                        index
                            .functions
                            .entry(code_address(range.start))
                            .or_default()
                            .push(die);
                    }
                }
                gimli::DW_TAG_variable if is_wanted => index
                    .statics
                    .extend(self.as_static(die, &entry).into_iter().flatten()),
                gimli::DW_TAG_inheritance => {
                    index.bases.extend(parents.last().copied().zip(self.link(
                        unit,
                        &entry,
                        gimli::DW_AT_type,
                    )));
                }
                _ => {}
            }
            parents.push(die);
        }
        Ok(has_types)
    }

    /// LLVM splits a static into pieces and merges small ones, so a piece lies at an offset from
    /// some symbol.
    fn as_static(&self, die: Die, entry: &Entry<'a>) -> Option<Vec<Static<'a>>> {
        let unit = &self.units[die.unit].raw;
        let mut operations = entry
            .attr_value(gimli::DW_AT_location)?
            .exprloc_value()?
            .operations(unit.encoding());
        let (mut places, mut address, mut offset) = (Vec::new(), None, 0u32);
        while let Some(operation) = operations.next().ok()? {
            address = match operation {
                Operation::Address { address } => Some(address),
                Operation::AddressIndex { index } => self.dwarf.address(unit, index).ok(),
                Operation::PlusConstant { value } => address?.checked_add(value),
                Operation::Piece { size_in_bits, .. } => {
                    let start = offset;
                    offset = offset.checked_add((size_in_bits / 8) as u32)?;
                    places.extend(address.map(|address| (address, Some(start..offset))));
                    None
                }
                _ => return None,
            };
        }
        places.extend(address.map(|address| (address, None)));
        (!places.is_empty()).then_some(())?;
        let (name, type_die) = (
            self.inherited_text(die, gimli::DW_AT_name)
                .unwrap_or_default(),
            self.inherited_type(die)?,
        );
        Some(
            places
                .into_iter()
                .map(|(address, piece)| Static {
                    address: address as u32,
                    name,
                    type_die,
                    piece,
                    die,
                })
                .collect(),
        )
    }

    /// Each C++ class that has a base, with that base, by name.
    pub(crate) fn inheritance(&self) -> Vec<(Box<str>, Box<str>)> {
        let name = |die| self.type_of(die).map(|class| class.name.clone());
        self.index
            .bases
            .iter()
            .filter_map(|&(class, base)| name(class).zip(name(base)))
            .collect()
    }
}
