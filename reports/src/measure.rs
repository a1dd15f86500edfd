//! A run on QEMU, what must be said about it, and its JSON document.

use hopter_stack_analyzer::{Root, Stack, Status, shorten};
use serde::Serialize;

use crate::{Subject, words};

/// What the paint on the main stack showed after a run.
#[derive(Debug, Serialize)]
pub struct Run {
    /// QEMU's name for the machine.
    pub board: &'static str,
    /// Why the run ended.
    pub ending: Ending,
    /// Bytes from the initial SP down to the deepest word that was written.
    pub observed: u32,
    /// Bytes from the initial SP down to the end of the paint.
    pub painted: u32,
    /// Something wrote to the far end of the paint: a heap, or the stack itself.
    pub bottom_written: bool,
}

/// What the paint showed for the tasks of our kernel that start in one function.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TaskUse {
    /// The index in the analysis's `roots`.
    pub root: usize,
    /// How many such tasks started. A restart in place is not a new one.
    pub instances: u32,
    /// The most bytes that one of them used, if any started.
    pub observed: Option<u32>,
    /// One of them wrote to the last word of its stack.
    pub bottom_written: bool,
}

impl TaskUse {
    /// Of a root that has not started.
    pub fn new(root: usize) -> Self {
        Self {
            root,
            instances: 0,
            observed: None,
            bottom_written: false,
        }
    }

    /// Counts a task that used `observed` bytes of the `painted`.
    pub fn record(&mut self, observed: u32, painted: u32) {
        self.instances += 1;
        self.observed = self.observed.max(Some(observed));
        self.bottom_written |= observed == painted;
    }

    pub(crate) fn root<'a>(&self, subject: &Subject<'a>) -> &'a Root {
        &subject.analysis.roots[self.root]
    }

    fn warning(&self, subject: &Subject<'_>) -> Option<String> {
        let root = self.root(subject);
        let name = shorten(&root.name);
        if is_past(&root.stack, self.observed?) {
            return Some(format!("task `{name}` went past its bound: {WHY_PAST}"));
        }
        self.bottom_written.then(|| {
            format!("task `{name}` wrote to the last word of its stack, and may have gone further")
        })
    }
}

/// Why a run ended.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum Ending {
    /// The firmware exited through semihosting.
    Exit {
        /// 0 for success.
        status: u32,
    },
    /// The core took a HardFault.
    HardFault,
    /// The firmware was still running.
    TimeLimit {
        /// By the host's clock.
        seconds: u64,
    },
}

/// What holds for every run.
const CAVEATS: [&str; 2] = [
    "This is one run on an emulator. Hardware has other inputs and other interrupt timing.",
    "Paint misses stack that is reserved but never written, so the true use may be higher.",
];

/// What holds for a run with a guarded task.
const GUARDED_CAVEAT: &str =
    "Of a guarded task only the first stacklet is painted, so its figure leaves out the others.";

const WHY_PAST: &str = "other code writes to the stack's room, an assumption that `analyze` lists \
                        is false, or this is a bug in hopter-stack";

pub(crate) fn caveats(subject: &Subject<'_>, tasks: &[TaskUse]) -> Vec<&'static str> {
    let is_any_guarded = tasks.iter().any(|task| task.root(subject).is_guarded);
    let guarded = is_any_guarded.then_some(GUARDED_CAVEAT);
    CAVEATS.into_iter().chain(guarded).collect()
}

fn is_past(bound: &Stack, observed: u32) -> bool {
    bound.status != Status::Unbounded && u64::from(observed) > bound.total()
}

impl Run {
    /// What casts doubt on this run's figures, or on the bounds.
    pub(crate) fn warnings(&self, subject: &Subject<'_>, tasks: &[TaskUse]) -> Vec<String> {
        // Less paint than this is as likely a hole in a frame as free memory.
        const LEAST_GAP: u32 = 64;
        let is_used_up = self.bottom_written && self.painted - self.observed < LEAST_GAP;
        let is_over = is_past(&subject.analysis.system.stack, self.observed);
        [
            (
                matches!(self.ending, Ending::HardFault) && !is_used_up,
                "a HardFault cut the run short; the firmware may need hardware that the board lacks",
            ),
            (
                is_used_up,
                "no paint is left: the stack overflowed or met the heap, or start-up code cleared it",
            ),
            (
                self.bottom_written && !is_used_up,
                "the bottom of the stack's room was written; that is taken for a heap, and not counted",
            ),
            (
                is_over && !is_used_up,
                &format!("the run went past the bound: {WHY_PAST}"),
            ),
        ]
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, warning)| warning.to_owned())
        .chain(tasks.iter().filter_map(|task| task.warning(subject)))
        .collect()
    }
}

/// The document of `measure`, for the main stack alone.
pub fn json(subject: &Subject<'_>, run: &Run) -> String {
    json_with_tasks(subject, run, &[])
}

/// The document of `measure`.
pub fn json_with_tasks(subject: &Subject<'_>, run: &Run, tasks: &[TaskUse]) -> String {
    #[derive(Serialize)]
    struct Measurement<'a> {
        #[serde(flatten)]
        run: &'a Run,
        system: Bound,
        tasks: Vec<Task<'a>>,
        warnings: Vec<String>,
        caveats: Vec<&'static str>,
    }
    #[derive(Serialize)]
    struct Task<'a> {
        name: &'a str,
        instances: u32,
        observed: Option<u32>,
        bottom_written: bool,
        guarded: bool,
        #[serde(flatten)]
        bound: Bound,
    }
    #[derive(Serialize)]
    struct Bound {
        status: &'static str,
        bytes: u64,
        limit: Option<u64>,
    }
    let bound = |stack: &Stack| Bound {
        status: words::status(stack.status),
        bytes: stack.total(),
        limit: stack.limit,
    };
    let task = |task: &TaskUse| {
        let root = task.root(subject);
        Task {
            name: &root.name,
            instances: task.instances,
            observed: task.observed,
            bottom_written: task.bottom_written,
            guarded: root.is_guarded,
            bound: bound(&root.stack),
        }
    };
    crate::json::document(Measurement {
        run,
        system: bound(&subject.analysis.system.stack),
        tasks: tasks.iter().map(task).collect(),
        warnings: run.warnings(subject, tasks),
        caveats: caveats(subject, tasks),
    })
}
