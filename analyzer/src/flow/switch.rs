//! Jump tables, in each form that LLVM and GCC emit.
//!
//! An exhaustive `match` has no range check, so a table's length is never taken from the index.
//! It ends with its run of data, at the first code that it leads to, or at an impossible entry.

use super::walk::Walker;
use super::{Obstacle, State, Term, Value};
use crate::image::{FILLERS, code_address};
use crate::thumb::{self, Arithmetic, Op};

/// A table whose entries are distances.
#[derive(Clone, Copy)]
struct Distances {
    table: u32,
    width: u8,
    signed: bool,
    /// Where distance 0 leads, and the bytes that one unit stands for.
    origin: u32,
    unit: u32,
}

impl Walker<'_> {
    /// `tbb` and `tbh`.
    pub(super) fn table_branch(&mut self, at: u32, table: Value, width: u8, state: &State) {
        let form = |table| Distances {
            table,
            width,
            signed: false,
            origin: at + 4,
            unit: 2,
        };
        let targets = self
            .values
            .as_constant(table)
            .map(|table| self.distances(form(table)));
        self.branch_to_all(at, targets.unwrap_or_default(), state);
    }

    /// GCC's `bl __gnu_thumb1_case_*`, with the table after the call. Returns whether it is one.
    pub(super) fn helper_switch(&mut self, at: u32, helper: &str, state: &State) -> bool {
        let (after, aligned) = (at + 4, (at + 4).next_multiple_of(4));
        let (table, width, signed, unit) = match helper.strip_prefix("__gnu_thumb1_case_") {
            Some("uqi") => (after, 1, false, 2),
            Some("sqi") => (after, 1, true, 2),
            Some("uhi") => (after, 2, false, 2),
            Some("shi") => (after, 2, true, 2),
            Some("si") => (aligned, 4, true, 1),
            _ => return false,
        };
        let targets = self.distances(Distances {
            table,
            width,
            signed,
            origin: table,
            unit,
        });
        self.branch_to_all(at, targets, state);
        true
    }

    /// Follows a jump to `target` if that is read from a table of this function's code.
    pub(super) fn switch(&mut self, at: u32, target: Value, state: &State) -> bool {
        let targets = match (self.values[target], self.indexed(target)) {
            (
                Term::Load {
                    address, width: 4, ..
                },
                _,
            ) => match self.indexed(address) {
                Some((table, _)) => self.addresses_in(table),
                None => return false,
            },
            (_, Some((origin, index))) if self.is_near(at, origin) => {
                let targets = self.computed_targets(code_address(origin), index);
                self.branch_to_all(at, targets, state);
                return true;
            }
            _ => return false,
        };
        let is_switch = !targets.is_empty();
        if is_switch {
            self.branch_to_all(at, targets, state);
        }
        is_switch
    }

    /// Whether `address` is in this function, or in the foreign code that the walk has strayed into.
    fn is_near(&self, at: u32, address: u32) -> bool {
        self.code.contains(&address) || at.abs_diff(address) < 0x100
    }

    /// The value as a constant plus an index.
    fn indexed(&self, value: Value) -> Option<(u32, Value)> {
        let (base, offset) = self.values.split(value);
        let with = |constant: Value, index| match self.values[constant] {
            Term::Constant(constant) => Some((constant.wrapping_add_signed(offset), index)),
            _ => None,
        };
        match self.values[base] {
            // The table's address is the larger, if a stale index looks like a constant too.
            Term::Binary(Arithmetic::Add, a, b) if let Some(found) = with(a, b).max(with(b, a)) => {
                Some(found)
            }
            _ => (offset != 0).then_some((offset.cast_unsigned(), base)),
        }
    }

    /// The targets of a jump to `origin + index`.
    fn computed_targets(&self, origin: u32, index: Value) -> Vec<u32> {
        let (entry, unit) = match (self.values[index], self.values.scale(index)) {
            (Term::Binary(Arithmetic::ShiftLeft, entry, _), Some(unit)) => (entry, unit),
            _ => (index, 1),
        };
        if unit == 4 {
            return self.branches_at(origin);
        }
        let Term::Load { address, width, .. } = self.values[entry] else {
            return Vec::new();
        };
        let form = |(table, _)| Distances {
            table,
            width,
            signed: width == 4,
            origin,
            unit,
        };
        self.indexed(address)
            .map(|table| self.distances(form(table)))
            .unwrap_or_default()
    }

    /// A table of `b.w` instructions.
    fn branches_at(&self, table: u32) -> Vec<u32> {
        let is_branch = |&address: &u32| {
            let instruction = thumb::decode(self.around.image.bytes_at(address), address);
            matches!(
                instruction.map(|i| i.op),
                Some(Op::Branch {
                    conditional: false,
                    ..
                })
            )
        };
        (table..self.code.end)
            .step_by(4)
            .take_while(is_branch)
            .collect()
    }

    /// A table of addresses inside this function.
    fn addresses_in(&self, table: u32) -> Vec<u32> {
        let entries = (table..u32::MAX)
            .step_by(4)
            .map_while(|at| self.around.image.word(at));
        let is_case = |&target: &u32| target != self.code.start && self.code.contains(&target);
        entries.map(code_address).take_while(is_case).collect()
    }

    fn distances(&self, form: Distances) -> Vec<u32> {
        let image = self.around.image;
        let marked_end = image.symbols.end_of_data(form.table);
        let mut end = marked_end.unwrap_or(self.code.end);
        let (mut targets, mut entry) = (Vec::new(), form.table);
        while entry < end
            && let Some(raw) = image.read(entry, form.width)
        {
            let unused = 32 - 8 * u32::from(form.width);
            let distance = if form.signed {
                ((raw << unused).cast_signed() >> unused).cast_unsigned()
            } else {
                raw
            };
            let target = code_address(form.origin.wrapping_add(distance.wrapping_mul(form.unit)));
            entry += u32::from(form.width);
            let is_padding = (form.table..entry).contains(&target)
                || image.symbols.end_of_data(target).is_some();
            // The last byte may be filler that only looks like an entry, and leads anywhere.
            let is_inside = self.code.contains(&target) || !self.code.contains(&form.origin);
            if !is_padding && is_inside {
                targets.push(target);
                if target > form.table {
                    end = end.min(target);
                }
            } else if marked_end.is_none() {
                break;
            }
        }
        targets
    }

    /// A net under the table readers. In a function with a switch, code that nothing has led to is
    /// taken to be a case of it. Returns whether there was any.
    pub(super) fn enter_missed_case(&mut self, from: &mut u32) -> bool {
        let (image, has_size) = (self.around.image, self.function().has_size);
        let Some(state) = self
            .at_switch
            .clone()
            .filter(|_| has_size && image.symbols.has_mapping())
        else {
            return false;
        };
        let is_missed = |&address: &u32| {
            let is_code = || {
                image.symbols.end_of_data(address).is_none()
                    && image
                        .read(address, 2)
                        .is_some_and(|code| !FILLERS.contains(&code))
            };
            !self.visited[(address - self.code.start) as usize / 2] && is_code()
        };
        let Some(missed) = (*from..self.code.end).step_by(2).find(is_missed) else {
            return false;
        };
        *from = missed + 2;
        self.shared_edge(missed, state);
        true
    }

    fn branch_to_all(&mut self, at: u32, mut targets: Vec<u32>, state: &State) {
        if targets.is_empty() {
            self.obstacle(at, Obstacle::UnknownJump);
        }
        self.at_switch.get_or_insert_with(|| state.clone());
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            self.shared_edge(target, state.clone());
        }
    }
}
