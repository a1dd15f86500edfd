//! Runs the stages in order: functions, roots, call graph, bounds.

pub(crate) mod call_graph;
mod cycles;
mod functions;
pub(crate) mod gap;
mod paths;
pub(crate) mod results;
mod system;

use results::{Analysis, DebugDetail, Root, Stack, Unmatched};

use crate::graph::{Explorer, Graph, NodeId, Rules};
use crate::pointers::Pointers;
use crate::program::Program;
use crate::roots::{self, Seed};
use crate::{Annotation, Gap, Image, LookupError, RootKind, guards, safety};

/// What to analyze besides the roots that the image itself shows.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Functions to treat as roots, by plain, demangled or mangled name, or by address.
    pub entries: Vec<String>,
    /// A root or a function whose path gets [`locals`](crate::Frame::locals) and
    /// [`gain`](crate::Frame::gain).
    pub explain: Option<String>,
    /// What to take on trust.
    pub annotations: Vec<Annotation>,
    /// Whether to fill in [`Analysis::call_graph`].
    pub call_graph: bool,
    /// Whether to gather [`Analysis::safety`] too.
    pub safety: bool,
    #[doc(hidden)]
    pub survey: bool,
}

/// Bounds the stack of every root of the image.
///
/// # Errors
/// If a name in `options.entries` or `options.explain` does not select exactly one function.
pub fn analyze(image: &Image<'_>, options: &Options) -> Result<Analysis, LookupError> {
    of_program(&Program::new(image), options)
}

/// [`analyze`] and [`footprint`](crate::footprint) at once, in far less time than both take.
///
/// # Errors
/// As for [`analyze`].
pub fn analyze_with_footprint(
    image: &Image<'_>,
    options: &Options,
) -> Result<(Analysis, crate::Footprint), LookupError> {
    let program = &Program::new(image);
    let (analysis, footprint) = crate::parallel::join(
        || of_program(program, options),
        || crate::flash::of_program(program),
    );
    Ok((analysis?, footprint))
}

fn of_program(program: &Program<'_>, options: &Options) -> Result<Analysis, LookupError> {
    let image = program.image;
    let mut pointers = Pointers::new(program);
    let mut found = roots::find(program, &pointers, options)?;
    pointers.set_task_entries(found.threads());
    let rules = Rules::new(program, &options.annotations);

    let mut explorer = Explorer::new(program, &pointers, &rules);
    let mut nodes: Vec<_> = found
        .seeds
        .iter()
        .map(|seed| explorer.explore_part(seed.function, &seed.foreign_code))
        .collect();
    let first_late = found.seeds.len();
    found.add_late(program, &pointers, options, |function| {
        explorer.is_reached(function)
    });
    nodes.extend(
        found.seeds[first_late..]
            .iter()
            .map(|seed| explorer.explore(seed.function)),
    );
    let explained = options
        .explain
        .as_ref()
        .map(|name| found.select(program, name))
        .transpose()?;
    nodes.extend(
        found.seeds[nodes.len()..]
            .iter()
            .map(|seed| explorer.explore(seed.function)),
    );
    let functions = functions::list(program, &pointers, &mut explorer);

    let is_task = |(seed, _): &(&Seed, NodeId)| seed.kind == RootKind::Task;
    let tasks = found.seeds.iter().zip(nodes.iter().copied());
    let tasks: Vec<_> = tasks.filter(is_task).collect();
    let has_guards = !program.plan.tasks.is_empty();
    let reach = (options.survey || has_guards).then(|| {
        let entries: Vec<_> = tasks.iter().map(|task| task.1).collect();
        guards::Reach::new(program, &pointers, &mut explorer, &entries)
    });

    let paths = paths::Paths::new(program, &explorer.graph, &explorer.resolutions);
    let cycles = cycles::gaps(program, &explorer.graph, &paths.bounds);
    let root = |(index, (seed, &node)): (usize, (&Seed, &NodeId))| {
        let mut root = root(program, &explorer.graph, &paths, &cycles, seed, node);
        if explained == Some(index) {
            paths.explain(node, &mut root.path);
        }
        root
    };
    let mut roots: Vec<_> = found
        .seeds
        .iter()
        .zip(&nodes)
        .enumerate()
        .map(root)
        .collect();
    let guarding = (reach.as_ref().filter(|_| has_guards))
        .map(|reach| guards::inspect(program, reach, &mut roots, &nodes));
    let survey = (reach.as_ref().filter(|_| options.survey))
        .map(|reach| guards::survey(program, reach, &tasks));
    let system = system::bound(program, &found, &options.annotations, &mut roots);

    let unmatched = rules.unmatched.iter().chain(&found.unmatched);
    let mut unmatched: Vec<_> = unmatched
        .map(|(annotation, pattern)| Unmatched {
            annotation: *annotation,
            pattern: pattern.clone(),
        })
        .collect();
    unmatched.sort_by_key(|unmatched| unmatched.annotation);
    let debug_detail = match (program.debug.is_present(), program.debug.has_types()) {
        _ if program.debug.is_split() => DebugDetail::Split,
        (false, _) => DebugDetail::None,
        (true, false) => DebugDetail::Lines,
        (true, true) => DebugDetail::Full,
    };
    let safety = options.safety.then(|| {
        safety::gather(
            program,
            &explorer.graph,
            &explorer.resolutions,
            &roots,
            &nodes,
        )
    });
    Ok(Analysis {
        architecture: image.architecture(),
        debug_detail,
        roots,
        explained,
        system,
        call_graph: options
            .call_graph
            .then(|| call_graph::export(program, &explorer.graph, &paths, &nodes)),
        functions,
        unmatched,
        safety,
        guarding,
        survey,
    })
}

fn root(
    program: &Program<'_>,
    graph: &Graph,
    paths: &paths::Paths<'_>,
    cycles: &cycles::Gaps,
    seed: &Seed,
    node: NodeId,
) -> Root {
    let reachable = graph.reachable(node);
    let mut notes: Vec<_> = reachable
        .iter()
        .map(|&id| &graph.nodes[id])
        .flat_map(|node| node.notes.iter().map(|&note| (node.function, note)))
        .collect();
    notes.sort_unstable();
    notes.dedup();
    let mut gaps: Vec<_> = notes
        .into_iter()
        .map(|(function, (address, note))| Gap::new(program, function, address, note.into()))
        .collect();
    gaps.extend(
        reachable
            .iter()
            .filter_map(|node| cycles.get(node))
            .cloned(),
    );
    let uses_fpu = reachable
        .iter()
        .any(|&id| program.flow(graph.nodes[id].function).uses_fpu);
    let path = paths.deepest(node);
    Root {
        name: seed.name.clone(),
        kind: seed.kind,
        address: program.functions[seed.function].address(),
        priority: seed.priority,
        exceptions: seed.exceptions.clone(),
        host: seed.host.clone(),
        stack: Stack {
            status: gap::settle(&mut gaps),
            bytes: paths.bytes(node),
            reserve: if uses_fpu {
                seed.reserve.with_fpu
            } else {
                seed.reserve.without_fpu
            }
            .into(),
            limit: seed.limit.map(u64::from),
        },
        is_guarded: false,
        deepest_drop: path.iter().rev().find_map(|frame| frame.drops.clone()),
        bytes_outside_drops: paths.bytes_outside_drops(node),
        path,
        gaps,
    }
}
