//! What the user knows and the image does not show.

use crate::functions::{FunctionId, Functions};
use crate::{Pattern, RootKind};

/// A statement about the program that the analysis takes on trust.
///
/// A bound that relies on one has the status [`Assumed`](crate::Status::Assumed).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Annotation {
    /// Each matching function is on the stack at most `depth` times at once.
    Recursion {
        /// The recursive functions.
        function: Pattern,
        /// The most frames of one of them.
        depth: u32,
    },
    /// The indirect calls in `caller` that the analysis cannot follow reach only these.
    Call {
        /// The function that makes the calls. It may have been inlined.
        caller: Pattern,
        /// The functions of the image that they reach.
        targets: Vec<Pattern>,
        /// The stack of the code outside the image that they reach, if any.
        external_stack: Option<u32>,
    },
    /// A call never happens.
    Never {
        /// The function that would make the call, or `None` for all.
        caller: Option<Pattern>,
        /// The function that would be called.
        callee: Pattern,
    },
    /// A function needs this much stack, its callees included.
    Stack {
        /// A function in ROM, or one that the analysis cannot follow.
        function: Pattern,
        /// Bytes below its entry SP.
        bytes: u32,
    },
    /// A function's own frame takes at most this much.
    Frame {
        /// A function whose frame is sized at run time.
        function: Pattern,
        /// The whole frame, its fixed part included.
        bytes: u32,
    },
    /// Facts about a root. If no root has the name, the matching functions become roots.
    Root {
        /// A root, an exception or a function.
        name: Pattern,
        /// What a new root is. Without one it is an entry.
        kind: Option<RootKind>,
        /// Handlers with the same number never preempt each other.
        priority: Option<u32>,
        /// The size of its stack.
        limit: Option<u32>,
    },
    /// The size of the main stack.
    SystemLimit(u32),
}

/// The functions that `pattern` selects.
pub(crate) fn matching(functions: &Functions, pattern: &Pattern) -> Vec<FunctionId> {
    functions.select(|function| function.matches(pattern))
}
