//! Decides where one indirect call goes, in the current chain of calls.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::context::{Chain, Start};
use super::rules::Restriction;
use super::{Note, Rules, format_args};
use crate::flow::Value;
use crate::functions::FunctionId;
use crate::pointers::{
    Answer, Candidates, Cause, Hint, Origin, Path, Pointers, Slot, Trust, Unknown,
};
use crate::program::Program;
use crate::{Evidence, names};

#[derive(Debug, Default, Clone)]
pub(crate) struct Resolution {
    /// Each with the argument of `format_args!` that it is called for, if any.
    pub targets: Vec<(FunctionId, Option<u16>)>,
    pub evidence: Vec<Evidence>,
    pub notes: Vec<Note>,
    /// What an annotation says that code outside the image takes.
    pub external_stack: Option<u32>,
}

impl Resolution {
    /// Whether `targets` holds every function that the call can reach.
    pub(crate) fn is_complete(&self) -> bool {
        !self
            .notes
            .iter()
            .any(|note| matches!(note, Note::Outside(_) | Note::Unresolved))
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.targets
            .extend(other.targets.iter().map(|&(target, _)| (target, None)));
        self.evidence.extend(&other.evidence);
        self.notes.extend(&other.notes);
        self.tidy();
    }

    fn tidy(&mut self) {
        self.targets.sort_unstable();
        self.targets.dedup();
        self.evidence.sort_unstable();
        self.evidence.dedup();
        self.notes.sort_unstable();
        self.notes.dedup();
    }
}

pub(super) struct Resolver<'a> {
    program: &'a Program<'a>,
    pointers: &'a Pointers<'a>,
    rules: &'a Rules,
    candidates: FxHashMap<Unknown, Rc<Candidates>>,
    in_write: Vec<Vec<bool>>,
    starts: FxHashMap<Origin, Start>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        pointers: &'a Pointers<'a>,
        rules: &'a Rules,
    ) -> Self {
        Self {
            program,
            pointers,
            rules,
            candidates: FxHashMap::default(),
            in_write: format_args::sites_in_write(program),
            starts: FxHashMap::default(),
        }
    }

    /// `origin` is a call to `target` in the innermost function of the chain.
    pub(super) fn resolve(
        &mut self,
        chain: &mut Chain<'_>,
        origin: Origin,
        target: Value,
    ) -> Resolution {
        let mut resolution = Resolution::default();
        if let Some(arguments) = self.format_arguments(chain, origin) {
            for (element, mut answer) in arguments {
                answer
                    .unknowns
                    .iter_mut()
                    .for_each(|unknown| unknown.hints = vec![Hint::Formatter]);
                self.add(&mut resolution, origin, &answer, Some(element));
            }
        } else if let Some(answer) = format_args::in_helper(self.program, chain, origin, target) {
            self.add(&mut resolution, origin, &answer, None);
        } else {
            let start = self.start(chain, origin);
            let trace = chain.trace(origin, target, start);
            let mut answer = chain.complete(&trace);
            let in_write = self.is_in_write(origin);
            self.share_hints(&mut answer, in_write);
            self.add(&mut resolution, origin, &answer, None);
        }
        resolution.tidy();
        resolution
    }

    /// What the function that makes a call says about its target.
    fn start(&mut self, chain: &mut Chain<'_>, origin: Origin) -> Start {
        let program = self.program;
        let start = || {
            let function = &program.functions[origin.function];
            let address = program.flow(origin.function).sites[origin.site].address;
            let inlined = program.debug.inlined_names(function.address(), address);
            let innermost = inlined.last().map_or(function.name(), |name| name);
            let is_fmt = |name: &str| names::is_formatting(name) || names::is_writer(name);
            let is_formatting =
                function.is_outlined() || function.any_name(is_fmt) || is_fmt(innermost);
            let path = Path {
                is_formatting,
                ..Path::direct(Trust::Fresh)
            };
            chain.start(path, Vec::from_iter(Hint::for_call_in(innermost)))
        };
        *self.starts.entry(origin).or_insert_with(start)
    }

    /// For a direct call: the arguments of `format_args!` that it is made for, if it is.
    pub(super) fn elements(&mut self, chain: &mut Chain<'_>, origin: Origin) -> Option<Vec<u16>> {
        let arguments = self.format_arguments(chain, origin)?;
        Some(arguments.into_iter().map(|(element, _)| element).collect())
    }

    fn format_arguments(
        &mut self,
        chain: &mut Chain<'_>,
        origin: Origin,
    ) -> Option<Vec<(u16, Answer)>> {
        self.is_in_write(origin).then_some(())?;
        let way = format_args::way_to_pointer(self.program, chain, origin)?;
        format_args::formatters(self.program, chain, origin, way)
    }

    fn is_in_write(&self, origin: Origin) -> bool {
        self.in_write[origin.function.index()][origin.site]
    }

    /// One call has one type. What is known of it on one path holds for the others.
    fn share_hints(&self, answer: &mut Answer, in_write: bool) {
        let is_writer = |&(word, _): &(u32, Evidence)| {
            self.program
                .functions
                .pointed_to(word)
                .is_some_and(|id| self.program.functions[id].is_writer())
        };
        let calls_writer = in_write || answer.words.iter().any(is_writer);
        let of_all = |hints: fn(&Unknown) -> &Vec<Hint>| {
            answer
                .unknowns
                .iter()
                .flat_map(hints)
                .cloned()
                .collect::<Vec<_>>()
        };
        let (shared, former) = (
            of_all(|unknown| &unknown.hints),
            of_all(|unknown| &unknown.former),
        );
        for unknown in answer
            .unknowns
            .iter_mut()
            .filter(|unknown| unknown.hints.is_empty())
        {
            unknown.hints = match unknown.slot {
                Slot::At(slot) if calls_writer => vec![Hint::Method {
                    of: "core::fmt::Write".into(),
                    slot,
                }],
                _ if shared.is_empty() => former.clone(),
                _ => shared.clone(),
            };
        }
    }

    fn add(
        &mut self,
        resolution: &mut Resolution,
        origin: Origin,
        answer: &Answer,
        element: Option<u16>,
    ) {
        for &(word, evidence) in &answer.words {
            resolution.targets.extend(
                self.program
                    .functions
                    .pointed_to(word)
                    .map(|target| (target, element)),
            );
            resolution.evidence.push(evidence);
        }
        let restriction = self.rules.restriction(origin.function);
        if answer.unknowns.is_empty() || restriction == Some(Restriction::NothingInstalled) {
            return;
        }
        let address = self.program.flow(origin.function).sites[origin.site].address;
        let rules = self.rules.for_call(self.program, origin.function, address);
        for rule in &rules {
            resolution
                .targets
                .extend(rule.targets.iter().map(|&target| (target, element)));
            resolution.external_stack = resolution.external_stack.max(rule.external_stack);
            resolution.evidence.push(Evidence::Annotation);
            resolution.notes.push(Note::Annotation(rule.annotation));
        }
        for unknown in answer.unknowns.iter().filter(|_| rules.is_empty()) {
            if let Cause::Outside(address) = unknown.cause {
                resolution.notes.push(Note::Outside(address));
                continue;
            }
            let find = || Rc::new(self.pointers.candidates(unknown));
            let candidates = self.candidates.entry(unknown.clone()).or_insert_with(find);
            let is_possible = |&&target: &&FunctionId| {
                restriction.is_none_or(|own| own.allows(unknown, &self.program.functions[target]))
            };
            let mut possible = candidates.functions.iter().filter(is_possible).peekable();
            let has_no_candidate = possible.peek().is_none();
            resolution
                .targets
                .extend(possible.map(|&target| (target, element)));
            resolution.evidence.extend(&candidates.evidence);
            // A type with nothing to drop has a null in that slot.
            let is_drop = unknown
                .hints
                .iter()
                .any(|hint| matches!(hint, Hint::Method { slot: 0, .. }));
            if has_no_candidate && answer.words.is_empty() && !is_drop {
                let is_typed = !unknown.hints.is_empty() && unknown.cause != Cause::Parameter;
                resolution.notes.push(if is_typed {
                    Note::NoTarget
                } else {
                    Note::Unresolved
                });
            }
        }
    }
}
