//! The reasons for which one interrupt is disabled. It is enabled again when the last has gone, if
//! it was enabled to begin with.
//!
//! Every caller is inside the scheduler's lock, with full or partial access. So only a handler can
//! come in between the steps, and it leaves the holds as it found them.

use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicU8;

use crate::arch::{INTERRUPTS, nvic};

/// The number of masks is in the bits below the two flags.
const MASKS: u8 = 0x3F;
/// A task more urgent than the interrupt's owner is to run.
const OUTRANKED: u8 = 1 << 6;
const WAS_ENABLED: u8 = 1 << 7;

static LINES: [AtomicU8; INTERRUPTS] = [const { AtomicU8::new(0) }; INTERRUPTS];

#[derive(Clone, Copy)]
pub(super) struct Line(u8);

impl Line {
    pub(super) fn new(number: u16) -> Option<Self> {
        (usize::from(number) < INTERRUPTS).then_some(Self(number as u8))
    }

    pub(super) fn number(self) -> u8 {
        self.0
    }

    /// Returns false, and does nothing, if the count of masks is full.
    pub(super) fn mask(self) -> bool {
        self.add(|state| (state & MASKS != MASKS).then(|| state.wrapping_add(1)))
    }

    pub(super) fn unmask(self) {
        self.remove(|state| if state & MASKS == 0 { state } else { state - 1 });
    }

    #[inline]
    pub(super) fn set_outranked(self, outranked: bool) {
        let was_outranked = self.state().load(Relaxed) & OUTRANKED != 0;
        // It can be enabled though outranked, if a handler came in just as it was being let through.
        if outranked && (!was_outranked || nvic::is_enabled(self.0)) {
            self.add(|state| Some(state | OUTRANKED));
        } else if !outranked && was_outranked {
            self.remove(|state| state & !OUTRANKED);
        }
    }

    fn state(self) -> &'static AtomicU8 {
        &LINES[usize::from(self.0) % INTERRUPTS]
    }

    fn add(self, reason: impl Fn(u8) -> Option<u8>) -> bool {
        let was_enabled = if nvic::is_enabled(self.0) {
            WAS_ENABLED
        } else {
            0
        };
        let added = self
            .state()
            .fetch_update(Relaxed, Relaxed, |state| reason(state | was_enabled))
            .is_ok();
        if added {
            nvic::disable(self.0);
        }
        added
    }

    fn remove(self, reason: impl Fn(u8) -> u8) {
        let settle = |state| if state == WAS_ENABLED { 0 } else { state };
        let before = self
            .state()
            .fetch_update(Relaxed, Relaxed, |state| Some(settle(reason(state))));
        if before.is_ok_and(|state| reason(state) == WAS_ENABLED) {
            nvic::enable_again(self.0);
        }
    }
}
