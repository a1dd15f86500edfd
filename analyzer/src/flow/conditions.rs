//! IT blocks. Each is run once with its condition true and once with it false, so that
//! `addeq sp, #8` and `popeq {pc}` stay together.

use super::State;
use super::walk::Walker;
use crate::thumb::{self, Op};

const ALWAYS: u8 = 0b1110;

/// One way through conditional code.
struct Run {
    address: u32,
    /// `ITSTATE`: the next instruction's condition, and a mask for the rest of the block.
    pattern: u8,
    /// A condition that is known to hold. Its lowest bit flipped is the opposite.
    holds: Option<u8>,
    state: State,
}

impl Run {
    fn decides(&self, condition: u8) -> Option<bool> {
        let known = self.holds.filter(|holds| holds >> 1 == condition >> 1);
        known
            .map(|holds| holds == condition)
            .or((condition == ALWAYS).then_some(true))
    }
}

impl Walker<'_> {
    pub(super) fn if_then(&mut self, address: u32, pattern: u8, state: State) {
        let mut runs = vec![Run {
            address: address + 2,
            pattern,
            holds: None,
            state,
        }];
        while let Some(mut run) = runs.pop() {
            if run.pattern & 0xF == 0 {
                runs.extend(self.after_block(address, run));
                continue;
            }
            let condition = run.pattern >> 4;
            let Some(executes) = run.decides(condition) else {
                runs.push(Run {
                    holds: Some(condition ^ 1),
                    state: run.state.clone(),
                    ..run
                });
                runs.push(Run {
                    holds: Some(condition),
                    ..run
                });
                continue;
            };
            let Some(instruction) = self.fetch(run.address) else {
                continue;
            };
            let skipped = Some(run.address + instruction.length);
            let next = if executes {
                self.step(run.address, instruction, &mut run.state)
            } else {
                skipped
            };
            let pattern = run.pattern & 0xE0 | run.pattern << 1 & 0x1F;
            let holds = run.holds.filter(|_| !(executes && instruction.sets_flags));
            runs.extend(next.map(|address| Run {
                address,
                pattern,
                holds,
                ..run
            }));
        }
    }

    /// A block holds four instructions, so a longer epilogue goes on in another or in a branch.
    fn after_block(&mut self, start: u32, run: Run) -> Option<Run> {
        let image = self.around.image;
        if image.symbols.end_of_data(run.address).is_some() || self.starts_function(run.address) {
            self.fall_into(start, run.address, false, run.state);
            return None;
        }
        let bytes = image.bytes_at(run.address);
        let is_taken = thumb::branch_condition(bytes).and_then(|condition| run.decides(condition));
        match (
            self.fetch(run.address).map(|next| (next.op, next.length)),
            is_taken,
        ) {
            (Some((Op::IfThen(pattern), _)), _) if run.decides(pattern >> 4).is_some() => {
                return Some(Run {
                    address: run.address + 2,
                    pattern,
                    ..run
                });
            }
            (Some((Op::Branch { target, .. }, _)), Some(true)) => {
                self.branch(run.address, target, run.state)
            }
            (Some((Op::Branch { .. }, length)), Some(false)) => {
                self.fall_into(run.address, run.address + length, false, run.state)
            }
            _ => self.shared_edge(run.address, run.state),
        }
        None
    }
}
