//! What running a program costs.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    /// By the clock on the wall, from start to exit.
    pub microseconds: u64,
    /// Resident.
    pub peak_bytes: u64,
}

/// Runs each command as often as it says. They take turns, so that a change in the machine's load
/// falls on all alike. Returns each one's median time, and its highest peak.
pub(crate) fn side_by_side<const N: usize>(mut commands: [(Command, usize); N]) -> [Cost; N] {
    let mut all = [(); N].map(|()| Vec::new());
    for round in 0..commands.iter().map(|own| own.1).max().unwrap_or(0) {
        for ((command, runs), costs) in commands.iter_mut().zip(&mut all) {
            costs.extend((round < *runs).then(|| run(command)));
        }
    }
    all.map(|mut costs| {
        costs.sort_by_key(|cost| cost.microseconds);
        Cost {
            microseconds: costs[costs.len() / 2].microseconds,
            peak_bytes: costs.iter().map(|cost| cost.peak_bytes).max().unwrap_or(0),
        }
    })
}

fn run(command: &mut Command) -> Cost {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let ended = child.and_then(|child| child.wait4());
    let microseconds = start.elapsed().as_micros() as u64;
    let ended = ended.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(ended.status.success(), "{command:?}: {}", ended.status);
    Cost {
        microseconds,
        peak_bytes: ended.rusage.maxrss,
    }
}

/// A sentence on the processor and on how busy it is, as far as the system tells.
pub(crate) fn machine() -> String {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let (processors, load) = (read("/proc/cpuinfo"), read("/proc/loadavg"));
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name"));
    let model = model.map_or(std::env::consts::ARCH, |rest| {
        rest.trim_start_matches([':', ' ', '\t'])
    });
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let load = load.split_whitespace().next().unwrap_or("unknown");
    format!("Measured on {cores} cores ({model}), with a load average of {load} at the start.")
}
