//! The `//@` comments by which firmware says what its analysis must find.
//!
//! ```text
//! //@ entry FUNCTION STATUS [indirect] [exact] [in-drop | outside-drop] [below=FUNCTION]
//! //@ task NAME STATUS [priority=N] [limit=BYTES]
//! //@ system STATUS
//! ```

use anyhow::{Context, Result, bail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    /// A function to give to `--entry`.
    Entry,
    /// A task that must be found with no configuration.
    Task,
    /// The main stack, with interrupts nested.
    System,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Bounded,
    /// `bounded` or `assumed`, for library code that recurses in some builds only.
    Finite,
    Unbounded,
}

impl Status {
    /// Whether a status in the JSON report meets this one.
    pub fn admits(self, reported: &str) -> bool {
        match self {
            Self::Bounded => reported == "bounded",
            Self::Finite => matches!(reported, "bounded" | "assumed"),
            Self::Unbounded => reported == "unbounded",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Expectation {
    pub subject: Subject,
    /// Also the key of its measurement.
    pub name: String,
    pub status: Status,
    /// It takes more than direct calls to bound, so without DWARF it may be `unbounded`.
    pub indirect: bool,
    /// It writes its deepest word, so the bound must equal the measurement.
    pub exact: bool,
    pub deepest_in_drop: Option<bool>,
    /// A deeper entry, whose use the bound must stay below: it never runs that entry's code.
    pub below: Option<String>,
    pub priority: Option<u64>,
    pub limit: Option<u64>,
}

pub(crate) fn parse(source: &str) -> Result<Vec<Expectation>> {
    source
        .lines()
        .filter_map(|line| line.trim().strip_prefix("//@"))
        .map(|line| parse_line(line).with_context(|| format!("in `//@{line}`")))
        .collect()
}

fn parse_line(line: &str) -> Result<Expectation> {
    let words: Vec<_> = line.split_whitespace().collect();
    let (subject, name, status, options) = match words[..] {
        ["entry", name, status, ref options @ ..] => (Subject::Entry, name, status, options),
        ["task", name, status, ref options @ ..] => (Subject::Task, name, status, options),
        ["system", status, ref options @ ..] => (Subject::System, "system", status, options),
        _ => bail!("expected `entry NAME`, `task NAME` or `system`, and a status"),
    };
    let mut expectation = Expectation {
        subject,
        name: name.into(),
        status: match status {
            "bounded" => Status::Bounded,
            "finite" => Status::Finite,
            "unbounded" => Status::Unbounded,
            _ => bail!("unknown status `{status}`"),
        },
        indirect: false,
        exact: false,
        deepest_in_drop: None,
        below: None,
        priority: None,
        limit: None,
    };
    for option in options {
        match option.split_once('=').unwrap_or((option, "")) {
            ("indirect", "") => expectation.indirect = true,
            ("exact", "") => expectation.exact = true,
            ("in-drop", "") => expectation.deepest_in_drop = Some(true),
            ("outside-drop", "") => expectation.deepest_in_drop = Some(false),
            ("below", entry) => expectation.below = Some(entry.into()),
            ("priority", number) => expectation.priority = Some(number.parse()?),
            ("limit", bytes) => expectation.limit = Some(bytes.parse()?),
            _ => bail!("unknown option `{option}`"),
        }
    }
    Ok(expectation)
}
