//! The tables and keys of the configuration.

use std::collections::BTreeMap;

use hopter_stack_analyzer::{Annotation, Pattern, RootKind};
use serde::Deserialize;
use toml::Spanned;

use super::flash::FlashTable;
use super::policy::{AllowTable, BudgetTable};
use super::size::{Share, Size};

/// Each level of a recursion is followed by itself, so the depth has to be limited.
const DEEPEST_RECURSION: u32 = 10_000;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Schema {
    recursion: Vec<Spanned<Recursion>>,
    call: Vec<Spanned<Call>>,
    never: Vec<Spanned<Never>>,
    function: Vec<Spanned<Function>>,
    root: Vec<Spanned<Root>>,
    pub system: System,
    pub rules: BTreeMap<String, Spanned<String>>,
    pub budget: Vec<Spanned<BudgetTable>>,
    pub allow: Vec<Spanned<AllowTable>>,
    pub flash: FlashTable,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recursion {
    function: String,
    depth: u32,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    r#in: String,
    targets: Option<Vec<String>>,
    stack: Option<Size>,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Never {
    r#in: Option<String>,
    calls: String,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Function {
    name: String,
    stack: Option<Size>,
    frame: Option<Size>,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Root {
    name: String,
    kind: Option<String>,
    priority: Option<u32>,
    limit: Option<Size>,
    reason: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub(super) struct System {
    limit: Option<Spanned<Size>>,
    pub budget: Option<Spanned<Share>>,
    pub headroom: Option<Spanned<Share>>,
}

/// An annotation, or what is wrong with it.
type Checked = Result<Annotation, &'static str>;

pub(super) struct Entry {
    /// Where it starts in the file.
    pub offset: usize,
    pub annotation: Checked,
    pub reason: Option<String>,
}

fn entries<T>(
    tables: Vec<Spanned<T>>,
    convert: fn(T) -> (Checked, Option<String>),
) -> impl Iterator<Item = Entry> {
    tables.into_iter().map(move |table| {
        let offset = table.span().start;
        let (annotation, reason) = convert(table.into_inner());
        Entry {
            offset,
            annotation,
            reason,
        }
    })
}

impl Schema {
    /// In the order of the file.
    pub(super) fn into_entries(self) -> Vec<Entry> {
        let system_limit = |Size(limit)| (Ok(Annotation::SystemLimit(limit)), None);
        let mut all: Vec<_> = entries(self.recursion, Recursion::convert)
            .chain(entries(self.call, Call::convert))
            .chain(entries(self.never, Never::convert))
            .chain(entries(self.function, Function::convert))
            .chain(entries(self.root, Root::convert))
            .chain(entries(Vec::from_iter(self.system.limit), system_limit))
            .collect();
        all.sort_by_key(|entry| entry.offset);
        all
    }
}

fn pattern(text: String) -> Pattern {
    Pattern::new(text.trim())
}

impl Recursion {
    fn convert(self) -> (Checked, Option<String>) {
        let annotation = match self.depth {
            depth @ 1..=DEEPEST_RECURSION => Ok(Annotation::Recursion {
                function: pattern(self.function),
                depth,
            }),
            _ => Err(
                "`depth` counts the function's frames, the first included, and goes from 1 to 10000",
            ),
        };
        (annotation, self.reason)
    }
}

impl Call {
    fn convert(self) -> (Checked, Option<String>) {
        let annotation = match (self.targets, self.stack) {
            (None, None) => {
                Err("a call needs `targets` or `stack`; `targets = []` says that it never happens")
            }
            (targets, stack) => Ok(Annotation::Call {
                caller: pattern(self.r#in),
                targets: targets.into_iter().flatten().map(pattern).collect(),
                external_stack: stack.map(|Size(bytes)| bytes),
            }),
        };
        (annotation, self.reason)
    }
}

impl Never {
    fn convert(self) -> (Checked, Option<String>) {
        (
            Ok(Annotation::Never {
                caller: self.r#in.map(pattern),
                callee: pattern(self.calls),
            }),
            self.reason,
        )
    }
}

impl Function {
    fn convert(self) -> (Checked, Option<String>) {
        let function = pattern(self.name);
        let annotation = match (self.stack, self.frame) {
            (Some(Size(bytes)), None) => Ok(Annotation::Stack { function, bytes }),
            (None, Some(Size(bytes))) => Ok(Annotation::Frame { function, bytes }),
            _ => {
                Err("a function needs either `stack` (with its callees) or `frame` (without them)")
            }
        };
        (annotation, self.reason)
    }
}

impl Root {
    fn convert(self) -> (Checked, Option<String>) {
        let kind = match self.kind.map(|kind| kind.trim().to_lowercase()).as_deref() {
            None => Ok(None),
            Some("task") => Ok(Some(RootKind::Task)),
            Some("handler") => Ok(Some(RootKind::Handler)),
            Some("entry") => Ok(Some(RootKind::Entry)),
            Some(_) => Err(r#"`kind` is "task", "handler" or "entry""#),
        };
        let (name, priority, limit) = (
            pattern(self.name),
            self.priority,
            self.limit.map(|Size(bytes)| bytes),
        );
        (
            kind.map(|kind| Annotation::Root {
                name,
                kind,
                priority,
                limit,
            }),
            self.reason,
        )
    }
}
