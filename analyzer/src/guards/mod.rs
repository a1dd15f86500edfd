//! The stack guards of our kernel: the facts that decide where they go, and the check of an image
//! that has them.
//!
//! To the rest of the analysis a guard's address is another name for its function, so an image has
//! the same call graph before and after it is instrumented.

mod arguments;
mod pointers;
mod reach;
mod routines;
mod sites;
pub mod survey;
mod verify;

pub(crate) use reach::Reach;
pub(crate) use survey::gather::survey;
pub(crate) use verify::inspect;
pub use verify::{Guarding, Shortfall};
