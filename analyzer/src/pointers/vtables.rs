//! The vtables of Rust traits and C++ classes, and the tables behind Rust's wakers.

use std::rc::Rc;

use super::taken::References;
use crate::functions::FunctionId;
use crate::image::SymbolKind;
use crate::names;
use crate::program::Program;

/// A Rust vtable starts with the drop glue, the size and the alignment.
const FIRST_METHOD: u32 = 3;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Owner {
    /// DWARF names the trait, with its generic arguments.
    Trait(Rc<str>),
    /// Known by its shape alone.
    UnnamedTrait,
    Class(String),
    /// Four functions that may be a `RawWakerVTable`.
    Waker,
}

#[derive(Debug)]
pub(super) struct Vtable {
    pub address: u32,
    pub owner: Owner,
    pub slots: Vec<Option<FunctionId>>,
    /// The traits that its methods are named after, without generic arguments. Supertraits share
    /// the vtable, and this is the only trace of them.
    pub method_traits: Vec<String>,
}

impl Vtable {
    fn new(program: &Program<'_>, address: u32, words: u32, owner: Owner) -> Self {
        let words = (address..u32::MAX)
            .step_by(4)
            .take(words as usize)
            .map_while(|at| program.image.word(at));
        let is_rust = matches!(owner, Owner::Trait(_) | Owner::UnnamedTrait);
        let slot = |(index, word)| {
            program
                .functions
                .pointed_to(word)
                .filter(|_| !is_rust || index == 0 || index >= FIRST_METHOD)
        };
        let slots: Vec<_> = (0..).zip(words).map(slot).collect();
        let methods = slots
            .iter()
            .skip(FIRST_METHOD as usize)
            .flatten()
            .map(|&id| &program.functions[id]);
        // A merged function's names say nothing about this vtable in particular.
        let named = methods
            .filter(|method| method.names.len() == 1)
            .filter_map(|method| trait_of(method.name()));
        let mut method_traits: Vec<_> = named.map(str::to_owned).collect();
        method_traits.dedup();
        if owner == Owner::UnnamedTrait && method_traits.is_empty() {
            let first = slots.get(FIRST_METHOD as usize).copied().flatten();
            let all = first.iter().flat_map(|&id| &program.functions[id].names);
            method_traits.extend(
                all.filter_map(|name| trait_of(&name.demangled))
                    .map(str::to_owned),
            );
        }
        Self {
            address,
            owner,
            slots,
            method_traits,
        }
    }

    pub(super) fn slot(&self, index: u32) -> Option<FunctionId> {
        self.slots.get(index as usize).copied().flatten()
    }

    /// The name of its trait, as far as it is known.
    pub(super) fn trait_name(&self) -> Option<Rc<str>> {
        match (&self.owner, &self.method_traits[..]) {
            (Owner::Trait(name), _) => Some(name.clone()),
            (Owner::UnnamedTrait, [.., last]) if self.is_formatting() => Some(last.as_str().into()),
            _ => None,
        }
    }

    /// Whether it is for `fmt::Write`, `Debug`, `Display` or one of their siblings.
    pub(super) fn is_formatting(&self) -> bool {
        let is_fmt = |name: &str| name.starts_with("core::fmt::");
        match &self.owner {
            Owner::Trait(name) => is_fmt(name),
            Owner::UnnamedTrait => {
                !self.method_traits.is_empty() && self.method_traits.iter().all(|name| is_fmt(name))
            }
            _ => false,
        }
    }
}

fn trait_of(method: &str) -> Option<&str> {
    let provided = method
        .starts_with("core::fmt::Write::")
        .then_some("core::fmt::Write");
    provided.or(names::trait_method(method).map(|method| method.trait_path))
}

/// Sorted by address. Equal vtables of different traits share one address.
pub(super) struct Vtables(Vec<Vtable>);

impl Vtables {
    pub(super) fn find(program: &Program<'_>, references: &References) -> Self {
        let mut all = described(program);
        all.sort_by_key(|vtable| vtable.address);
        if program
            .functions
            .iter()
            .any(|(_, function)| function.is_rust())
        {
            let is_new = |address: &&u32| {
                all.binary_search_by_key(*address, |vtable| vtable.address)
                    .is_err()
            };
            let starts = references.addresses().iter().filter(is_new);
            let shaped = |&address: &u32| {
                by_shape(program, references, address).or_else(|| waker(program, address))
            };
            let more: Vec<_> = starts
                .filter(|&&at| at.is_multiple_of(4) && program.image.is_constant(at))
                .filter_map(shaped)
                .collect();
            all.extend(more);
        }
        all.extend(of_classes(program));
        all.sort_by_key(|vtable| vtable.address);
        Self(all)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Vtable> {
        self.0.iter()
    }

    /// The vtables of which `address` is a slot, each with the slot's index.
    pub(super) fn holding(&self, address: u32) -> impl Iterator<Item = (&Vtable, u32)> {
        let before = &self.0[..self.0.partition_point(|vtable| vtable.address <= address)];
        let start = before.last().map(|last| last.address);
        let nearest = before
            .iter()
            .rev()
            .take_while(move |vtable| Some(vtable.address) == start);
        nearest
            .map(move |vtable| (vtable, (address - vtable.address) / 4))
            .filter(|(vtable, slot)| (*slot as usize) < vtable.slots.len())
    }
}

/// rustc describes each vtable as a variable named `<Type as Trait>::{vtable}`.
fn described(program: &Program<'_>) -> Vec<Vtable> {
    let vtable = |variable: &crate::debug::Static<'_>| {
        let inside = variable
            .name
            .strip_suffix(">::{vtable}")?
            .strip_prefix('<')?;
        let (_, name) = names::split_at_depth_zero(inside, " as ")?;
        let words = program.debug.type_of(variable.type_die)?.size / 4;
        Some(Vtable::new(
            program,
            variable.address,
            words,
            Owner::Trait(name.into()),
        ))
    };
    program.debug.statics().iter().filter_map(vtable).collect()
}

fn by_shape(program: &Program<'_>, references: &References, address: u32) -> Option<Vtable> {
    let word = |index: u32| program.image.word(address.checked_add(4 * index)?);
    let is_function = |word| program.functions.pointed_to(word).is_some();
    let (drop, size, align) = (word(0)?, word(1)?, word(2)?);
    let has_layout =
        align.is_power_of_two() && align <= 4096 && size.is_multiple_of(align) && size < 1 << 24;
    (has_layout && (drop == 0 || is_function(drop))).then_some(())?;
    // Between the methods are zeros for those that cannot be called, and supertraits' vtables.
    let room = (references.next_after(address + 4 * (FIRST_METHOD - 1)) - address) / 4;
    let is_slot = |word: &u32| {
        *word == 0
            || is_function(*word)
            || word.is_multiple_of(4) && program.image.is_constant(*word)
    };
    let methods: Vec<_> = (FIRST_METHOD..room)
        .map_while(word)
        .take_while(is_slot)
        .collect();
    let count = methods
        .iter()
        .rposition(|&word| is_function(word))
        .map_or(0, |last| last as u32 + 1);
    (count > 0 || drop != 0)
        .then(|| Vtable::new(program, address, FIRST_METHOD + count, Owner::UnnamedTrait))
}

/// Four functions that each take one word. Nothing else marks a `RawWakerVTable`.
fn waker(program: &Program<'_>, address: u32) -> Option<Vtable> {
    let table = Vtable::new(program, address, 4, Owner::Waker);
    let functions: Vec<_> = table
        .slots
        .iter()
        .copied()
        .collect::<Option<_>>()
        .filter(|all: &Vec<_>| all.len() == 4)?;
    let is_handler = |id: &FunctionId| {
        program
            .vectors
            .handlers
            .iter()
            .any(|handler| handler.1 == *id)
    };
    let mut signatures = functions
        .iter()
        .flat_map(|&id| program.debug.signatures(program.functions[id].address()));
    (!functions.iter().any(is_handler) && signatures.all(|signature| signature.words() <= 1))
        .then_some(table)
}

/// A `_ZTV` symbol holds one table for each base. Each comes after an offset and a type's RTTI.
fn of_classes(program: &Program<'_>) -> Vec<Vtable> {
    let mut all = Vec::new();
    for symbol in program
        .image
        .symbols
        .of_kind(SymbolKind::Object)
        .filter(|symbol| symbol.name.starts_with("_ZTV"))
    {
        let class = names::plain(
            names::demangle(symbol.name)
                .trim_start_matches("{vtable(")
                .trim_end_matches(")}"),
        );
        let class = class.rsplit("::").next().unwrap_or_default();
        let words: Vec<_> = symbol
            .range()
            .step_by(4)
            .map_while(|at| program.image.word(at))
            .collect();
        let is_function = |word: u32| program.functions.pointed_to(word).is_some();
        // Virtual bases put more offsets in front, and an abstract class has null destructors.
        let starts_table = |&at: &usize| {
            let offset = words[at - 2].cast_signed();
            let follows_header = (-0x1_0000..=0).contains(&offset) && !is_function(words[at - 1]);
            follows_header && (is_function(words[at]) || words[at] == 0)
        };
        for start in (2..words.len()).filter(starts_table) {
            let count = words[start..]
                .iter()
                .take_while(|&&word| word == 0 || is_function(word))
                .count();
            all.push(Vtable::new(
                program,
                symbol.address + 4 * start as u32,
                count as u32,
                Owner::Class(class.to_owned()),
            ));
        }
    }
    all
}
