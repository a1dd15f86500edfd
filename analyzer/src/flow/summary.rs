//! What a function does to its caller's state, and the replay of that at a call.

use rustc_hash::FxHashMap;

use super::calls::{ARGUMENTS, SCRATCH};
use super::output::Output;
use super::state::Slot;
use super::value::Origin;
use super::walk::Walker;
use super::{Flow, State, Term, Value, Values};
use crate::thumb::{self, LR, SP};

/// A function that stores more than this through its arguments is taken to write anywhere.
const MOST_WRITES: usize = 40;
/// How deep an expression is carried over to the caller. Deeper parts become opaque.
const MOST_NESTING: u32 = 10;
const MOST_TERMS: usize = 160;

#[derive(Debug)]
pub(crate) struct Summary {
    /// `None` if the function never returns.
    exit: Option<Exit>,
    /// The registers whose entry values it keeps, calls or writes through.
    uses: u16,
}

#[derive(Debug)]
struct Exit {
    registers: [Value; 15],
    writes: Vec<Slot>,
    has_unlisted_writes: bool,
}

impl Summary {
    pub(super) fn new(
        values: &mut Values,
        output: &Output,
        used: &[Value],
        follows_abi: bool,
    ) -> Self {
        let entry_bit = |&value: &Value| match values[value] {
            Term::Entry(register) => 1 << register,
            _ => 0,
        };
        let mut uses = used.iter().map(entry_bit).fold(0, |a, b| a | b) & !(1 << SP | 1 << LR);
        if follows_abi {
            uses &= ARGUMENTS;
        }
        let exit = if output.obstacles.is_empty() {
            merged_exit(values, &output.exits).map(|state| Exit::new(&state, follows_abi))
        } else {
            uses |= ARGUMENTS;
            Some(Exit::unknown(values))
        };
        Self { exit, uses }
    }

    pub(crate) fn returns(&self) -> bool {
        self.exit.is_some()
    }

    /// Whether callers replay a store to `address`.
    pub(crate) fn writes_to(&self, values: &Values, address: Value) -> bool {
        let writes = self.exit.iter().flat_map(|exit| &exit.writes);
        writes
            .into_iter()
            .any(|slot| (slot.base, slot.offset) == values.split(address))
    }

    /// What it leaves in r0 and r1.
    pub(crate) fn results(&self) -> &[Value] {
        self.exit.as_ref().map_or(&[], |exit| &exit.registers[..2])
    }
}

/// Returns that leave SP where it was are preferred. If there are any, the others lie behind a
/// call that does not return.
fn merged_exit(values: &mut Values, exits: &[State]) -> Option<State> {
    let depth = exits
        .iter()
        .map(|exit| exit.depth(values))
        .max_by_key(|&depth| (depth == 0, depth))?;
    let mut chosen: Vec<_> = exits
        .iter()
        .filter(|exit| exit.depth(values) == depth)
        .collect();
    let first = chosen.remove(0).clone();
    Some(
        chosen
            .iter()
            .fold(first, |merged, exit| merged.merge(exit, values, u32::MAX)),
    )
}

impl Exit {
    fn new(state: &State, follows_abi: bool) -> Self {
        let mut registers = state.registers;
        if follows_abi {
            for register in 4..12 {
                registers[usize::from(register)] = Value::entry(register);
            }
        }
        let mut writes: Vec<_> = state
            .slots()
            .iter()
            .filter(|slot| !slot.is_in_own_frame())
            .copied()
            .collect();
        let has_unlisted_writes = state.has_unlisted_writes || writes.len() > MOST_WRITES;
        writes.truncate(MOST_WRITES);
        Self {
            registers,
            writes,
            has_unlisted_writes,
        }
    }

    /// Any function that follows the ABI.
    fn unknown(values: &mut Values) -> Self {
        let mut registers = State::on_entry(false).registers;
        for register in thumb::registers(SCRATCH) {
            registers[usize::from(register)] = values.opaque(u32::MAX, register.into());
        }
        Self {
            registers,
            writes: Vec::new(),
            has_unlisted_writes: true,
        }
    }
}

/// The translation of a callee's values into its caller's, at one call.
struct Replay<'a> {
    at: u32,
    callee: &'a Values,
    before: State,
    done: FxHashMap<Value, Value>,
}

impl Walker<'_> {
    /// Returns `None` if the callee never returns.
    pub(super) fn apply_summary(
        &mut self,
        at: u32,
        callee: &Flow,
        state: &mut State,
    ) -> Option<()> {
        self.pass_arguments(callee.summary.uses, state);
        let exit = callee.summary.exit.as_ref()?;
        let before = state.clone();
        let mut replay = Replay {
            at,
            callee: &callee.values,
            before,
            done: std::mem::take(&mut self.translations),
        };
        replay.done.clear();
        replay.done.reserve(MOST_TERMS);
        if exit.has_unlisted_writes {
            // It may have reached pointers into the frame by loading through any argument.
            for register in thumb::registers(ARGUMENTS) {
                state.expose(&self.values, state.register(register));
            }
            state.write_anywhere();
        }
        for register in 0..=SP {
            let value = exit.registers[usize::from(register)];
            if value != Value::entry(register) {
                state.registers[usize::from(register)] =
                    self.translate(&mut replay, value, 0, state);
            }
        }
        let shift = callee.values.split(exit.registers[usize::from(SP)]).1;
        state.registers[usize::from(SP)] = self.values.offset(replay.before.register(SP), shift);
        for write in &exit.writes {
            let base = self.translate(&mut replay, write.base, 0, state);
            let address = self.values.offset(base, write.offset);
            let value = self.translate(&mut replay, write.value, 0, state);
            // The callee may write further on a path that these arguments never take.
            if !state.is_return_address(&self.values, address) || write.base == Value::entry(SP) {
                self.store(at, address, write.width, value, state);
            }
        }
        self.translations = replay.done;
        Some(())
    }

    fn translate(
        &mut self,
        replay: &mut Replay<'_>,
        value: Value,
        nesting: u32,
        state: &mut State,
    ) -> Value {
        if let Some(done) = replay.done.get(&value.fresh()) {
            return done.stale_if(value.is_stale());
        }
        let origin = Origin::call(replay.at, value.fresh());
        let may_nest = nesting < MOST_NESTING && replay.done.len() < MOST_TERMS;
        let mut part = |this: &mut Self, replay: &mut Replay<'_>, part| {
            this.translate(replay, part, nesting + 1, state)
        };
        let translated = match replay.callee[value] {
            Term::Entry(register) => replay.before.register(register),
            Term::Constant(constant) => self.values.constant(constant),
            Term::Offset(base, offset) if may_nest => {
                let base = part(self, replay, base);
                self.values.offset(base, offset)
            }
            Term::Binary(op, a, b) if may_nest => {
                let (a, b) = (part(self, replay, a), part(self, replay, b));
                self.compute(op, a, b, state)
            }
            Term::Load {
                address,
                width,
                after_write,
            } if may_nest => {
                let address = part(self, replay, address);
                let loaded = self.load(replay.at, address, width, &replay.before);
                let is_constant = self
                    .values
                    .as_constant(address)
                    .is_some_and(|at| self.around.image.is_constant(at));
                match self.values[loaded] {
                    _ if !after_write || is_constant => loaded,
                    Term::Load {
                        address: own,
                        width,
                        ..
                    } if own == address.fresh() => self
                        .values
                        .intern(Term::Load {
                            address: own,
                            width,
                            after_write,
                        })
                        .stale_if(loaded.is_stale()),
                    _ => loaded.stale_if(true),
                }
            }
            Term::Merge(_) if may_nest && replay.callee.inputs(value).len() <= 8 => {
                let merge = self.values.intern(Term::Merge(origin));
                replay.done.insert(value.fresh(), merge);
                for &input in replay.callee.inputs(value) {
                    let input = self.translate(replay, input, nesting + 2, state);
                    state.expose(&self.values, input);
                    self.values.add_input(merge, input);
                }
                return merge.stale_if(value.is_stale());
            }
            _ => self.values.intern(Term::Opaque(origin)),
        };
        replay.done.insert(value.fresh(), translated);
        translated.stale_if(value.is_stale())
    }
}
