//! Symbolic execution of one function: its frame, its calls, and where its values come from.
//!
//! Each register and stack slot holds a [`Value`], an expression over the function's entry state.
//! SP is such a value too, so the depth at every call falls out exactly, whatever instructions
//! built the frame. A call applies the callee's [`Summary`]. That is also how outlined fragments,
//! which ignore the ABI and may pop their caller's frame, come out right.

mod calls;
mod conditions;
mod execute;
mod history;
mod jumps;
mod lists;
mod output;
mod schedule;
mod state;
mod summary;
mod survey;
mod switch;
mod value;
mod walk;

pub(crate) use history::History;
pub(crate) use schedule::walk_all;
pub(crate) use state::State;
pub(crate) use summary::Summary;
pub(crate) use value::{Term, Value, Values};

use crate::functions::FunctionId;

/// What is known about one function from its own code.
#[derive(Debug)]
pub(crate) struct Flow {
    pub values: Values,
    /// The most that the function itself takes below its entry SP, as far as it is known.
    pub frame: u32,
    /// Sorted by address. An instruction that is reached in several states appears once for each.
    pub sites: Vec<Site>,
    pub obstacles: Vec<(u32, Obstacle)>,
    /// Stores to anywhere but its own frame, those of its callees' summaries included.
    pub stores: Vec<Store>,
    /// Constants that it stores or passes on, where others may pick them up. Sorted.
    pub published: Vec<u32>,
    /// Constants that it returns, or that are in r0 to r3 at an indirect call. Sorted.
    pub handed_on: Vec<u32>,
    /// Constants that it makes in a way that can yield an address, unlike `movs r0, #0xC1`.
    pub literals: Vec<u32>,
    pub summary: Summary,
    pub history: History,
    pub has_computed_calls: bool,
    pub uses_fpu: bool,
    pub is_secure_entry: bool,
}

/// A call or a tail call.
#[derive(Debug, Clone)]
pub(crate) struct Site {
    pub address: u32,
    /// Bytes below the entry SP. It is negative once a fragment has popped its caller's frame.
    pub depth: i32,
    pub callee: Callee,
    pub is_tail: bool,
    /// Whether the target comes from a register or from memory, even if it is a constant.
    pub is_indirect: bool,
    /// The registers and memory that the callee receives.
    pub state: State,
}

impl Site {
    /// r0 to r3, whether or not the callee takes that many.
    pub(crate) fn arguments(&self) -> &[Value] {
        &self.state.registers[..4]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee {
    Known(FunctionId),
    Computed(Value),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Store {
    pub address: Value,
    pub value: Value,
    pub width: u8,
}

/// Why a function's frame or calls are not fully known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    /// SP moves by an amount that is computed at run time.
    DynamicFrame,
    /// SP is loaded with a value that has nothing to do with the frame.
    StackSwitch,
    UnknownInstruction,
    /// A jump through a table that could not be read.
    UnknownJump,
    /// The code is not in the image.
    MissingCode,
    TooComplex,
}

impl Flow {
    pub(crate) fn known_callees(&self) -> impl Iterator<Item = FunctionId> {
        self.sites.iter().filter_map(|site| match site.callee {
            Callee::Known(callee) => Some(callee),
            Callee::Computed(_) => None,
        })
    }
}
