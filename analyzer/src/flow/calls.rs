//! Calls: each is recorded as a site, and then changes the state as its callee would.

use super::walk::Walker;
use super::{Callee, Site, State, Value};
use crate::functions::FunctionId;
use crate::image::code_address;
use crate::thumb::{self, LR};

/// r0 to r3.
pub(super) const ARGUMENTS: u16 = 0xF;
/// The registers that the ABI lets a callee overwrite.
pub(super) const SCRATCH: u16 = ARGUMENTS | 1 << 12 | 1 << LR;

impl Walker<'_> {
    /// `bl`. Returns `None` if execution does not go on at `next`.
    pub(super) fn branch_and_link(
        &mut self,
        at: u32,
        next: u32,
        target: u32,
        state: &mut State,
    ) -> Option<()> {
        let is_inside = target != self.code.start
            && self.code.contains(&target)
            && !self.starts_function(target);
        // Without a size, the labels that follow may be functions of their own.
        let is_label =
            !self.function().has_size && self.around.image.symbols.at(target).next().is_some();
        if is_inside && !is_label {
            // A far jump, or a local subroutine. If it is the latter, its `bx lr` comes back here.
            state.registers[usize::from(LR)] = self.values.constant(next | 1);
            self.edge(at, target, state.clone());
            return None;
        }
        let (callee, functions) = (self.callee_at(target), self.around.functions);
        // Code in RAM reaches the helper through a thunk that is named after it.
        if let Callee::Known(id) = callee
            && let name = functions[id].name()
            && name.starts_with("__")
            && let Some(start) = name.find("__gnu_thumb1_case_")
        {
            let name = name[start..].trim_end_matches("_veneer");
            self.record(at, callee, false, false, state);
            self.clobber(at, 1 << LR, state);
            return (!self.helper_switch(at, name, state)).then_some(());
        }
        self.call(at, next, callee, false, state)
    }

    /// Where no function is known yet, the walk goes on only to find more such places.
    pub(super) fn callee_at(&mut self, address: u32) -> Callee {
        self.around.functions.at(address).map_or_else(
            || {
                self.undiscovered.push(address);
                Callee::Computed(self.values.constant(address))
            },
            Callee::Known,
        )
    }

    /// `blx`
    pub(super) fn call_value(
        &mut self,
        at: u32,
        next: u32,
        target: Value,
        state: &mut State,
    ) -> Option<()> {
        let callee = match self.values.as_constant(target) {
            // An even address faults. It is a null pointer, or on a path that is never taken.
            Some(pointer) if pointer & 1 == 0 => return None,
            Some(pointer) => self.callee_at(code_address(pointer)),
            None => Callee::Computed(target),
        };
        let passed = self.output.published.len();
        let returns = self.call(at, next, callee, true, state);
        // Code outside the image may use any register, but the one that led there is no argument.
        if self
            .values
            .as_constant(target)
            .is_some_and(|to| self.around.image.section_at(to).is_none())
        {
            let others: Vec<_> = self
                .output
                .published
                .drain(passed..)
                .filter(|&value| value != target)
                .collect();
            self.output.published.extend(others);
        }
        returns
    }

    fn call(
        &mut self,
        at: u32,
        next: u32,
        callee: Callee,
        is_indirect: bool,
        state: &mut State,
    ) -> Option<()> {
        self.record(at, callee, false, is_indirect, state);
        self.unwind_from(at, next, state);
        self.clobber(at, 1 << LR, state);
        if matches!(callee, Callee::Known(id) if self.around.functions[id].name().ends_with("setjmp"))
        {
            // It returns again, with whatever the function has written to its frame by then.
            state.expose(&self.values, state.register(thumb::SP));
            state.write_anywhere();
        }
        self.apply(at, callee, state)
    }

    pub(super) fn tail_call(
        &mut self,
        at: u32,
        callee: Callee,
        is_indirect: bool,
        mut state: State,
    ) {
        self.record(at, callee, true, is_indirect, &state);
        if self.apply(at, callee, &mut state).is_some() {
            self.output.exits.push(state);
        }
    }

    fn record(
        &mut self,
        address: u32,
        callee: Callee,
        is_tail: bool,
        is_indirect: bool,
        state: &State,
    ) {
        let (depth, state) = (state.depth(&self.values), state.clone());
        self.output.sites.push(Site {
            address,
            depth,
            callee,
            is_tail,
            is_indirect,
            state,
        });
    }

    /// If the callee panics or throws, execution resumes at the call's landing pad.
    fn unwind_from(&mut self, at: u32, next: u32, state: &State) {
        let (pads, call) = (self.around.landing_pads, next - 1);
        let before = &pads[..pads.partition_point(|pad| pad.calls.start <= call)];
        if let Some(pad) = before.last().filter(|pad| pad.calls.contains(&call)) {
            let mut state = state.clone();
            self.apply_unknown(at, &mut state);
            self.shared_edge(pad.address, state);
        }
    }

    /// Returns `None` if the callee never returns.
    fn apply(&mut self, at: u32, callee: Callee, state: &mut State) -> Option<()> {
        let Callee::Known(callee) = callee else {
            self.apply_unknown(at, state);
            return Some(());
        };
        if self.apply_memory_function(at, callee, state).is_some() {
            return Some(());
        }
        match self
            .around
            .flows
            .get(callee.index())
            .and_then(Option::as_ref)
        {
            Some(flow) => self.apply_summary(at, flow, state),
            None => {
                self.pass_arguments(ARGUMENTS, state);
                self.apply_unknown(at, state);
                self.around.surveys[callee.index()].may_return.then_some(())
            }
        }
    }

    fn apply_unknown(&mut self, at: u32, state: &mut State) {
        for register in thumb::registers(ARGUMENTS) {
            state.expose(&self.values, state.register(register));
        }
        state.write_anywhere();
        self.clobber(at, SCRATCH, state);
    }

    /// Other code receives these registers, and may keep them or write through them.
    pub(super) fn pass_arguments(&mut self, mask: u16, state: &mut State) {
        for register in thumb::registers(mask) {
            let value = state.register(register);
            state.expose(&self.values, value);
            self.output.published.push(value);
        }
    }

    /// `memcpy` and its kin with a constant length. Compilers move structs with them.
    fn apply_memory_function(
        &mut self,
        at: u32,
        callee: FunctionId,
        state: &mut State,
    ) -> Option<()> {
        const LARGEST_COPY: u32 = 128;
        let name = self.around.functions[callee].name();
        let is_eabi = name.starts_with("__aeabi_");
        let (is_copy, length) = match name
            .strip_prefix("__aeabi_")
            .unwrap_or(name)
            .trim_end_matches(['4', '8'])
        {
            "memcpy" | "memmove" => (true, 2),
            "memset" if !is_eabi => (false, 2),
            "memset" | "memclr" => (false, 1),
            _ => return None,
        };
        let length = self.values.as_constant(state.register(length))?;
        let (to, from) = (state.register(0), state.register(1));
        if is_copy && length <= LARGEST_COPY && length.is_multiple_of(4) {
            let mut words = Vec::new();
            for offset in (0..length.cast_signed()).step_by(4) {
                let from = self.values.offset(from, offset);
                words.push((
                    self.values.offset(to, offset),
                    self.load(at, from, 4, state),
                ));
            }
            for (address, word) in words {
                self.store(at, address, 4, word, state);
            }
        } else {
            self.output.published.extend(is_copy.then_some(from));
            self.overwrite(at, to, length, state);
        }
        self.clobber(at, SCRATCH, state);
        if !is_eabi {
            state.registers[0] = to;
        }
        Some(())
    }
}
