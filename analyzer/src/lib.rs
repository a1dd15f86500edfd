//! Facts about one ARM Cortex-M firmware image: its functions, frames, calls and tasks, and the
//! most stack that each task can use.
//!
//! The crate reads bytes and returns data. It prints nothing and judges nothing.
//!
//! ```no_run
//! use hopter_stack_analyzer::{Image, Options, analyze};
//!
//! let bytes = std::fs::read("firmware.elf")?;
//! let analysis = analyze(&Image::parse(&bytes)?, &Options::default())?;
//! for root in &analysis.roots {
//!     println!("{}: {} B, {:?}", root.name, root.stack.total(), root.stack.status);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod analysis;
mod annotations;
mod debug;
mod ehabi;
mod error;
mod flash;
mod flow;
mod functions;
mod graph;
mod guards;
mod image;
mod names;
mod parallel;
mod plan;
mod pointers;
mod program;
mod roots;
mod safety;
mod thumb;
mod vectors;

pub use analysis::call_graph::{CallEdge, CallGraph, CallNode};
pub use analysis::gap::{Gap, GapKind};
pub use analysis::results::{
    Analysis, Call, DebugDetail, Evidence, Frame, Function, InlinedCall, Level, Local, Root,
    RootKind, Stack, Status, System, Unmatched,
};
pub use analysis::{Options, analyze, analyze_with_footprint};
pub use annotations::Annotation;
pub use debug::Location;
pub use ehabi::dump::dump_unwind_index;
pub use error::{ImageError, LookupError};
pub use flash::{
    Cause, Extent, Footprint, Generic, Instrumentation, Reason, Share, Symbol, footprint,
};
#[doc(hidden)]
pub use guards::survey;
pub use guards::{Guarding, Shortfall};
pub use image::{Architecture, Image};
pub use names::{Pattern, shorten};
pub use safety::results::{
    BlockingCall, ExemptCall, Exemption, FlawKind, Hop, Lack, Mask, MaskRegister, OpenGap, Place,
    Runtime, Safety, TableFlaw, UncoveredCall, Unwinding,
};
