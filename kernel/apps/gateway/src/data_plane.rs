//! Checks each packet, applies the rules, and forwards it.

use hopter::sync::{CeilingMutex, Consumer};

use crate::packet::{Corrupt, Packet};

pub(crate) const PRIORITY: u8 = 2;
pub(crate) const INBOUND_BYTES: usize = 32;

/// Goes before an escaped byte, and so is always escaped itself while there is such a rule.
pub(crate) const ESCAPE: u8 = 0x7D;

#[derive(Clone, Copy, Default)]
pub(crate) struct Counters {
    pub(crate) forwarded: u32,
    pub(crate) corrupt: u32,
    pub(crate) filtered: u32,
    pub(crate) matches: u32,
}

pub(crate) struct State {
    pub(crate) counters: Counters,
    pub(crate) filtered_kind: Option<u8>,
    pub(crate) escaped_byte: Option<u8>,
    pub(crate) watched_byte: Option<u8>,
}

/// With a ceiling, the console delays the data plane by one of its short sections at most.
pub(crate) static STATE: CeilingMutex<State> = CeilingMutex::new(
    PRIORITY,
    State {
        counters: Counters {
            forwarded: 0,
            corrupt: 0,
            filtered: 0,
            matches: 0,
        },
        filtered_kind: None,
        escaped_byte: None,
        watched_byte: None,
    },
);

pub(crate) fn run(inbound: &Consumer<u8, INBOUND_BYTES>, send: impl Fn(&Packet)) {
    loop {
        let received = Packet::read(|| inbound.consume());
        let outbound = STATE.lock().apply(received);
        outbound.inspect(&send);
    }
}

impl State {
    fn apply(&mut self, received: Result<Packet, Corrupt>) -> Option<Packet> {
        let Ok(packet) = received else {
            self.counters.corrupt += 1;
            return None;
        };
        if self.filtered_kind == Some(packet.kind()) {
            self.counters.filtered += 1;
            return None;
        }
        let payload = || packet.payload().iter().copied();
        self.counters.forwarded += 1;
        self.counters.matches += payload()
            .filter(|&byte| Some(byte) == self.watched_byte)
            .count() as u32;
        let escapes = |byte| {
            self.escaped_byte
                .is_some_and(|escaped| byte == escaped || byte == ESCAPE)
        };
        let escaped =
            payload().flat_map(|byte| escapes(byte).then_some(ESCAPE).into_iter().chain([byte]));
        Some(Packet::new(packet.kind(), escaped))
    }
}
