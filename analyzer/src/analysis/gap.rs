//! The places where a proof ends, and why.

use std::fmt;

use crate::flow::Obstacle;
use crate::functions::FunctionId;
use crate::graph::Note;
use crate::program::Program;
use crate::{Location, Pattern, Status, names, shorten};

/// Something that a bound leaves out or takes on trust.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// What it is.
    pub kind: GapKind,
    /// The demangled name of the function concerned.
    pub function: String,
    /// A pattern that selects that function, for the annotation that would close the gap.
    pub pattern: Pattern,
    /// The address of the instruction concerned.
    pub address: u32,
    /// Its source line.
    pub location: Option<Location>,
}

/// Why a proof ends.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum GapKind {
    /// The function can call itself, through these.
    Recursion(Vec<String>),
    /// The function's frame is sized at run time.
    DynamicFrame,
    /// The function moves SP to another stack.
    StackSwitch,
    /// An instruction's effect on SP or PC is not known.
    UnknownInstruction,
    /// A jump goes through a table that could not be read.
    UnknownJump,
    /// The function's code is not in the image.
    MissingCode,
    /// The function has too many paths to follow.
    TooComplex,
    /// An indirect call goes to or through this address, which is not in the image.
    OutsideCall(u32),
    /// Nothing is known of an indirect call's target.
    UnresolvedCall,
    /// Assumed: an indirect call is never made, because no function in the image fits it.
    NoTarget,
    /// Assumed: the annotation with this index in [`Options::annotations`](crate::Options) holds.
    Annotation(usize),
    /// Assumed: a library's recursion is limited.
    Model {
        /// The model's stable name.
        name: &'static str,
        /// The most frames of the function at once.
        depth: u32,
        /// Why that holds.
        argument: &'static str,
    },
    /// Assumed: the handler keeps the one priority that the code gives it.
    Priority,
    /// Assumed: the handler of unexpected interrupts does not preempt itself.
    DefaultHandler,
    /// The function writes a handler that is not known into a vector table in RAM.
    UnknownHandler,
}

impl Gap {
    pub(crate) fn new(
        program: &Program<'_>,
        function: FunctionId,
        address: u32,
        kind: GapKind,
    ) -> Self {
        let function = &program.functions[function];
        Self {
            kind,
            function: function.name().to_owned(),
            pattern: Pattern::new(names::selector(function.name())),
            address,
            location: program.debug.location(function.address(), address),
        }
    }

    /// What it does to the status of a bound.
    pub fn status(&self) -> Status {
        use GapKind::*;
        match self.kind {
            NoTarget | Annotation(_) | Model { .. } | Priority | DefaultHandler => Status::Assumed,
            _ => Status::Unbounded,
        }
    }
}

/// Sorts the gaps, the worst first, and returns the status that they leave a bound with.
pub(crate) fn settle(gaps: &mut Vec<Gap>) -> Status {
    gaps.sort_by(|a, b| (b.status(), &a.kind, a.address).cmp(&(a.status(), &b.kind, b.address)));
    // An assumption is stated once, however many calls rely on it.
    let is_general = |gap: &Gap| matches!(gap.kind, GapKind::Annotation(_) | GapKind::Model { .. });
    gaps.dedup_by(|a, b| a.kind == b.kind && (a.address == b.address || is_general(a)));
    // One address is enough to show that a call leaves the image.
    let mut leaving = rustc_hash::FxHashSet::default();
    gaps.retain(|gap| !matches!(gap.kind, GapKind::OutsideCall(_)) || leaving.insert(gap.address));
    gaps.first().map_or(Status::Bounded, Gap::status)
}

impl From<Note> for GapKind {
    fn from(note: Note) -> Self {
        match note {
            Note::Obstacle(Obstacle::DynamicFrame) => Self::DynamicFrame,
            Note::Obstacle(Obstacle::StackSwitch) => Self::StackSwitch,
            Note::Obstacle(Obstacle::UnknownInstruction) => Self::UnknownInstruction,
            Note::Obstacle(Obstacle::UnknownJump) => Self::UnknownJump,
            Note::Obstacle(Obstacle::MissingCode) => Self::MissingCode,
            Note::Obstacle(Obstacle::TooComplex) => Self::TooComplex,
            Note::Outside(address) => Self::OutsideCall(address),
            Note::Unresolved => Self::UnresolvedCall,
            Note::NoTarget => Self::NoTarget,
            Note::Annotation(index) => Self::Annotation(index),
            Note::Model(model) => Self::Model {
                name: model.name,
                depth: model.depth,
                argument: model.argument,
            },
        }
    }
}

/// One sentence, without a full stop.
impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, at) = (shorten(&self.function), self.address);
        match &self.kind {
            GapKind::Recursion(through) if through.is_empty() => write!(f, "`{name}` calls itself"),
            GapKind::Recursion(through) => {
                const SHOWN: usize = 4;
                let names: Vec<_> = through
                    .iter()
                    .take(SHOWN)
                    .map(|name| format!("`{}`", shorten(name)))
                    .collect();
                write!(f, "`{name}` calls itself through {}", names.join(", "))?;
                through
                    .len()
                    .checked_sub(SHOWN + 1)
                    .map_or(Ok(()), |more| write!(f, " and {} more", more + 1))
            }
            GapKind::DynamicFrame => write!(f, "`{name}` sizes its frame at run time"),
            GapKind::StackSwitch => write!(f, "`{name}` moves SP to another stack"),
            GapKind::UnknownInstruction => write!(
                f,
                "`{name}` has an instruction at {at:#x} whose effect is not known"
            ),
            GapKind::UnknownJump => write!(
                f,
                "`{name}` jumps at {at:#x} through a table that could not be read"
            ),
            GapKind::MissingCode => write!(
                f,
                "`{name}` runs code at {at:#x}, which is not in the image"
            ),
            GapKind::TooComplex => write!(f, "`{name}` has too many paths to follow"),
            GapKind::OutsideCall(via) => write!(
                f,
                "`{name}` calls by way of {via:#x}, which is not in the image"
            ),
            GapKind::UnresolvedCall => write!(
                f,
                "`{name}` calls through a pointer whose target is not known"
            ),
            GapKind::NoTarget => write!(
                f,
                "`{name}` never makes its indirect call at {at:#x}: no function in the image fits it"
            ),
            GapKind::Annotation(_) => write!(f, "an annotation applies in `{name}`"),
            GapKind::Model { argument, .. } => f.write_str(argument),
            GapKind::Priority => write!(
                f,
                "`{name}` runs only at the priority that the code sets for it"
            ),
            GapKind::UnknownHandler => write!(f, "`{name}` installs a handler that is not known"),
            GapKind::DefaultHandler => {
                write!(f, "`{name}` handles one unexpected exception at a time")
            }
        }
    }
}
