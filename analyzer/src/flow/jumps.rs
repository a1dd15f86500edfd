//! Writes to PC: which of them are branches, which are tail calls and which are returns.

use super::walk::Walker;
use super::{Callee, Obstacle, State, Term, Value};
use crate::image::code_address;
use crate::thumb::{LR, SP};

/// Values from here upwards are `EXC_RETURN` and `FNC_RETURN` codes.
const SPECIAL_RETURN: u32 = 0xFE00_0000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    LinkRegister,
    Other,
}

impl Walker<'_> {
    /// A direct branch. To the start of another function it is a tail call. Any other code is
    /// followed as if it were this function's, because assembly shares code between symbols.
    pub(super) fn branch(&mut self, at: u32, target: u32, state: State) {
        if self.leaves_for(target) {
            let callee = self.callee_at(target);
            self.tail_call(at, callee, false, state);
        } else {
            self.edge(at, target, state);
        }
    }

    fn leaves_for(&self, target: u32) -> bool {
        self.starts_function(target) || self.around.image.bytes_at(target).is_empty()
    }

    /// A jump to a computed address.
    pub(super) fn jump(&mut self, at: u32, target: Value, source: Source, state: &State) {
        let mut is_tail_call = false;
        self.output.jumps_to_merge |= !self
            .values
            .inputs(self.values.without_thumb_bit(target))
            .is_empty();
        for target in self
            .values
            .alternatives(self.values.without_thumb_bit(target))
        {
            let target = self.values.without_thumb_bit(target);
            if let Some(address) = self.values.as_constant(target) {
                self.jump_to_constant(at, address, state.clone());
            } else if source == Source::LinkRegister || self.is_return_address(target, state) {
                self.output.exits.push(state.clone());
            } else if !self.switch(at, target, state) {
                is_tail_call = true;
            }
        }
        if is_tail_call && self.switches_task {
            // It resumes a task, with an `EXC_RETURN` that was saved on that task's stack.
            self.output.exits.push(state.clone());
        } else if is_tail_call && state.depth(&self.values) > 0 && self.function().has_size {
            // With its frame still in place, it can only be jumping within itself.
            self.obstacle(at, Obstacle::UnknownJump);
        } else if is_tail_call {
            self.tail_call(at, Callee::Computed(target), true, state.clone());
        }
    }

    fn jump_to_constant(&mut self, at: u32, pointer: u32, state: State) {
        let target = code_address(pointer);
        if pointer >= SPECIAL_RETURN {
            self.output.exits.push(state);
        } else if pointer & 1 == 0
            && !self.code.contains(&target)
            && self.around.functions.at(target).is_none()
        {
            // This would fault. It is a null pointer, or a number on a path that is never taken.
        } else if self.leaves_for(target) || target == self.code.start {
            let callee = self.callee_at(target);
            self.tail_call(at, callee, true, state);
        } else {
            self.shared_edge(target, state);
        }
    }

    /// Whether the value is LR, or a word that has just been popped and was not put there as a
    /// target. An outlined epilogue pops the return address that its caller pushed.
    fn is_return_address(&self, value: Value, state: &State) -> bool {
        let is_popped = |offset: i32| offset < self.values.split(state.register(SP)).1;
        match self.values[value] {
            Term::Entry(register) => register == LR,
            Term::Load { address, .. } => self.values.frame_offset(address).is_some_and(is_popped),
            _ => false,
        }
    }
}
