//! Where indirect calls can go.
//!
//! A call's target is traced backwards through the function's values. The trace ends at a
//! constant, which is a target; at the function's entry, where it becomes a [`Query`] to the
//! caller; or at something [`Unknown`]. For an unknown, the types that the trace passed select the
//! [`Candidates`] among the functions whose address is taken.

mod arguments;
mod candidates;
mod casts;
mod gathered;
mod hints;
mod indexing;
mod statics;
mod tables;
mod taken;
mod trace;
mod vtables;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use arguments::{Argument, lift};
pub(crate) use candidates::Candidates;
pub(crate) use hints::Hint;
pub(crate) use trace::Origin;

use crate::Evidence;
use crate::functions::FunctionId;
use crate::program::Program;
use crate::thumb::Reg;

/// One load on the way from a value to a function pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub offset: i32,
    /// If not 0, any multiple of this may be added to the offset.
    pub stride: u32,
}

/// How far the values met on a path can be believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Trust {
    /// Nothing can have changed them.
    Fresh,
    /// Memory may have been written in between, which matters once the path reads a stack.
    Written,
    /// Other code had the chance to change them.
    Stale,
    /// The path is within a `format_args!`, which is never modified once it is built.
    Frozen,
    /// They are one of several possibilities, such as the first element of an array.
    Partial,
}

/// The loads that lead from a value to a function pointer, first to last.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    pub steps: SmallVec<[Step; 3]>,
    pub trust: Trust,
    /// Whether it serves a call in `core::fmt`, whose paths grow with the nesting of the output.
    pub is_formatting: bool,
}

/// Which pointers lie at the end of a path that starts at one of a function's entry registers?
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub register: Reg,
    pub path: Path,
}

/// What a path ends at.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Answer {
    /// Function pointers, or on a frozen path any constants, each with the way it was found.
    pub words: Vec<(u32, Evidence)>,
    pub unknowns: Vec<Unknown>,
}

/// A place where a trace lost the value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Unknown {
    pub cause: Cause,
    /// The pointer's possible types. Empty if there is no evidence.
    pub hints: Vec<Hint>,
    /// Whether the hints come from a callee of the function where the value was lost. The compiler
    /// may have merged that callee with a twin of other types, and kept only one description.
    pub hints_are_from_callee: bool,
    /// The types of a function that the pointer once held. They count only where hints are lacking.
    pub former: Vec<Hint>,
    pub slot: Slot,
    /// Whether what was lost may be a whole `Formatter`, with the adapters of `{:#?}` in it.
    pub may_be_formatter: bool,
}

/// Where in a vtable a pointer may have come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Slot {
    None,
    At(u32),
    /// As with a C++ pointer to a virtual member.
    Any,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cause {
    /// The path's last word lies in a known frame, but holds no constant.
    Unwritten,
    /// The value comes from the heap, from a static that anything may write, or from a computation.
    Untracked,
    /// The value is an argument of a root.
    Parameter,
    /// The path leads to this address, which the image does not cover.
    Outside(u32),
}

impl Clone for Path {
    /// `SmallVec` would clone the steps one by one.
    fn clone(&self) -> Self {
        Self {
            steps: SmallVec::from_slice(&self.steps),
            ..*self
        }
    }
}

impl Path {
    pub(crate) fn direct(trust: Trust) -> Self {
        Self {
            steps: SmallVec::new(),
            trust,
            is_formatting: trust == Trust::Frozen,
        }
    }

    fn weaken(&mut self, trust: Trust) {
        self.trust = self.trust.max(trust);
    }

    fn weaken_if_stale(&mut self, is_stale: bool) {
        if is_stale {
            self.weaken(Trust::Stale);
        }
    }

    /// The index in a vtable that the last load would read.
    fn slot(&self) -> Slot {
        match self.steps.last() {
            Some(&Step {
                offset: offset @ 0..,
                stride: 0,
            }) => Slot::At(offset.cast_unsigned() / 4),
            Some(Step { stride: 1.., .. }) => Slot::Any,
            _ => Slot::None,
        }
    }
}

impl Answer {
    /// The answer for a function whose callers are not known.
    pub(crate) fn from_outside(path: &Path, is_formatter: bool) -> Self {
        let unknown = Unknown {
            cause: Cause::Parameter,
            hints: Vec::new(),
            former: Vec::new(),
            hints_are_from_callee: false,
            slot: path.slot(),
            may_be_formatter: is_formatter && path.steps.len() > 1,
        };
        Self {
            words: Vec::new(),
            unknowns: vec![unknown],
        }
    }

    /// Adds a caller's answer. The caller's idea of the types wins over `hints`, the callee's.
    pub(crate) fn absorb(&mut self, other: &Self, hints: &[Hint]) {
        self.words.extend(&other.words);
        for unknown in &other.unknowns {
            let mut unknown = unknown.clone();
            if unknown.hints.is_empty() || unknown.hints_are_from_callee {
                unknown.hints.extend_from_slice(hints);
                hints::tidy(&mut unknown.hints);
                unknown.hints_are_from_callee =
                    unknown.cause != Cause::Parameter && !unknown.hints.is_empty();
            }
            self.unknowns.push(unknown);
        }
        self.tidy();
    }

    fn tidy(&mut self) {
        self.words.sort_unstable();
        self.words.dedup();
        self.unknowns.sort_unstable();
        self.unknowns.dedup();
    }
}

/// What is known about the pointers of one image.
pub(crate) struct Pointers<'a> {
    program: &'a Program<'a>,
    references: taken::References,
    vtables: vtables::Vtables,
    /// Functions that a scheduler starts, and that no pointer in the program leads to.
    task_entries: Vec<FunctionId>,
    pool: OnceCell<candidates::Pool>,
    statics: OnceCell<statics::Statics>,
    typed_values: RefCell<FxHashMap<FunctionId, Rc<hints::TypedValues>>>,
}

impl<'a> Pointers<'a> {
    pub(crate) fn new(program: &'a Program<'a>) -> Self {
        let references = taken::References::find(program);
        Self {
            program,
            vtables: vtables::Vtables::find(program, &references),
            references,
            task_entries: Vec::new(),
            pool: OnceCell::new(),
            statics: OnceCell::new(),
            typed_values: RefCell::default(),
        }
    }

    /// Whether anything but the vector table holds the function's address.
    pub(crate) fn is_address_taken(&self, function: FunctionId) -> bool {
        !self.references.to(function).is_empty()
    }

    pub(crate) fn set_task_entries(&mut self, entries: Vec<FunctionId>) {
        self.task_entries = entries;
        self.pool.take();
    }
}
