//! A run on QEMU, what must be said about it, and its JSON document.

use hopter_stack_analyzer::Status;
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
pub(crate) const CAVEATS: [&str; 2] = [
    "This is one run on an emulator. Hardware has other inputs and other interrupt timing.",
    "Paint misses stack that is reserved but never written, so the true use may be higher.",
];

impl Run {
    /// What casts doubt on this run's figure, or on the bound.
    pub(crate) fn warnings(&self, subject: &Subject<'_>) -> Vec<&'static str> {
        // Less paint than this is as likely a hole in a frame as free memory.
        const LEAST_GAP: u32 = 64;
        let bound = subject.analysis.system.stack;
        let is_used_up = self.bottom_written && self.painted - self.observed < LEAST_GAP;
        let is_over = bound.status != Status::Unbounded && u64::from(self.observed) > bound.total();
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
                "the run went past the bound: other code writes to the stack's room, an assumption \
                 that `analyze` lists is false, or this is a bug in hopter-stack",
            ),
        ]
        .into_iter()
        .filter_map(|(applies, warning)| applies.then_some(warning))
        .collect()
    }
}

/// The document of `measure`.
pub fn json(subject: &Subject<'_>, run: &Run) -> String {
    #[derive(Serialize)]
    struct Measurement<'a> {
        #[serde(flatten)]
        run: &'a Run,
        system: System,
        warnings: Vec<&'static str>,
        caveats: [&'static str; 2],
    }
    #[derive(Serialize)]
    struct System {
        status: &'static str,
        bytes: u64,
        limit: Option<u64>,
    }
    let stack = subject.analysis.system.stack;
    let system = System {
        status: words::status(stack.status),
        bytes: stack.total(),
        limit: stack.limit,
    };
    crate::json::document(Measurement {
        run,
        system,
        warnings: run.warnings(subject),
        caveats: CAVEATS,
    })
}
