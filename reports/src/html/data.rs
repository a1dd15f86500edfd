//! What the page's script reads. It is no contract: the two are always shipped together.
//!
//! The long lists are tuples that refer to each other by index, which keeps a large image small.

use std::collections::{BTreeMap, HashMap};

use hopter_stack_analyzer::{self as facts, Cause, Share, shorten};
use hopter_stack_linter::Verdict;
use serde::Serialize;

use super::findings::Judgement;
use crate::diff::{Diff, Sheet};
use crate::flash::{Usage, meaning};
use crate::text::printable;
use crate::words::ShortNames;
use crate::{Subject, words};

const MOST_CHANGES: usize = 100;

#[derive(Serialize)]
pub(super) struct Data<'a> {
    name: String,
    architecture: String,
    stacks: Vec<Stack>,
    functions: Vec<Function>,
    /// The call graph: function, frame, deepest bytes, whether it is a drop, and calls.
    nodes: Vec<(usize, u32, u64, bool, Vec<Call>)>,
    flash: Total,
    ram: Total,
    /// Fixed, and growing.
    instrumentation: [u64; 2],
    /// Name, meaning, and whether it is instrumentation.
    causes: Vec<(&'static str, &'static str, bool)>,
    /// Cause, crate, symbol and bytes.
    shares: Vec<(usize, &'a str, String, u64)>,
    /// Name, copies and bytes.
    generics: Vec<(String, usize, u64)>,
    #[serde(flatten)]
    judgement: Judgement,
    warnings: Vec<String>,
    diff: Option<Sheet>,
}

/// Callee, bytes held, and whether an inlined drop makes it and the deepest path takes it.
type Call = (usize, u32, bool, bool);

/// Short name, full name, frame, flash, callees, and whether it has a call that is not resolved.
#[derive(Serialize)]
struct Function(String, String, Option<u32>, Option<u64>, Vec<usize>, bool);

#[derive(Serialize)]
struct Total {
    used: u64,
    capacity: Option<u64>,
}

#[derive(Serialize)]
struct Stack {
    name: String,
    kind: &'static str,
    status: &'static str,
    total: u64,
    reserve: u64,
    limit: Option<u64>,
    drop: Option<String>,
    gaps: Vec<String>,
    /// `None` for the main stack.
    node: Option<usize>,
    /// For the main stack, the stacks that nest on it, each with its bytes.
    levels: Vec<(usize, u64)>,
}

impl<'a> Data<'a> {
    pub(super) fn new(
        subject: &Subject<'_>,
        usage: &Usage<'a>,
        verdict: &Verdict,
        diff: Option<&Diff>,
    ) -> Self {
        let (analysis, footprint, memory) = (subject.analysis, usage.footprint, usage.memory);
        let cost = footprint.instrumentation();
        let file = subject.elf.file_name().unwrap_or_default();
        let generics = footprint.generics.iter().take(10);
        let causes = Cause::ALL.iter();
        Self {
            name: printable(&file.to_string_lossy()),
            architecture: analysis.architecture.to_string(),
            stacks: stacks(subject),
            functions: functions(analysis, footprint),
            nodes: nodes(analysis),
            flash: Total {
                used: footprint.flash_used(),
                capacity: memory.flash_capacity,
            },
            ram: Total {
                used: footprint.ram_used(),
                capacity: memory.ram_capacity,
            },
            instrumentation: [cost.fixed, cost.growing],
            causes: Vec::from_iter(
                causes.map(|&own| (own.name(), meaning(own), own.is_instrumentation())),
            ),
            shares: shares(footprint),
            generics: Vec::from_iter(generics.map(|own| (short(&own.name), own.copies, own.bytes))),
            judgement: Judgement::new(subject, verdict),
            warnings: [subject.warnings(), memory.warnings.clone()].concat(),
            diff: diff.map(|diff| diff.sheet(MOST_CHANGES)),
        }
    }
}

pub(super) fn short(name: &str) -> String {
    printable(&shorten(name))
}

fn position(analysis: &facts::Analysis, address: u32) -> usize {
    let functions = &analysis.functions;
    functions.partition_point(|function| function.address < address)
}

fn stacks(subject: &Subject<'_>) -> Vec<Stack> {
    let analysis = subject.analysis;
    let new = |name: &str, kind, stack: &facts::Stack, gaps: &[facts::Gap]| Stack {
        name: short(name),
        kind,
        status: words::status(stack.status),
        total: stack.total(),
        reserve: stack.reserve,
        limit: stack.limit,
        drop: None,
        gaps: gaps.iter().map(|gap| subject.gap_message(gap)).collect(),
        node: None,
        levels: Vec::new(),
    };
    let roots = analysis
        .roots
        .iter()
        .enumerate()
        .map(|(index, root)| Stack {
            drop: root.deepest_drop.as_deref().map(short),
            node: analysis.call_graph.as_ref().map(|graph| graph.roots[index]),
            ..new(&root.name, words::kind(root.kind), &root.stack, &root.gaps)
        });
    let system = &analysis.system;
    let main = Stack {
        levels: Vec::from_iter(system.levels.iter().map(|level| (level.root, level.bytes))),
        ..new("main stack", "system", &system.stack, &system.gaps)
    };
    roots.chain([main]).collect()
}

fn functions(analysis: &facts::Analysis, footprint: &facts::Footprint) -> Vec<Function> {
    let symbols = footprint.symbols.iter();
    let sizes: HashMap<_, _> = symbols.map(|own| (own.address, own.bytes)).collect();
    let names = ShortNames::new(analysis.functions.iter().map(|own| own.name.as_str()));
    let function = |own: &facts::Function| {
        let targets = own.calls.iter().flat_map(|call| &call.targets);
        let mut callees: Vec<_> = targets.map(|&at| position(analysis, at)).collect();
        callees.sort_unstable();
        callees.dedup();
        Function(
            printable(&names.of(&own.name)),
            printable(&own.name),
            own.frame,
            sizes.get(&own.address).copied(),
            callees,
            own.calls.iter().any(|call| !call.is_resolved),
        )
    };
    analysis.functions.iter().map(function).collect()
}

fn nodes(analysis: &facts::Analysis) -> Vec<(usize, u32, u64, bool, Vec<Call>)> {
    let call = |call: &facts::CallEdge| (call.callee, call.held, call.is_in_drop, call.is_deepest);
    let all = analysis.call_graph.iter().flat_map(|graph| &graph.nodes);
    all.map(|node| {
        let calls = node.calls.iter().map(call).collect();
        let function = position(analysis, node.address);
        (function, node.frame, node.bytes, node.is_drop, calls)
    })
    .collect()
}

fn shares(footprint: &facts::Footprint) -> Vec<(usize, &str, String, u64)> {
    let totals: BTreeMap<_, _> = Share::totals(&footprint.flash, |share| {
        let cause = Cause::ALL.partition_point(|&own| own < share.cause);
        (cause, &*share.crate_name, &*share.symbol)
    });
    let names = ShortNames::new(totals.keys().map(|key| key.2));
    let row = |((cause, crate_name, symbol), bytes)| {
        (cause, crate_name, printable(&names.of(symbol)), bytes)
    };
    totals.into_iter().map(row).collect()
}
