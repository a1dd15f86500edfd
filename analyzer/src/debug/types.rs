//! Types, reduced to their layout. Aliases and qualifiers are looked through.

use std::sync::Arc;

use gimli::Operation;

use super::{DebugInfo, Die, Entry, MOST_LINKS, number};

#[derive(Debug)]
pub(crate) struct Type {
    pub die: Die,
    /// Empty if it has none.
    pub name: Box<str>,
    /// 0 if it is not known.
    pub size: u32,
    pub shape: Shape,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Scalar {
        is_signed: bool,
    },
    /// `None` for `void *`.
    Pointer(Option<Die>),
    Array(Die),
    /// A struct, class, union or Rust enum. The members of the last two overlap.
    Record {
        members: Vec<Member>,
        first_generic_argument: Option<Die>,
    },
    Function,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub name: Box<str>,
    pub offset: u32,
    pub type_die: Die,
}

impl<'a> DebugInfo<'a> {
    /// `None` for `void`.
    pub(crate) fn type_of(&self, die: Die) -> Option<Arc<Type>> {
        self.types.get(die, || self.parse_type(die).map(Arc::new))
    }

    /// The entry behind aliases and qualifiers, and the last alias on the way.
    fn underlying(&self, mut die: Die) -> Option<(Die, Entry<'a>, Option<&'a str>)> {
        use gimli::{
            DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_restrict_type, DW_TAG_typedef,
            DW_TAG_volatile_type,
        };
        let mut alias = None;
        for _ in 0..MOST_LINKS {
            let entry = self.entry(die)?;
            let transparent = [
                DW_TAG_typedef,
                DW_TAG_const_type,
                DW_TAG_volatile_type,
                DW_TAG_restrict_type,
                DW_TAG_atomic_type,
            ];
            if !transparent.contains(&entry.tag()) {
                return Some((die, entry, alias));
            }
            alias = self.own_name(die.unit, &entry).or(alias);
            die = self.link(die.unit, &entry, gimli::DW_AT_type)?;
        }
        None
    }

    fn own_name(&self, unit: usize, entry: &Entry<'a>) -> Option<&'a str> {
        self.text(unit, entry.attr_value(gimli::DW_AT_name)?)
    }

    fn parse_type(&self, die: Die) -> Option<Type> {
        let (die, entry, alias) = self.underlying(die)?;
        let inner = self.link(die.unit, &entry, gimli::DW_AT_type);
        let shape = match entry.tag() {
            _ if is_pointer(&entry) => Shape::Pointer(inner),
            gimli::DW_TAG_array_type => Shape::Array(inner?),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                self.record(die)
            }
            gimli::DW_TAG_subroutine_type => Shape::Function,
            _ => Shape::Scalar {
                is_signed: entry.attr_value(gimli::DW_AT_encoding)
                    == Some(gimli::AttributeValue::Encoding(gimli::DW_ATE_signed)),
            },
        };
        let name = self
            .own_name(die.unit, &entry)
            .or(alias)
            .unwrap_or_default();
        Some(Type {
            die,
            name: name.into(),
            size: self.size_of(die).unwrap_or(0),
            shape,
        })
    }

    fn size_of(&self, mut die: Die) -> Option<u32> {
        let mut count = 1u32;
        for _ in 0..MOST_LINKS {
            let (own, entry, _) = self.underlying(die)?;
            if let Some(size) =
                number(&entry, gimli::DW_AT_byte_size).or(is_pointer(&entry).then_some(4))
            {
                return size.checked_mul(count);
            }
            self.descendants(own, &[gimli::DW_TAG_subrange_type], |_, dimension| {
                let from_bound = || number(dimension, gimli::DW_AT_upper_bound)?.checked_add(1);
                let length = number(dimension, gimli::DW_AT_count).or_else(from_bound);
                count = count.saturating_mul(length.unwrap_or(0));
            });
            die = self.link(own.unit, &entry, gimli::DW_AT_type)?;
        }
        None
    }

    fn record(&self, die: Die) -> Shape {
        let (mut members, mut first_generic_argument) = (Vec::new(), None);
        // The variants of an enum hold members. Nested types and methods are skipped.
        let mut deepest = 1;
        let tags = [
            gimli::DW_TAG_member,
            gimli::DW_TAG_inheritance,
            gimli::DW_TAG_template_type_parameter,
        ];
        self.descendants(die, &tags, |depth, entry| {
            if depth > deepest {
                return;
            }
            deepest = depth;
            let inner = self.link(die.unit, entry, gimli::DW_AT_type);
            match (entry.tag(), inner) {
                (gimli::DW_TAG_variant_part | gimli::DW_TAG_variant, _) => deepest += 1,
                (gimli::DW_TAG_template_type_parameter, _) => {
                    first_generic_argument = first_generic_argument.or(inner)
                }
                (gimli::DW_TAG_member | gimli::DW_TAG_inheritance, Some(type_die))
                    if !entry.has_attr(gimli::DW_AT_declaration) =>
                {
                    let name = self.own_name(die.unit, entry).unwrap_or_default();
                    members.extend(self.member_offset(die.unit, entry).map(|offset| Member {
                        name: name.into(),
                        offset,
                        type_die,
                    }));
                }
                _ => {}
            }
        });
        Shape::Record {
            members,
            first_generic_argument,
        }
    }

    fn member_offset(&self, unit: usize, member: &Entry<'a>) -> Option<u32> {
        let Some(location) = member.attr(gimli::DW_AT_data_member_location) else {
            return (!member.has_attr(gimli::DW_AT_data_bit_offset)).then_some(0);
        };
        let from_expression = || match location
            .exprloc_value()?
            .operations(self.units[unit].raw.encoding())
            .next()
            .ok()??
        {
            Operation::PlusConstant { value } => Some(value),
            _ => None,
        };
        u32::try_from(location.udata_value().or_else(from_expression)?).ok()
    }
}

fn is_pointer(entry: &Entry<'_>) -> bool {
    matches!(
        entry.tag(),
        gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type
    )
}
