//! What an analysis finds. Addresses have the Thumb bit clear, and sizes are bytes.

use std::ops::Range;

use crate::{Architecture, Gap, GapKind, Location, Pattern, Safety};

/// The stack use of one image.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// The architecture that the image was built for.
    pub architecture: Architecture,
    /// How much the image's DWARF tells.
    pub debug_detail: DebugDetail,
    /// Reset, the handlers, the tasks and the entries, in that order.
    pub roots: Vec<Root>,
    /// The index in `roots` of the one that [`Options::explain`](crate::Options::explain) names.
    pub explained: Option<usize>,
    /// The main stack with interrupts nested.
    pub system: System,
    /// Every function, by address.
    pub functions: Vec<Function>,
    /// Only if [`Options::call_graph`](crate::Options::call_graph) asks for it.
    pub call_graph: Option<crate::CallGraph>,
    /// The patterns in annotations that select nothing.
    pub unmatched: Vec<Unmatched>,
    /// Unwinding, masking and blocking, if [`Options::safety`](crate::Options::safety) asks.
    pub safety: Option<Safety>,
    /// The guards, if the image is an application of our kernel that has any.
    pub guarding: Option<crate::Guarding>,
    #[doc(hidden)]
    pub survey: Option<crate::survey::Survey>,
}

/// How much debug information an image has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugDetail {
    /// Source lines, inlined drops and the types of pointers are unknown.
    None,
    /// The types of pointers are unknown.
    Lines,
    /// Lines, inlining and types.
    Full,
    /// Some or all of it is in `.dwo` files, which are not read.
    Split,
}

/// A place where execution starts.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Root {
    /// The task's or handler's name. For an entry, the name that was asked for.
    pub name: String,
    /// What starts it.
    pub kind: RootKind,
    /// The address of its function.
    pub address: u32,
    /// In its framework's own numbers. For a plain handler, the value of its priority register.
    pub priority: Option<u32>,
    /// The exceptions that it handles, by number.
    pub exceptions: Vec<u16>,
    /// For a task without a stack of its own, the root that runs it, if that is known.
    pub host: Option<String>,
    /// What it needs and what it has.
    pub stack: Stack,
    /// Whether it is a task of our kernel in which an overflow is seen, and becomes a panic.
    pub is_guarded: bool,
    /// The type that is being dropped at the deepest point, if any. Of nested drops, the innermost.
    pub deepest_drop: Option<String>,
    /// The most that it takes outside any drop.
    pub bytes_outside_drops: u64,
    /// The calls that lead to the deepest point. Their frames add up to `stack.bytes`.
    pub path: Vec<Frame>,
    /// Everything that it can reach and that is not proved, unbounded ones first.
    pub gaps: Vec<Gap>,
}

impl Root {
    /// Whether it is known that it may need more than its limit. A guarded task's limit is there for
    /// what has no bound, and its reserve does not count towards that.
    pub fn may_pass_limit(&self) -> bool {
        let counted = match self.is_guarded && self.stack.status == Status::Unbounded {
            true => self.stack.bytes,
            false => self.stack.total(),
        };
        self.stack.limit.is_some_and(|limit| counted > limit)
    }

    /// The gaps through which it can overflow its stack unseen.
    pub fn open_gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter().filter(|gap| match gap.kind {
            GapKind::Recursion(_) | GapKind::UnresolvedCall => !self.is_guarded,
            _ => gap.status() == Status::Unbounded,
        })
    }
}

/// What starts a root.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RootKind {
    /// The processor, after a reset.
    Reset,
    /// An exception or an interrupt.
    Handler,
    /// A scheduler.
    Task,
    /// The user asked for it.
    Entry,
}

/// How certain a number is. A later variant is less certain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Proved from the image.
    Bounded,
    /// It holds under the assumptions that the gaps list.
    Assumed,
    /// The number is only the known part. The gaps say what is missing.
    Unbounded,
}

/// What a root needs and what it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// How certain `bytes` is.
    pub status: Status,
    /// Below SP at the root's entry.
    pub bytes: u64,
    /// What the hardware and the scheduler add: exception frame, saved context and guards.
    pub reserve: u64,
    /// The size of the stack, if it is known.
    pub limit: Option<u64>,
}

impl Stack {
    /// `bytes` and `reserve` together.
    pub fn total(&self) -> u64 {
        self.bytes + self.reserve
    }
}

/// One function on a path.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Frame {
    /// Its demangled name.
    pub function: String,
    /// Its address.
    pub address: u32,
    /// What it holds while it calls the next. That is 0 for a tail call.
    pub bytes: u32,
    /// Where it makes that call, or where it starts if it is the last.
    pub location: Option<Location>,
    /// The inlined functions that make the call on its behalf, outermost first.
    pub inlined: Vec<InlinedCall>,
    /// The type that it drops, or that one of the inlined functions does.
    pub drops: Option<String>,
    /// How the next function was found, if the call is indirect.
    pub evidence: Vec<Evidence>,
    /// Its largest variables. Only for the large frames of the explained root.
    pub locals: Vec<Local>,
    /// By how much the bound falls if this function's frame shrinks to nothing. That is less than
    /// the frame where another path takes over. Only for the large frames of the explained root.
    pub gain: Option<u64>,
}

/// A function that was inlined into a frame.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct InlinedCall {
    /// Its demangled name.
    pub function: String,
    /// Where in it the path goes on.
    pub location: Option<Location>,
}

/// A variable in a frame.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Local {
    /// Its name in the source.
    pub name: String,
    /// Its size.
    pub bytes: u32,
}

/// The main stack: the code that runs from reset, with handlers nested on top of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct System {
    /// Exception frames count in `bytes`. The limit is what the linker left for the stack.
    pub stack: Stack,
    /// The memory that the linker left for the stack.
    pub region: Option<Range<u32>>,
    /// The worst nesting. Its levels add up to `stack.bytes`.
    pub levels: Vec<Level>,
    /// The gaps of every root that runs on it, and its own.
    pub gaps: Vec<Gap>,
}

/// The deepest root of one priority.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Level {
    /// Its index in [`Analysis::roots`].
    pub root: usize,
    /// With its exception frame.
    pub bytes: u64,
    /// If not, it is taken to preempt every other handler.
    pub is_priority_known: bool,
}

/// One function of the image.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Function {
    /// Its demangled name.
    pub name: String,
    /// Its other names. The compiler merges functions whose code is equal.
    pub aliases: Vec<String>,
    /// Its address.
    pub address: u32,
    /// The most that it takes by itself, if that is known.
    pub frame: Option<u32>,
    /// Its calls and tail calls, by address.
    pub calls: Vec<Call>,
}

/// A call or a tail call.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Call {
    /// The address of the instruction.
    pub site: u32,
    /// The caller's bytes on the stack at that instruction.
    pub depth: u32,
    /// Whether the callee returns to the caller's caller.
    pub is_tail: bool,
    /// Whether the target comes from a register or from memory.
    pub is_indirect: bool,
    /// The addresses of the functions that it reaches.
    pub targets: Vec<u32>,
    /// Whether `targets` holds every function that it can reach.
    pub is_resolved: bool,
    /// How the targets of an indirect call were found.
    pub evidence: Vec<Evidence>,
}

/// How a target of an indirect call was found. A later variant is less exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Evidence {
    /// The function's address flows to the call.
    Constant,
    /// The address of a vtable that holds it flows to the call.
    Vtable,
    /// The call indexes a constant table that holds it.
    Table,
    /// It is stored in the static variable that the call reads.
    Static,
    /// It implements the method of the trait or class that the call goes through.
    Trait,
    /// Its address is taken, and it has the pointer's type.
    Signature,
    /// Its address is taken.
    AddressTaken,
    /// The user says so.
    Annotation,
}

/// A pattern that selects nothing in the image.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unmatched {
    /// The index of its annotation in [`Options::annotations`](crate::Options::annotations).
    pub annotation: usize,
    /// The pattern.
    pub pattern: Pattern,
}
