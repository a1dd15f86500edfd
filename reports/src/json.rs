//! The JSON documents. Fields are only ever added; `docs/json.md` describes them.

use hopter_stack_analyzer as facts;
use serde::{Serialize, Serializer};

use crate::{Subject, words};

pub(crate) const SCHEMA: u32 = 1;

/// The document of `analyze`.
pub fn analysis(subject: &Subject<'_>) -> String {
    let analysis = subject.analysis;
    let level = |level: &facts::Level| Level {
        root: &analysis.roots[level.root].name,
        bytes: level.bytes,
        priority_known: level.is_priority_known,
    };
    let system = &analysis.system;
    // A text of megabytes would otherwise be copied each time that it doubles.
    let size = |own: &facts::Function| 100 + own.name.len() + 130 * own.calls.len();
    let expected = (1 << 16) + analysis.functions.iter().map(size).sum::<usize>();
    sized_document(
        expected,
        Analysis {
            architecture: analysis.architecture.to_string(),
            roots: analysis
                .roots
                .iter()
                .map(|own| root(subject, own))
                .collect(),
            system: System {
                status: words::status(system.stack.status),
                bytes: system.stack.bytes,
                limit: system.stack.limit,
                levels: system.levels.iter().map(level).collect(),
                gaps: gaps(subject, &system.gaps),
            },
            warnings: subject.warnings(),
            functions: analysis.functions.iter().map(function).collect(),
        },
    )
}

/// The document of `why`: one root.
pub fn why(subject: &Subject<'_>, explained: &facts::Root) -> String {
    document(Why {
        root: root(subject, explained),
        warnings: subject.warnings(),
    })
}

/// Puts the schema's version in front of the fields of `body`.
pub(crate) fn document(body: impl Serialize) -> String {
    sized_document(0, body)
}

fn sized_document(expected_bytes: usize, body: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Document<T> {
        schema: u32,
        #[serde(flatten)]
        body: T,
    }
    let mut text = Vec::with_capacity(expected_bytes);
    serde_json::to_writer(
        &mut text,
        &Document {
            schema: SCHEMA,
            body,
        },
    )
    .expect("plain structs always serialize");
    text.push(b'\n');
    String::from_utf8(text).expect("JSON is UTF-8")
}

#[derive(Serialize)]
struct Analysis<'a> {
    architecture: String,
    roots: Vec<Root<'a>>,
    system: System<'a>,
    warnings: Vec<String>,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Why<'a> {
    root: Root<'a>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Root<'a> {
    name: &'a str,
    kind: &'static str,
    address: u32,
    priority: Option<u32>,
    exceptions: &'a [u16],
    host: Option<&'a str>,
    stack: Stack,
    guarded: bool,
    deepest_in_drop: bool,
    dropped_type: Option<&'a str>,
    bytes_outside_drops: u64,
    path: Vec<Frame<'a>>,
    gaps: Vec<Gap<'a>>,
}

#[derive(Serialize)]
struct Stack {
    status: &'static str,
    bytes: u64,
    reserve: u64,
    total: u64,
    limit: Option<u64>,
}

#[derive(Serialize)]
struct System<'a> {
    status: &'static str,
    bytes: u64,
    limit: Option<u64>,
    levels: Vec<Level<'a>>,
    gaps: Vec<Gap<'a>>,
}

#[derive(Serialize)]
struct Level<'a> {
    root: &'a str,
    bytes: u64,
    priority_known: bool,
}

#[derive(Serialize)]
struct Place<'a> {
    function: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
}

#[derive(Serialize)]
struct Frame<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    address: u32,
    frame: u32,
    inlined: Vec<Place<'a>>,
    drops: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    locals: Vec<Local<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gain: Option<u64>,
}

#[derive(Serialize)]
struct Local<'a> {
    name: &'a str,
    bytes: u32,
}

#[derive(Serialize)]
struct Gap<'a> {
    kind: &'static str,
    status: &'static str,
    message: String,
    #[serde(flatten)]
    place: Place<'a>,
    address: u32,
    annotation: Option<String>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    aliases: &'a [String],
    address: u32,
    frame: Option<u32>,
    #[serde(serialize_with = "calls")]
    calls: &'a [facts::Call],
}

#[derive(Serialize)]
struct Call<'a> {
    site: u32,
    depth: u32,
    tail: bool,
    indirect: bool,
    targets: &'a [u32],
    resolved: bool,
    evidence: Vec<&'static str>,
}

fn root<'a>(subject: &Subject<'_>, root: &'a facts::Root) -> Root<'a> {
    let stack = root.stack;
    Root {
        name: &root.name,
        kind: words::kind(root.kind),
        address: root.address,
        priority: root.priority,
        exceptions: &root.exceptions,
        host: root.host.as_deref(),
        stack: Stack {
            status: words::status(stack.status),
            bytes: stack.bytes,
            reserve: stack.reserve,
            total: stack.total(),
            limit: stack.limit,
        },
        guarded: root.is_guarded,
        deepest_in_drop: root.deepest_drop.is_some(),
        dropped_type: root.deepest_drop.as_deref(),
        bytes_outside_drops: root.bytes_outside_drops,
        path: root.path.iter().map(frame).collect(),
        gaps: gaps(subject, &root.gaps),
    }
}

fn place<'a>(function: &'a str, location: &'a Option<facts::Location>) -> Place<'a> {
    let location = location.as_ref();
    Place {
        function,
        file: location.map(|own| own.file.as_str()),
        line: location.map(|own| own.line).filter(|&line| line > 0),
    }
}

fn frame(frame: &facts::Frame) -> Frame<'_> {
    Frame {
        place: place(&frame.function, &frame.location),
        address: frame.address,
        frame: frame.bytes,
        inlined: frame
            .inlined
            .iter()
            .map(|call| place(&call.function, &call.location))
            .collect(),
        drops: frame.drops.as_deref(),
        locals: frame
            .locals
            .iter()
            .map(|local| Local {
                name: &local.name,
                bytes: local.bytes,
            })
            .collect(),
        gain: frame.gain,
    }
}

fn gaps<'a>(subject: &Subject<'_>, gaps: &'a [facts::Gap]) -> Vec<Gap<'a>> {
    let gap = |gap: &'a facts::Gap| Gap {
        kind: words::gap_kind(&gap.kind),
        status: words::status(gap.status()),
        message: subject.gap_message(gap),
        place: place(&gap.function, &gap.location),
        address: gap.address,
        annotation: hopter_stack_linter::remedy(gap),
    };
    gaps.iter().map(gap).collect()
}

fn function(function: &facts::Function) -> Function<'_> {
    Function {
        name: &function.name,
        aliases: &function.aliases,
        address: function.address,
        frame: function.frame,
        calls: &function.calls,
    }
}

fn calls<S: Serializer>(calls: &[facts::Call], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(calls.iter().map(call))
}

fn call(call: &facts::Call) -> Call<'_> {
    Call {
        site: call.site,
        depth: call.depth,
        tail: call.is_tail,
        indirect: call.is_indirect,
        targets: &call.targets,
        resolved: call.is_resolved,
        evidence: call.evidence.iter().copied().map(words::evidence).collect(),
    }
}
