//! The facts that `check` judges.

use std::fmt;

use crate::{Gap, Location, Pattern};

/// What the roots can reach besides stack.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Safety {
    /// The kernel that the image has.
    pub runtime: Runtime,
    /// The gaps that leave roots unbounded.
    pub gaps: Vec<OpenGap>,
    /// How panics and exceptions unwind.
    pub unwinding: Unwinding,
    /// Each place that masks interrupts.
    pub masks: Vec<Mask>,
    /// Each call that can block where nothing may.
    pub blocking: Vec<BlockingCall>,
}

/// A kernel whose ways are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runtime {
    /// The kernel of this project.
    Hopter,
    /// The kernel of the paper, whose compiler checks the stack in every function.
    OriginalHopter,
    /// Any other, or none.
    Other,
}

/// An instruction, and the way there.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Place {
    /// Its address.
    pub address: u32,
    /// The function that holds it, and then those that were inlined there.
    pub functions: Vec<String>,
    /// The innermost of them that is not a mere helper, such as those of `core`.
    pub author: String,
    /// Selects the author, also after a recompile.
    pub pattern: Pattern,
    /// The author's crate.
    pub crate_name: Option<String>,
    /// The author's line.
    pub location: Option<Location>,
    /// The roots that reach it, as indices into [`Analysis::roots`](crate::Analysis::roots).
    pub roots: Vec<usize>,
    /// The calls from the first of them. It may go on past this place, to what makes it matter.
    pub path: Vec<Hop>,
}

/// One function on a path, inlined or not.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Hop {
    /// Its demangled name.
    pub function: String,
    /// Where it calls the next.
    pub location: Option<Location>,
}

/// A gap that leaves roots unbounded.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct OpenGap {
    /// What is missing.
    pub gap: Gap,
    /// Where.
    pub place: Place,
}

/// How panics and exceptions unwind.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Unwinding {
    /// Whether the roots reach an unwinder or a landing pad. If not, a panic aborts.
    pub is_used: bool,
    /// Whether the image has an index at all.
    pub has_index: bool,
    /// How many calls an unwind can pass, and the tables describe.
    pub covered: usize,
    /// The calls that an unwind can pass, and the tables do not describe.
    pub uncovered: Vec<UncoveredCall>,
    /// Every other call that a root reaches.
    pub exempt: Vec<ExemptCall>,
    /// Where the tables are wrong.
    pub flaws: Vec<TableFlaw>,
}

/// A call at which an unwind would fail.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct UncoveredCall {
    /// The call. Its path goes on to where the panic starts.
    pub place: Place,
    /// What it lacks.
    pub lack: Lack,
}

/// What the tables lack for a call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lack {
    /// No entry holds for its address.
    Entry,
    /// Its entry is `CANTUNWIND` or refuses to unwind, and a panic can come from the callee.
    Permission,
    /// The same, and the function has landing pads that no table leads to.
    PermissionForPads,
    /// It falls under the entry of this other function, which does not fit it.
    OwnEntry(String),
    /// The function's LSDA has no row for it.
    Row,
}

/// A call that needs no table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ExemptCall {
    /// The address of the instruction.
    pub address: u32,
    /// The caller's demangled name.
    pub function: String,
    /// Why not.
    pub reason: Exemption,
    /// For a call at which the language itself stops a panic: the way to it, and on to the panic.
    pub place: Option<Box<Place>>,
}

/// Why no unwind passes a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Exemption {
    /// The callee reaches no panic and no `throw`.
    CannotPanic,
    /// Whatever the callee reaches ends in `nounwind` or `noexcept` code.
    NoUnwind,
    /// The callee catches.
    BelowCatch,
    /// The caller is start-up or C code, and no frame further out would catch.
    NoCatcher,
    /// Where the call goes is not known.
    UnknownCallee,
}

/// A table that is there but wrong.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TableFlaw {
    /// The call or the function that shows it, unless it concerns only the index.
    pub place: Option<Place>,
    /// The address of the entry in the index.
    pub entry: u32,
    /// What is wrong.
    pub kind: FlawKind,
    /// The same with its figures, in a clause.
    pub detail: String,
}

/// How a table is wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FlawKind {
    /// The index is out of order, or an entry is out of range or cannot be read.
    Index,
    /// The opcodes do not restore what the code saved.
    Frame,
    /// A row or a landing pad does not fit the function's instructions.
    CallSites,
    /// The kernel's unwinder does not know an opcode or a personality.
    Unsupported,
}

/// A place that masks interrupts.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Mask {
    /// The instruction, or the call to the helper that holds it.
    pub place: Place,
    /// The register that it sets.
    pub register: MaskRegister,
    /// How many instructions run before the mask is lifted, if that is straight code.
    pub instructions: Option<u32>,
}

/// A register that masks interrupts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MaskRegister {
    /// All but NMI and HardFault.
    Primask,
    /// All but NMI.
    Faultmask,
    /// Those up to a priority.
    Basepri,
}

impl fmt::Display for MaskRegister {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Primask => "PRIMASK",
            Self::Faultmask => "FAULTMASK",
            Self::Basepri => "BASEPRI",
        })
    }
}

/// A call that can block where nothing may.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BlockingCall {
    /// The call. For one in handlers, its roots are only those.
    pub place: Place,
    /// The kernel's function that can block.
    pub callee: String,
    /// Whether a spin lock is held. If not, a handler makes the call.
    pub is_under_lock: bool,
    /// If not, the path passes an indirect call whose targets are known only by their type.
    pub is_certain: bool,
}
