//! Holds the exception tables against the code, at every call that a root reaches.

mod fate;
mod frame;
mod kernel;
mod layout;

use std::collections::BTreeMap;

pub(super) use fate::is_unwinder;
use fate::{Fate, Fates, Passage};

use super::code;
use super::reach::{Call, Reach};
use super::results::{
    ExemptCall, Exemption, FlawKind, Lack, Place, Runtime, TableFlaw, UncoveredCall, Unwinding,
};
use super::scene::{Layer, Scene};
use crate::ehabi::{Entry, Index};
use crate::flow::{Callee, Site};
use crate::functions::FunctionId;
use crate::graph::NodeId;
use crate::thumb::Op;

/// Compilers call these only from landing pads.
const CALLED_FROM_PADS: [&str; 6] = [
    "_Unwind_Resume",
    "__cxa_end_cleanup",
    "__cxa_begin_catch",
    "__clang_call_terminate",
    "core::panicking::panic_in_cleanup",
    "core::panicking::panic_cannot_unwind",
];

struct Audit<'s, 'a> {
    scene: &'s Scene<'a>,
    index: &'s Index,
    fates: Fates<'s, 'a>,
    /// What runs while a frame further out is ready to catch.
    under_catch: Reach,
    result: Unwinding,
}

/// A call instruction, in all the contexts in which a root reaches it.
struct Instruction<'a> {
    function: FunctionId,
    /// One for each state in which the function's code reaches it.
    sites: Vec<&'a Site>,
    /// What can come out of the callee, at worst.
    fate: Fate,
    /// The contexts in which an unwind can.
    live: Vec<Call>,
}

pub(super) fn gather(scene: &Scene<'_>, runtime: Runtime) -> Unwinding {
    let index = &Index::read(scene.program.image);
    let fates = Fates::new(scene, index);
    let mut audit = Audit {
        scene,
        index,
        under_catch: fates.under_catch(),
        fates,
        result: Unwinding::default(),
    };
    audit.result.has_index = !index.entries.is_empty();
    audit.result.flaws = layout::flaws(scene, index);
    if runtime == Runtime::Hopter {
        audit.result.flaws.extend(kernel::flaws(scene, index));
    }
    for (id, nodes) in audit.fates.program_nodes() {
        audit.function(id, &nodes);
    }
    let mut result = audit.result;
    result.is_used = result.covered > 0 || !result.uncovered.is_empty() || audit.fates.has_pads();
    if !result.is_used {
        result.exempt.clear();
    }
    result
}

impl Audit<'_, '_> {
    fn function(&mut self, id: FunctionId, nodes: &[NodeId]) {
        let sites = &self.scene.program.flow(id).sites;
        let mut instructions = BTreeMap::new();
        for site in sites.iter().filter(|site| !site.is_tail) {
            let instruction = instructions.entry(site.address).or_insert(Instruction {
                function: id,
                sites: Vec::new(),
                fate: Fate::Quiet,
                live: Vec::new(),
            });
            instruction.sites.push(site);
        }
        for &node in nodes {
            for (site, fate) in self.fates.of_calls(node) {
                if let Some(instruction) = instructions.get_mut(&sites[site].address) {
                    instruction.fate = instruction.fate.max(fate);
                    instruction
                        .live
                        .extend((fate == Fate::Unwinds).then_some((node, site)));
                }
            }
        }
        let orphan = self.orphaned_pad(id);
        let floats = frame::saved_floats(self.scene.program, id);
        let uncovered_before = self.result.uncovered.len();
        for instruction in instructions.values() {
            self.instruction(instruction, &floats, orphan.is_some());
        }
        if let Some(address) = orphan.filter(|_| self.result.uncovered.len() == uncovered_before) {
            self.result.uncovered.push(UncoveredCall {
                place: self.scene.place(id, address),
                lack: Lack::PermissionForPads,
            });
        }
    }

    /// A call in a landing pad of a function whose tables lead to none.
    fn orphaned_pad(&self, id: FunctionId) -> Option<u32> {
        let (program, function) = (self.scene.program, self.scene.function(id));
        let own = self.index.find(function.address());
        let own = own.filter(|entry| entry.function == function.address());
        if own
            .and_then(Entry::table)
            .is_some_and(|table| table.lsda.is_some())
        {
            return None;
        }
        let is_orphan = |line: &code::Line| {
            let Op::Call(target) = line.op else {
                return false;
            };
            let callee = program.functions.at(target);
            callee.is_some_and(|callee| program.functions[callee].is_one_of(&CALLED_FROM_PADS))
                && program
                    .flow(id)
                    .sites
                    .iter()
                    .all(|site| site.address != line.address)
        };
        let lines = code::list(program.image, function.range.clone());
        lines.into_iter().find(is_orphan).map(|line| line.address)
    }

    fn instruction(&mut self, call: &Instruction<'_>, floats: &frame::Floats, has_pads: bool) {
        let (id, address) = (call.function, call.sites[0].address);
        let function = self.scene.function(id);
        let entry = self.index.find(address);
        let is_own = entry.is_some_and(|entry| function.range.contains(&entry.function));
        let misfit = entry.and_then(Entry::table).and_then(|table| {
            frame::misfit(self.scene.program.flow(id), &call.sites, table, floats)
        });
        if let Some((entry, detail)) = entry.zip(misfit.as_ref())
            && is_own
            && self.is_meant_to_fit(call)
        {
            self.result.flaws.push(TableFlaw {
                place: Some(self.place(call)),
                entry: entry.place,
                kind: FlawKind::Frame,
                detail: detail.clone(),
            });
        }
        let lack = match (call.fate, self.fates.passage(id, address)) {
            (Fate::Quiet, _) => return self.exempt(call, Exemption::CannotPanic),
            (Fate::Stopped, _) => return self.exempt(call, Exemption::NoUnwind),
            (Fate::Caught, _) => return self.exempt(call, Exemption::BelowCatch),
            (Fate::Unknown, _) => return self.exempt(call, Exemption::UnknownCallee),
            (_, Passage::Forbidden) => return self.exempt(call, Exemption::NoUnwind),
            (_, Passage::Lacks(Lack::Permission)) if has_pads => Lack::PermissionForPads,
            (_, Passage::Lacks(lack)) if is_own || lack != Lack::Row => lack,
            (_, Passage::Described(_)) if is_own || misfit.is_none() => {
                return self.result.covered += 1;
            }
            _ => {
                let owner = entry.and_then(|entry| self.scene.program.functions.at(entry.function));
                Lack::OwnEntry(
                    owner
                        .map_or("?", |id| self.scene.function(id).name())
                        .to_owned(),
                )
            }
        };
        if lack != Lack::Row && !has_pads && !self.has_catcher(call) {
            return self.exempt(call, Exemption::NoCatcher);
        }
        let place = self.place(call);
        self.result.uncovered.push(UncoveredCall { place, lack });
    }

    /// Where no unwind comes, a compiler may leave registers unsaved in a function that never
    /// returns, and may call a helper before the frame is complete.
    fn is_meant_to_fit(&self, call: &Instruction<'_>) -> bool {
        let program = self.scene.program;
        let is_fragment = |site: &&Site| match site.callee {
            Callee::Known(callee) => {
                let callee = &program.functions[callee];
                callee.is_outlined() || callee.name().starts_with("__gnu_")
            }
            Callee::Computed(_) => false,
        };
        call.fate == Fate::Unwinds
            || program.flow(call.function).summary.returns() && !call.sites.iter().any(is_fragment)
    }

    /// Whether anything is lost if unwinding stops at this call. rustc describes every frame that
    /// a panic can pass, so there the lack of a table is never meant.
    fn has_catcher(&self, call: &Instruction<'_>) -> bool {
        let (function, debug) = (
            self.scene.function(call.function),
            &self.scene.program.debug,
        );
        function.is_rust()
            || debug
                .signatures(function.address())
                .iter()
                .any(|own| own.is_rust)
            || call
                .live
                .iter()
                .any(|&(node, _)| self.under_catch.contains(node))
    }

    fn exempt(&mut self, call: &Instruction<'_>, reason: Exemption) {
        let is_stopped_here = reason == Exemption::NoUnwind && call.fate == Fate::Unwinds;
        self.result.exempt.push(ExemptCall {
            address: call.sites[0].address,
            function: self.scene.function(call.function).name().to_owned(),
            reason,
            place: is_stopped_here.then(|| Box::new(self.place(call))),
        });
    }

    fn place(&self, call: &Instruction<'_>) -> Place {
        let (scene, address) = (self.scene, call.sites[0].address);
        let Some(&first) = call.live.first() else {
            return scene.place(call.function, address);
        };
        let nodes: Vec<_> = call.live.iter().map(|&(node, _)| node).collect();
        let mut place = scene.place_in(call.function, &nodes, address, Layer::is_standard);
        place.path.extend(self.fates.way_to_panic(first));
        place
    }
}
