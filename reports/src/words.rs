//! The words and sentences that all formats share. Those in JSON are part of its contract.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hopter_stack_analyzer::{
    DebugDetail, Evidence, Gap, GapKind, Location, RootKind, Status, shorten,
};

use crate::Subject;

pub(crate) fn status(status: Status) -> &'static str {
    match status {
        Status::Bounded => "bounded",
        Status::Assumed => "assumed",
        Status::Unbounded => "unbounded",
    }
}

pub(crate) fn kind(kind: RootKind) -> &'static str {
    match kind {
        RootKind::Reset => "reset",
        RootKind::Handler => "handler",
        RootKind::Task => "task",
        _ => "entry",
    }
}

pub(crate) fn evidence(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Constant => "constant",
        Evidence::Vtable => "vtable",
        Evidence::Table => "table",
        Evidence::Static => "static",
        Evidence::Trait => "trait",
        Evidence::Signature => "signature",
        Evidence::Annotation => "annotation",
        _ => "address-taken",
    }
}

pub(crate) fn gap_kind(kind: &GapKind) -> &'static str {
    match kind {
        GapKind::Recursion(_) => "recursion",
        GapKind::DynamicFrame => "dynamic-frame",
        GapKind::StackSwitch => "stack-switch",
        GapKind::UnknownInstruction => "unknown-instruction",
        GapKind::UnknownJump => "unknown-jump",
        GapKind::MissingCode => "missing-code",
        GapKind::TooComplex => "too-complex",
        GapKind::OutsideCall(_) => "outside-call",
        GapKind::UnresolvedCall => "unresolved-call",
        GapKind::UnknownHandler => "unknown-handler",
        GapKind::NoTarget => "no-target",
        GapKind::Annotation(_) => "annotation",
        GapKind::Model { .. } => "model",
        GapKind::Priority => "priority",
        GapKind::DefaultHandler => "default-handler",
        _ => "other",
    }
}

impl Subject<'_> {
    pub(crate) fn gap_message(&self, gap: &Gap) -> String {
        let source = match gap.kind {
            GapKind::Annotation(index) => self.config.source(index),
            _ => None,
        };
        let Some(source) = source else {
            return gap.to_string();
        };
        let reason = source
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        format!(
            "the annotation at {}:{} holds for `{}`{reason}",
            self.path(&source.path),
            source.line,
            shorten(&gap.function)
        )
    }

    /// What the analysis could not tell, and configuration that has no effect.
    pub(crate) fn warnings(&self) -> Vec<String> {
        const ENABLE: &str =
            "build with `debug = true` in the cargo profile, or `-g` for C; that costs no flash";
        let debug = match self.analysis.debug_detail {
            DebugDetail::None => Some((
                "no debug information, so source lines and inlined drops are unknown and indirect calls are bounded loosely",
                ENABLE,
            )),
            DebugDetail::Lines => Some((
                "no types in its debug information, so indirect calls are bounded loosely",
                ENABLE,
            )),
            DebugDetail::Split => Some((
                "debug information in .dwo files, which are not read, so indirect calls are bounded loosely",
                "build without `-gsplit-dwarf`, or with `split-debuginfo = \"off\"`",
            )),
            _ => None,
        };
        // In a check, a rule reports these.
        let unmatched = self.analysis.unmatched.iter();
        let unmatched = unmatched
            .filter(|_| self.analysis.safety.is_none())
            .map(|unmatched| {
                let source = self.config.source(unmatched.annotation);
                let place = source
                    .map(|source| format!("{}:{}: ", self.path(&source.path), source.line))
                    .unwrap_or_default();
                format!(
                    "{place}`{}` matches nothing in the image",
                    unmatched.pattern
                )
            });
        let no_table = self
            .analysis
            .roots
            .iter()
            .all(|root| root.kind != RootKind::Handler);
        let no_table = no_table.then(|| "no vector table with handlers was found, so the main stack counts no interrupts; name each in a `[[root]]` of kind \"handler\"".to_owned());
        debug
            .map(|(what, remedy)| format!("the image has {what}; {remedy}"))
            .into_iter()
            .chain(no_table)
            .chain(unmatched)
            .collect()
    }

    pub(crate) fn path(&self, path: &Path) -> String {
        relative(path, self.base)
    }

    pub(crate) fn location(&self, location: &Location) -> String {
        let file = source_file(&location.file, self.base);
        if location.line == 0 {
            file
        } else {
            format!("{file}:{}", location.line)
        }
    }
}

pub(crate) fn relative(path: &Path, base: &Path) -> String {
    let path = path.strip_prefix(base).unwrap_or(path);
    path.display().to_string()
}

/// Files of the standard library and of dependencies start at their crate.
pub(crate) fn source_file(recorded: &str, base: &Path) -> String {
    let file = recorded.replace('\\', "/");
    let of_dependency = || Some(file.split_once("/registry/src/")?.1.split_once('/')?.1);
    let of_library = || {
        file.split_once("/library/")
            .filter(|(before, _)| before.contains("/rust"))
            .map(|(_, after)| after)
    };
    of_dependency()
        .or_else(of_library)
        .map_or_else(|| relative(Path::new(recorded), base), str::to_owned)
}

/// Shortens names, except where that would make two of them the same.
pub(crate) struct ShortNames<'a> {
    short: HashMap<&'a str, String>,
    /// The short names that stand for several.
    ambiguous: HashSet<String>,
}

impl<'a> ShortNames<'a> {
    pub(crate) fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut short = HashMap::new();
        for name in names {
            short.entry(name).or_insert_with(|| shorten(name));
        }
        let mut seen = HashSet::with_capacity(short.len());
        let ambiguous = short
            .values()
            .filter(|&own| !seen.insert(own))
            .cloned()
            .collect();
        Self { short, ambiguous }
    }

    pub(crate) fn of(&self, name: &str) -> String {
        let short = self
            .short
            .get(name)
            .cloned()
            .unwrap_or_else(|| shorten(name));
        if self.ambiguous.contains(&short) {
            name.to_owned()
        } else {
            short
        }
    }
}
