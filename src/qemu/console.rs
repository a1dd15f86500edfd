//! Passes on what QEMU and the firmware print.

use std::io::{self, BufRead, BufReader, Read, Write};

/// What QEMU says about sound firmware, on lm3s6965evb and whenever no timer runs.
const NOISE: [&[u8]; 2] = [
    b"Timer with period zero, disabling",
    b"icount sleep disabled and no active timers",
];

/// Copies `printed` to standard error until it ends, line by line and without the noise.
pub(super) fn forward(printed: impl Read) {
    for line in BufReader::new(printed).split(b'\n').map_while(Result::ok) {
        if !NOISE
            .iter()
            .any(|noise| line.trim_ascii_end().ends_with(noise))
        {
            // Read on even if nobody listens, or QEMU would block.
            _ = io::stderr().write_all(&[&line[..], b"\n"].concat());
        }
    }
}
