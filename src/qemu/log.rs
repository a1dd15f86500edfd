//! Passes on to standard error what QEMU and the firmware print during a measurement.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::sync::mpsc;
use std::thread::Scope;

/// What QEMU says about sound firmware, on lm3s6965evb and whenever no timer runs.
const NOISE: [&[u8]; 2] = [
    b"Timer with period zero, disabling",
    b"icount sleep disabled and no active timers",
];

/// Copies `printed` until it ends, line by line and without the noise.
///
/// Lines wait in memory, so that a slow reader does not use up the run's time and change its result.
pub(super) fn forward<'scope>(scope: &'scope Scope<'scope, '_>, printed: PipeReader) {
    let (queue, waiting) = mpsc::channel();
    scope.spawn(move || {
        let lines = BufReader::new(printed).split(b'\n').map_while(Result::ok);
        lines
            .filter(|line| !is_noise(line))
            .try_for_each(|line| queue.send(line))
    });
    scope.spawn(move || {
        for mut line in waiting {
            line.push(b'\n');
            // Go on even if nobody listens, or QEMU would block.
            _ = io::stderr().write_all(&line);
        }
    });
}

fn is_noise(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    NOISE.iter().any(|noise| line.ends_with(noise))
}
