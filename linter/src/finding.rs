//! What a rule has to say. It is built once, and each format only renders it.

use std::fmt;
use std::str::FromStr;

use hopter_stack_analyzer::{Frame, Hop, Location, Root};

use crate::{Rule, Source};

/// What a finding does to the check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// It is only counted.
    Allow,
    /// It is shown.
    Warn,
    /// It fails the check.
    Deny,
}

impl Level {
    /// As the configuration spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Allow, Self::Warn, Self::Deny]
            .into_iter()
            .find(|level| level.name().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("unknown level `{text}`, expected `allow`, `warn` or `deny`"))
    }
}

/// One thing that a rule objects to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The rule.
    pub rule: &'static Rule,
    /// After the configuration and the baseline have had their say.
    pub level: Level,
    /// One sentence that is enough for a CI log.
    pub message: String,
    /// The instruction or function concerned, if there is one.
    pub address: Option<u32>,
    /// The line to look at, in the source or in the configuration.
    pub location: Option<Location>,
    /// The roots that it affects.
    pub roots: Vec<String>,
    /// The function concerned, and then those inlined into it at that place.
    pub functions: Vec<String>,
    /// The crate whose code is responsible.
    pub crate_name: Option<String>,
    /// The calls that lead there from a root.
    pub path: Vec<Step>,
    /// The setting that it is measured against.
    pub setting: Option<Source>,
    /// Further facts.
    pub notes: Vec<String>,
    /// What to change. Lines after the first are configuration.
    pub help: String,
    /// Why it is at [`Level::Allow`], unless that is simply its rule's level.
    pub excuse: Option<Excuse>,
    /// Tells it from the rule's other findings, in words that survive a recompile.
    pub key: String,
    /// How bad it is: bytes where it is about a size, else a count.
    pub amount: u64,
}

/// Why a finding is let through.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Excuse {
    /// An `[[allow]]` covers it.
    Allowed(Source),
    /// The baseline has it, and it is no worse.
    Baseline,
}

/// One function on the path of a finding.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Step {
    /// Its demangled name.
    pub function: String,
    /// Where it calls the next.
    pub location: Option<Location>,
    /// What it holds on the stack, where the finding is about that.
    pub bytes: Option<u64>,
}

impl From<&Frame> for Step {
    fn from(frame: &Frame) -> Self {
        Self {
            function: frame.function.clone(),
            location: frame.location.clone(),
            bytes: Some(frame.bytes.into()),
        }
    }
}

impl From<&Hop> for Step {
    fn from(hop: &Hop) -> Self {
        Self {
            function: hop.function.clone(),
            location: hop.location.clone(),
            bytes: None,
        }
    }
}

impl Finding {
    /// At the rule's default level. The rule fills in what else it knows.
    pub(crate) fn new(rule: &'static Rule, key: impl Into<String>, message: String) -> Self {
        Self {
            rule,
            level: rule.level,
            message,
            address: None,
            location: None,
            roots: Vec::new(),
            functions: Vec::new(),
            crate_name: None,
            path: Vec::new(),
            setting: None,
            notes: Vec::new(),
            help: String::new(),
            excuse: None,
            key: key.into(),
            amount: 1,
        }
    }

    /// Points at a root, and shows its deepest path.
    pub(crate) fn about_stack_of(self, root: &Root) -> Self {
        let mut path: Vec<_> = root.path.iter().map(Step::from).collect();
        path.extend((root.stack.reserve > 0).then(|| Step {
            function: "(exception frame and saved context)".to_owned(),
            location: None,
            bytes: Some(root.stack.reserve),
        }));
        let first = root.path.first();
        Self {
            address: Some(root.address),
            location: first.and_then(|frame| frame.location.clone()),
            roots: vec![root.name.clone()],
            functions: Vec::from_iter(first.map(|frame| frame.function.clone())),
            path,
            ..self
        }
    }
}
