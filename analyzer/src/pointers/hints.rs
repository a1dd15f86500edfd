//! The type of a function pointer, from the DWARF types of the values that lead to it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Pointers, Step};
use crate::debug::{Base, DebugInfo, Die, Member, Place, Shape, Signature, Type, Variable};
use crate::flow::{Flow, Term, Value};
use crate::functions::FunctionId;
use crate::names;
use crate::thumb::SP;

/// What kind of function a pointer can lead to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Hint {
    /// A slot of the vtables of a Rust trait.
    Method {
        of: Rc<str>,
        slot: u32,
    },
    /// A slot of the vtables of a C++ class and of those derived from it.
    Virtual {
        of: Rc<str>,
        slot: u32,
    },
    /// A slot of a `RawWakerVTable`.
    Waker {
        slot: u32,
    },
    Signature(Rc<Signature>),
    /// The function in an argument of `format_args!`.
    Formatter,
}

impl Hint {
    /// For the one indirect call that a function of `core` makes. Its operand is often a
    /// temporary, which has no variable to give it a type.
    pub(crate) fn for_call_in(function: &str) -> Option<Self> {
        let is_waker = function
            .trim_start_matches('<')
            .starts_with("core::task::wake::Waker");
        let method = function.rsplit("::").next().filter(|_| is_waker);
        let slot = ["clone", "wake", "wake_by_ref", "drop"]
            .iter()
            .position(|&own| Some(own) == method);
        let dropped = names::dropped_type(function).map(|name| {
            name.trim_start_matches("alloc::boxed::Box<")
                .trim_start_matches('(')
        });
        let bounds = dropped.and_then(|name| name.strip_prefix("dyn "));
        let drop = || {
            bounds.map(|bounds| Self::Method {
                of: principal_trait(bounds)
                    .split('<')
                    .next()
                    .unwrap_or_default()
                    .into(),
                slot: 0,
            })
        };
        slot.map(|slot| Self::Waker { slot: slot as u32 })
            .or_else(drop)
    }
}

pub(super) fn tidy(hints: &mut Vec<Hint>) {
    hints.sort_unstable();
    hints.dedup();
}

/// The word at `offset` in an object of some type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Word {
    type_die: Die,
    offset: u32,
}

/// A variable, or a piece of one, in the frame.
#[derive(Debug)]
struct FrameObject {
    /// From the entry SP.
    start: i32,
    size: u32,
    first: Word,
    /// Where in the code it is alive. Variables that never are at the same time share a slot.
    scope: Vec<std::ops::Range<u32>>,
}

impl FrameObject {
    fn word_at(&self, offset: i32, address: Option<u32>) -> Option<Word> {
        let inside = u32::try_from(offset.checked_sub(self.start)?)
            .ok()
            .filter(|&inside| inside < self.size)?;
        let is_alive =
            address.is_none_or(|address| self.scope.iter().any(|range| range.contains(&address)));
        is_alive.then_some(Word {
            offset: self.first.offset.checked_add(inside)?,
            ..self.first
        })
    }
}

/// The values of one function that DWARF ties to variables.
#[derive(Debug, Default)]
pub(super) struct TypedValues {
    /// For a base value: the sum of it and a constant is some word.
    words: FxHashMap<Value, Vec<(i32, Word)>>,
    frame: Vec<FrameObject>,
    /// In unoptimised code a variable has its slot even before its scope begins.
    is_optimised: bool,
}

impl TypedValues {
    fn new(debug: &DebugInfo<'_>, flow: &Flow, variables: &[Variable<'_>]) -> Self {
        let mut typed = Self::default();
        for variable in variables {
            let size = debug.type_of(variable.type_die).map_or(0, |ty| ty.size);
            for piece in &variable.pieces {
                let scope = piece
                    .code
                    .clone()
                    .map_or_else(|| variable.scope.to_vec(), |code| vec![code]);
                let first = Word {
                    type_die: variable.type_die,
                    offset: piece.offset,
                };
                match piece.place {
                    Place::Register(register) => {
                        typed.is_optimised = true;
                        let values = scope
                            .iter()
                            .filter_map(|range| flow.history.value_at(range.start, register));
                        values.for_each(|value| typed.note(flow, value, first));
                    }
                    Place::Memory(base, offset) => {
                        let start = frame_offset(flow, base).map(|base| base.wrapping_add(offset));
                        typed.frame.extend(start.map(|start| FrameObject {
                            start,
                            size: piece.size.unwrap_or(size),
                            first,
                            scope,
                        }));
                    }
                }
            }
        }
        for access in flow.history.frame_accesses() {
            for word in typed.frame_words(access.offset, access.address) {
                typed.note(flow, access.value, word);
            }
        }
        typed
    }

    fn note(&mut self, flow: &Flow, value: Value, word: Word) {
        // A constant is shared by all the variables that happen to equal it.
        if !matches!(flow.values[value], Term::Constant(..0x40)) {
            let (base, offset) = flow.values.split(value);
            let words = self.words.entry(base).or_default();
            words.extend((!words.contains(&(offset, word))).then_some((offset, word)));
        }
    }

    fn frame_words(&self, offset: i32, address: u32) -> Vec<Word> {
        self.frame
            .iter()
            .filter_map(|object| object.word_at(offset, self.is_optimised.then_some(address)))
            .collect()
    }

    pub(super) fn describes(&self, value: Value) -> bool {
        self.words.contains_key(&value.fresh())
    }
}

/// What a frame base stands for in the function's body, from the entry SP.
fn frame_offset(flow: &Flow, base: Base) -> Option<i32> {
    match base {
        Base::Entry => Some(0),
        Base::Register(SP) => Some(-flow.frame.cast_signed()),
        Base::Register(register) => {
            let first = flow.history.writes().find(|write| write.0 == register)?;
            flow.values.frame_offset(first.1)
        }
    }
}

impl Pointers<'_> {
    pub(super) fn typed_values(&self, function: FunctionId) -> Rc<TypedValues> {
        let (debug, address) = (
            &self.program.debug,
            self.program.functions[function].address(),
        );
        let build = || {
            Rc::new(TypedValues::new(
                debug,
                self.program.flow(function),
                &debug.variables(address),
            ))
        };
        self.typed_values
            .borrow_mut()
            .entry(function)
            .or_insert_with(build)
            .clone()
    }

    /// Adds the types of the pointer that `steps` lead to from `value`, as seen at `address`.
    pub(super) fn hints_for_value(
        &self,
        typed: &TypedValues,
        value: Value,
        address: u32,
        steps: &[Step],
        hints: &mut Vec<Hint>,
    ) {
        let mut search = Search {
            debug: &self.program.debug,
            hints,
            budget: Search::BUDGET,
        };
        for &(offset, word) in typed.words.get(&value.fresh()).into_iter().flatten() {
            match steps {
                [] if offset != 0 => {}
                [] => search.follow(word, steps, Context::default()),
                [first, rest @ ..] => {
                    let moved = [
                        &[Step {
                            offset: first.offset.wrapping_sub(offset),
                            ..*first
                        }],
                        rest,
                    ]
                    .concat();
                    search.follow(word, &moved, Context::default());
                }
            }
        }
        if let (true, [first, rest @ ..]) = (value.fresh() == Value::entry(SP), steps) {
            for word in typed.frame_words(first.offset, address) {
                search.follow(word, rest, Context::default());
            }
        }
    }

    /// Adds the types of the pointer that `steps` lead to from the word at `address` in a static.
    pub(super) fn hints_for_static(&self, address: u32, steps: &[Step], hints: &mut Vec<Hint>) {
        let mut search = Search {
            debug: &self.program.debug,
            hints,
            budget: Search::BUDGET,
        };
        for (variable, _) in self.program.debug.statics_at(address) {
            search.follow(
                Word {
                    type_die: variable.type_die,
                    offset: (address - variable.address)
                        .saturating_add(variable.piece.as_ref().map_or(0, |piece| piece.start)),
                },
                steps,
                Context::default(),
            );
        }
    }
}

/// What the records around a pointer say about it.
#[derive(Clone, Copy, Default)]
struct Context {
    /// A `Vec` keeps a pointer to bytes, and the type of its elements only as a generic argument.
    elements: Option<Die>,
    is_slice: bool,
}

struct Search<'a, 'b> {
    debug: &'b DebugInfo<'a>,
    hints: &'b mut Vec<Hint>,
    /// Bounds both the work and the depth, since types can be cyclic in a damaged file.
    budget: u32,
}

impl Search<'_, '_> {
    const BUDGET: u32 = 600;

    fn follow(&mut self, word: Word, steps: &[Step], context: Context) {
        let Some(budget) = self.budget.checked_sub(1) else {
            return;
        };
        self.budget = budget;
        let Some(ty) = self.debug.type_of(word.type_die) else {
            return;
        };
        match &ty.shape {
            Shape::Record {
                members,
                first_generic_argument,
            } => {
                let is_vector = ["Vec<", "RawVec<"]
                    .iter()
                    .any(|prefix| ty.name.starts_with(prefix));
                let elements = first_generic_argument
                    .filter(|_| is_vector)
                    .or(context.elements);
                for member in members {
                    self.follow_member(
                        &ty,
                        member,
                        word.offset,
                        steps,
                        Context {
                            elements,
                            ..context
                        },
                    );
                }
            }
            Shape::Array(element) => {
                let size = self
                    .debug
                    .type_of(*element)
                    .map_or(0, |element| element.size);
                if let Some(offset) = word.offset.checked_rem(size) {
                    self.follow(
                        Word {
                            type_die: *element,
                            offset,
                        },
                        steps,
                        context,
                    );
                }
            }
            Shape::Pointer(Some(target)) if word.offset == 0 => {
                self.follow_pointer(*target, steps, context)
            }
            _ => {}
        }
    }

    fn follow_member(
        &mut self,
        record: &Type,
        member: &Member,
        offset: u32,
        steps: &[Step],
        context: Context,
    ) {
        let Some(ty) = self.debug.type_of(member.type_die) else {
            return;
        };
        let is_open_ended = ty.size == 0 && matches!(ty.shape, Shape::Array(_));
        let Some(offset) = offset
            .checked_sub(member.offset)
            .filter(|&inside| inside < ty.size || is_open_ended)
        else {
            return;
        };
        let slot = match steps {
            [Step { offset, stride: 0 }] => u32::try_from(*offset).ok().map(|offset| offset / 4),
            _ => None,
        };
        if member.name.starts_with("_vptr") {
            self.hints.extend(slot.map(|slot| Hint::Virtual {
                of: (*record.name).into(),
                slot,
            }));
        } else if &*record.name == "RawWakerVTable" {
            self.hints.extend(steps.is_empty().then_some(Hint::Waker {
                slot: member.offset / 4,
            }));
        } else if let Some(name) = self.trait_of(record).filter(|_| &*member.name == "vtable") {
            self.hints.extend(slot.map(|slot| Hint::Method {
                of: name.into(),
                slot,
            }));
        } else {
            let context = Context {
                is_slice: &*member.name == "data_ptr",
                ..context
            };
            self.follow(
                Word {
                    type_die: member.type_die,
                    offset,
                },
                steps,
                context,
            );
        }
    }

    /// The trait of a wide pointer. It may point at a struct that ends in the trait object.
    fn trait_of(&self, record: &Type) -> Option<String> {
        let Shape::Record { members, .. } = &record.shape else {
            return None;
        };
        let pointer = members.iter().find(|member| &*member.name == "pointer")?;
        let Shape::Pointer(Some(target)) = self.debug.type_of(pointer.type_die)?.shape else {
            return None;
        };
        let name = &self.debug.type_of(target)?.name;
        Some(principal_trait(&name[name.find("dyn ")? + 4..]).to_owned())
    }

    fn follow_pointer(&mut self, target: Die, steps: &[Step], context: Context) {
        let Some(mut target) = self.debug.type_of(target) else {
            return;
        };
        let Some((step, rest)) = steps.split_first() else {
            if matches!(target.shape, Shape::Function) {
                self.hints
                    .push(Hint::Signature(Rc::new(self.debug.signature(target.die))));
            }
            return;
        };
        let elements = context
            .elements
            .filter(|_| &*target.name == "u8")
            .and_then(|die| self.debug.type_of(die));
        let is_array = context.is_slice
            || elements.is_some()
            || step.stride != 0 && step.stride.is_multiple_of(target.size);
        target = elements.unwrap_or(target);
        let offset = if is_array {
            step.offset.checked_rem_euclid(target.size.cast_signed())
        } else {
            Some(step.offset)
        };
        if let Some(offset) = offset.and_then(|offset| u32::try_from(offset).ok()) {
            self.follow(
                Word {
                    type_die: target.die,
                    offset,
                },
                rest,
                Context::default(),
            );
        }
    }
}

/// The first trait of a list such as `Read<u8> + Send)`, which ends at an unmatched bracket.
fn principal_trait(bounds: &str) -> &str {
    let mut depth = 0u32;
    for (at, character) in bounds.char_indices() {
        match character {
            '>' if bounds[..at].ends_with('-') => {}
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' | ' ' | ',' if depth == 0 => return &bounds[..at],
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
    }
    bounds
}
