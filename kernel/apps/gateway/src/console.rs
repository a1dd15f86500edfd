//! The control plane: `stats`, `reset`, and `filter`, `escape` or `watch` with a number.

use core::fmt::{self, Write};

use hopter::sync::Consumer;
use hopter_support::uart::UART;

use crate::data_plane::{Counters, STATE};

pub(crate) const KEYS: usize = 16;

struct Screen;

impl Write for Screen {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(|byte| UART.write(byte));
        Ok(())
    }
}

pub(crate) fn run(keys: &Consumer<u8, KEYS>) {
    UART.start();
    _ = Screen.write_str("\nconsole ready\n");
    loop {
        _ = Screen.write_str("> ");
        let (mut line, mut length) = ([0; 24], 0);
        loop {
            let key = keys.consume();
            UART.write(key);
            if key == b'\n' {
                break;
            }
            // The paper's deliberate bug: nothing checks that there is room.
            line[length] = key;
            length += 1;
        }
        _ = execute(str::from_utf8(&line[..length]).unwrap_or_default());
    }
}

fn execute(line: &str) -> fmt::Result {
    let mut words = line.split_ascii_whitespace();
    match (words.next(), words.next().map(str::parse)) {
        (Some("stats"), None) => {
            let Counters {
                forwarded,
                corrupt,
                filtered,
                matches,
            } = STATE.lock().counters;
            return writeln!(
                Screen,
                "{forwarded} forwarded, {corrupt} corrupt, {filtered} filtered, {matches} matches"
            );
        }
        (Some("reset"), None) => STATE.lock().counters = Counters::default(),
        (Some("filter"), Some(Ok(kind))) => STATE.lock().filtered_kind = Some(kind),
        (Some("escape"), Some(Ok(byte))) => STATE.lock().escaped_byte = Some(byte),
        (Some("watch"), Some(Ok(byte))) => STATE.lock().watched_byte = Some(byte),
        _ => return Screen.write_str("unknown command\n"),
    }
    Screen.write_str("ok\n")
}
