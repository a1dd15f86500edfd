//! What the step after the link needs to know to place guards. It is an interface between two crates
//! of one release, and may change with any.

pub(super) mod gather;

use hopter_kernel_abi::guard::Reluctance;

/// Indices into `functions`, `sites` and `nodes` are plain numbers.
#[derive(Debug, Clone)]
pub struct Survey {
    /// One for each task of the analysis, in its order.
    pub tasks: Vec<Task>,
    /// The node of what every guard calls, if the image has it.
    pub runtime: Option<usize>,
    /// Each function in each context in which it calls different things.
    pub nodes: Vec<Node>,
    /// Every function.
    pub functions: Vec<Routine>,
    /// Every call and tail call.
    pub sites: Vec<Site>,
    /// Every place that holds a function's address. `None` if the link kept no relocations.
    pub pointers: Option<Vec<Pointer>>,
}

/// The tasks that start in one function.
#[derive(Debug, Clone, Copy)]
pub struct Task {
    /// The node of that function.
    pub node: usize,
    /// Whether one of them gets its limit at run time.
    pub has_unknown_limit: bool,
}

/// A function in one context.
#[derive(Debug, Clone)]
pub struct Node {
    /// Which function.
    pub function: usize,
    /// The most that it takes by itself, as far as that is known.
    pub frame: u32,
    /// Whether it may take more, in a way that no guard can see.
    pub is_open: bool,
    /// What it calls.
    pub calls: Vec<Call>,
}

/// One site to one callee.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    /// Which site.
    pub site: usize,
    /// The caller's bytes on the stack during the call.
    pub held: u32,
    /// The callee's node.
    pub callee: usize,
}

/// A function.
#[derive(Debug, Clone)]
pub struct Routine {
    /// Its demangled name.
    pub name: String,
    /// Where it starts.
    pub address: u32,
    /// Whose it is. For merged functions, the latest variant that applies.
    pub author: Author,
    /// Of a panic on entry to it, if its author allows one.
    pub reluctance: Reluctance,
    /// The most that it takes as arguments on the stack.
    pub argument_bytes: u32,
    /// Whether it runs only when a task has failed or the system halts.
    pub is_failure: bool,
    /// Whether the stack cannot be extended in it, or in anything that it calls short of a failure.
    pub is_sealed: bool,
}

/// Who wrote a function, and so who may have assumed that it cannot panic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// A crate of the workspace, or one that the application has opted in.
    Application,
    /// The kernel, for a delayed overflow to panic in.
    KernelPoll,
    /// Any other crate, or C.
    Dependency,
    /// The rest of the kernel.
    Kernel,
    /// `core`, `alloc` and the compiler's built-ins.
    Standard,
}

/// A call or a tail call.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    /// The instruction's.
    pub address: u32,
    /// The function that it is in.
    pub function: usize,
    /// How it names its target.
    pub way: Way,
    /// Whether the caller's frame is gone by then.
    pub is_tail: bool,
    /// Whether the application's own code makes it, and not a library's that was inlined there.
    pub is_by_application: bool,
    /// Of a panic that comes out of it.
    pub reluctance: Reluctance,
    /// Whether it is one of those by which a guard passes a call on.
    pub is_guards: bool,
    /// Whether a panic that comes out of it goes no further.
    pub catches: bool,
}

/// How a site names its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// In a 32-bit `bl`, `b` or conditional `b`.
    Branch,
    /// By one of the [`Pointer`]s.
    Pointer,
    /// In a way that cannot be changed.
    Fixed,
}

/// A place that holds a function's address, or half of it.
#[derive(Debug, Clone, Copy)]
pub struct Pointer {
    /// Which function.
    pub function: usize,
    /// The address of the word or the instruction.
    pub place: u32,
    /// Which of those it is.
    pub form: Form,
}

/// How an address is held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As data.
    Word,
    /// In a `movw`.
    LowHalf,
    /// In a `movt`.
    HighHalf,
}
