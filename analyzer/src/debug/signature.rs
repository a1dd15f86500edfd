//! The signatures of functions and of function pointers.

use super::{DebugInfo, Die, MOST_LINKS, Shape};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Signature {
    /// Those that take no room are left out.
    pub parameters: Vec<Passed>,
    pub result: Passed,
    /// Whether more parameters may follow, as in `printf` or in C's `void f()`.
    pub is_open: bool,
    pub is_rust: bool,
}

/// A parameter or a result.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Passed {
    /// A spelling that is the same in every unit. C's pointers end in `*`.
    pub type_name: String,
    pub size: u32,
}

impl Signature {
    /// How many words the parameters take.
    pub(crate) fn words(&self) -> u32 {
        self.parameters
            .iter()
            .map(|parameter| parameter.size.div_ceil(4))
            .fold(0, u32::saturating_add)
    }
}

impl DebugInfo<'_> {
    /// The name of the type of a function's first parameter, even if that takes no room.
    pub(crate) fn first_parameter_type(&self, function: Die) -> Option<Box<str>> {
        let mut first = None;
        for (die, _) in self.origins(function) {
            self.descendants(die, &[], |depth, entry| {
                if depth == 1 && entry.tag() == gimli::DW_TAG_formal_parameter {
                    first = first.or(Some(Die {
                        offset: entry.offset(),
                        ..die
                    }));
                }
            });
        }
        Some(self.type_of(self.inherited_type(first?)?)?.name.clone())
    }

    /// The signatures of the function at `address`. There are none where its unit has no types.
    pub(crate) fn signatures(&self, address: u32) -> Vec<Signature> {
        let signature = |&die: &Die| {
            // An optimised copy lists only the parameters that it uses. Its origin has them all.
            let is_abstract = |(_, entry): &(Die, super::Entry<'_>)| {
                !entry.has_attr(gimli::DW_AT_abstract_origin)
            };
            let (origin, _) = self.origins(die).find(is_abstract)?;
            let declaration = self.origins(origin).last()?.0;
            let mut all = vec![origin, declaration];
            all.dedup();
            let all = all.into_iter().map(|die| self.signature(die));
            self.units[origin.unit]
                .has_types
                .then_some(all.max_by_key(Signature::words)?)
        };
        self.subprograms(address)
            .iter()
            .filter_map(signature)
            .collect()
    }

    /// The signature of every function pointer type in the image.
    pub(crate) fn pointer_signatures(&self) -> impl Iterator<Item = Signature> {
        self.index
            .function_types
            .iter()
            .map(|&die| self.signature(die))
    }

    /// The signature of a function or of a function type.
    pub(crate) fn signature(&self, die: Die) -> Signature {
        let (mut parameters, mut is_open) = (Vec::new(), false);
        self.descendants(die, &[], |depth, entry| match entry.tag() {
            gimli::DW_TAG_formal_parameter if depth == 1 => {
                parameters.push(self.passed(self.inherited_type(Die {
                    offset: entry.offset(),
                    ..die
                })));
            }
            gimli::DW_TAG_unspecified_parameters if depth == 1 => is_open = true,
            _ => {}
        });
        parameters.retain(|parameter| parameter.size > 0);
        let result = Some(self.passed(self.inherited_type(die))).filter(|result| result.size > 0);
        Signature {
            parameters,
            result: result.unwrap_or_default(),
            is_open,
            is_rust: self.units[die.unit].is_rust,
        }
    }

    fn passed(&self, die: Option<Die>) -> Passed {
        let mut ty = die.and_then(|die| self.type_of(die));
        let size = ty.as_ref().map_or(0, |ty| ty.size);
        let mut stars = 0;
        while let Some(pointer) = &ty
            && let Shape::Pointer(target) = pointer.shape
            && (!self.units[pointer.die.unit].is_rust || pointer.name.is_empty())
            && stars < MOST_LINKS
        {
            (ty, stars) = (target.and_then(|die| self.type_of(die)), stars + 1);
        }
        let name = match &ty {
            None => "void".to_owned(),
            Some(ty) if self.units[ty.die.unit].is_rust => ty.name.to_string(),
            // Compilers spell C's integer types differently.
            Some(ty) => match ty.shape {
                Shape::Scalar { is_signed } => {
                    format!("{}{}", if is_signed { "i" } else { "u" }, ty.size)
                }
                Shape::Function => "function".to_owned(),
                _ => ty.name.to_string(),
            },
        };
        Passed {
            type_name: name + &"*".repeat(stars),
            size,
        }
    }
}
