//! What lies inside a function: the calls that were inlined into it, and its variables.

use std::ops::Range;
use std::sync::Arc;

use gimli::{AttributeValue, Expression, Operation};
use smallvec::SmallVec;

use super::{DebugInfo, Die, Entry, Reader, number};
use crate::thumb::Reg;

type Ranges = SmallVec<[Range<u32>; 2]>;

#[derive(Debug)]
pub(crate) struct Inlined {
    /// The function that was inlined.
    pub origin: Die,
    pub ranges: Ranges,
    pub(super) die: Die,
    pub(super) call_file: Option<u64>,
    pub(super) call_line: u32,
}

impl Inlined {
    pub(crate) fn contains(&self, address: u32) -> bool {
        self.ranges.iter().any(|range| range.contains(&address))
    }
}

/// What an offset into the frame is counted from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Base {
    /// The canonical frame address, which is the entry SP.
    Entry,
    Register(Reg),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Register(Reg),
    /// In memory at this offset.
    Memory(Base, i32),
}

/// Where a variable, or one piece of it, is kept.
#[derive(Debug)]
pub(crate) struct Piece {
    /// `None` for all of the variable's scope.
    pub code: Option<Range<u32>>,
    /// The piece's offset in the variable.
    pub offset: u32,
    /// `None` for all of the variable.
    pub size: Option<u32>,
    pub place: Place,
}

#[derive(Debug)]
pub(crate) struct Variable<'a> {
    pub name: &'a str,
    pub type_die: Die,
    pub scope: Arc<Ranges>,
    pub pieces: Vec<Piece>,
}

impl<'a> DebugInfo<'a> {
    /// The calls that were inlined into the function, outer ones before those inside them.
    pub(crate) fn inlined(&self, function: u32) -> Arc<[Inlined]> {
        let read = || {
            let mut all = Vec::new();
            for &root in self.subprograms(function) {
                self.descendants(root, &[gimli::DW_TAG_inlined_subroutine], |_, entry| {
                    all.extend(self.as_inlined(root.unit, entry))
                });
            }
            all.into()
        };
        self.inlined.get(function, read)
    }

    /// The names of the inlined functions that the instruction at `address` belongs to.
    pub(crate) fn inlined_names(&self, function: u32, address: u32) -> Vec<Arc<str>> {
        let all = self.inlined(function);
        all.iter()
            .filter(|inlined| inlined.contains(address))
            .map(|inlined| self.name(inlined.origin))
            .collect()
    }

    fn as_inlined(&self, unit: usize, entry: &Entry<'a>) -> Option<Inlined> {
        (entry.tag() == gimli::DW_TAG_inlined_subroutine).then_some(())?;
        Some(Inlined {
            origin: self.link(unit, entry, gimli::DW_AT_abstract_origin)?,
            ranges: self.ranges(unit, entry),
            die: Die {
                unit,
                offset: entry.offset(),
            },
            call_file: match entry.attr_value(gimli::DW_AT_call_file) {
                Some(AttributeValue::FileIndex(file)) => Some(file),
                _ => None,
            },
            call_line: number(entry, gimli::DW_AT_call_line).unwrap_or(0),
        })
    }

    pub(super) fn ranges(&self, unit: usize, entry: &Entry<'a>) -> Ranges {
        let mut all = Ranges::new();
        if let Ok(mut ranges) = self.dwarf.die_ranges(&self.units[unit].raw, entry) {
            while let Ok(Some(range)) = ranges.next() {
                all.push(range.begin as u32..range.end as u32);
            }
        }
        all
    }

    /// The parameters and local variables of the function, and of all that was inlined into it.
    pub(crate) fn variables(&self, function: u32) -> Vec<Variable<'a>> {
        let mut all = Vec::new();
        for &root in self.subprograms(function) {
            let Some(entry) = self.entry(root) else {
                continue;
            };
            let (unit, frame_base) = (root.unit, self.frame_base(root.unit, &entry));
            let mut scopes = vec![Arc::new(self.ranges(unit, &entry))];
            let tags = [
                gimli::DW_TAG_variable,
                gimli::DW_TAG_formal_parameter,
                gimli::DW_TAG_lexical_block,
                gimli::DW_TAG_inlined_subroutine,
            ];
            self.descendants(root, &tags, |depth, entry| {
                scopes.truncate(depth.cast_unsigned());
                let Some(mut scope) = scopes.last().cloned() else {
                    return;
                };
                match entry.tag() {
                    gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                        all.extend(self.variable(unit, entry, frame_base, scope.clone()));
                    }
                    gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine => {
                        let ranges = self.ranges(unit, entry);
                        scope = if ranges.is_empty() {
                            scope
                        } else {
                            Arc::new(ranges)
                        };
                    }
                    _ => {}
                }
                scopes.push(scope);
            });
        }
        all
    }

    fn frame_base(&self, unit: usize, function: &Entry<'a>) -> Option<Base> {
        let (raw, value) = (
            &self.units[unit].raw,
            function.attr_value(gimli::DW_AT_frame_base)?,
        );
        let Some(expression) = value.exprloc_value() else {
            // DWARF 2 cannot name the entry SP, so GCC lists where that is at each instruction.
            let first = self.dwarf.attr_locations(raw, value).ok()??.next().ok()??;
            return (first.data.0.slice() == [gimli::DW_OP_breg13.0, 0]).then_some(Base::Entry);
        };
        match expression.operations(raw.encoding()).next().ok()?? {
            Operation::CallFrameCFA => Some(Base::Entry),
            Operation::Register { register } => core_register(register).map(Base::Register),
            _ => None,
        }
    }

    fn variable(
        &self,
        unit: usize,
        entry: &Entry<'a>,
        frame_base: Option<Base>,
        scope: Arc<Ranges>,
    ) -> Option<Variable<'a>> {
        let (raw, location) = (
            &self.units[unit].raw,
            entry.attr_value(gimli::DW_AT_location)?,
        );
        let mut pieces = Vec::new();
        if let Some(expression) = location.exprloc_value() {
            read_pieces(expression, raw.encoding(), frame_base, None, &mut pieces);
        } else {
            let mut list = self.dwarf.attr_locations(raw, location).ok()??;
            while let Ok(Some(item)) = list.next() {
                let code = Some(item.range.begin as u32..item.range.end as u32);
                read_pieces(item.data, raw.encoding(), frame_base, code, &mut pieces);
            }
        }
        (!pieces.is_empty()).then_some(())?;
        let die = Die {
            unit,
            offset: entry.offset(),
        };
        let name = self.inherited_text(die, gimli::DW_AT_name).unwrap_or("_");
        Some(Variable {
            name,
            type_die: self.inherited_type(die)?,
            scope,
            pieces,
        })
    }
}

fn core_register(register: gimli::Register) -> Option<Reg> {
    (register.0 < 15).then_some(register.0 as Reg)
}

/// Keeps the pieces that are plainly a register or a place in memory.
fn read_pieces(
    expression: Expression<Reader<'_>>,
    encoding: gimli::Encoding,
    frame_base: Option<Base>,
    code: Option<Range<u32>>,
    pieces: &mut Vec<Piece>,
) {
    let (mut operations, mut offset) = (expression.operations(encoding), 0u32);
    let (mut place, mut is_first) = (None, true);
    while let Ok(Some(operation)) = operations.next() {
        place = match operation {
            Operation::Piece { size_in_bits, .. } => {
                let size = (size_in_bits / 8) as u32;
                pieces.extend(place.take().map(|place| Piece {
                    code: code.clone(),
                    offset,
                    size: Some(size),
                    place,
                }));
                (offset, is_first) = (offset.wrapping_add(size), true);
                continue;
            }
            _ if !is_first => None,
            Operation::Register { register } => core_register(register).map(Place::Register),
            Operation::FrameOffset { offset } => {
                frame_base.map(|base| Place::Memory(base, offset as i32))
            }
            Operation::RegisterOffset {
                register, offset, ..
            } => core_register(register)
                .map(|base| Place::Memory(Base::Register(base), offset as i32)),
            _ => None,
        };
        is_first = false;
    }
    pieces.extend(place.map(|place| Piece {
        code,
        offset,
        size: None,
        place,
    }));
}
