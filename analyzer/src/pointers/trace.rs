//! Follows a value backwards through one function, as it stands at one call.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::hints::{self, TypedValues};
use super::indexing::{self, Part, Pointer, gcd};
use super::{Answer, Cause, Hint, Path, Pointers, Query, Slot, Step, Trust, Unknown};
use crate::Evidence;
use crate::flow::{Flow, Site, Term, Value};
use crate::functions::{Function, FunctionId};
use crate::thumb::{Arithmetic, Reg, SP};

/// Each level of `{:#?}` adds a step.
const LONGEST_PATH: usize = 72;
/// Outside `core::fmt`, a longer path means linked data, which no caller can answer for.
const LONGEST_QUERY: usize = 6;
const MOST_VISITS: usize = 1000;
/// The size of one argument of `format_args!`.
const ARGUMENT_SIZE: u32 = 8;

/// The call at which a trace starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub function: FunctionId,
    pub site: usize,
    /// In `core::fmt::write`, which argument its loop is at. This keeps each value paired with
    /// its own formatting function.
    pub element: Option<u16>,
}

#[derive(Debug, Default)]
pub(crate) struct Trace {
    /// What was found in the function itself.
    pub local: Answer,
    /// What its caller has to answer, each with the types that this function suggests.
    pub queries: Vec<(Query, Vec<Hint>)>,
    /// Whether [`Origin::element`] had an effect.
    pub selects_element: bool,
    /// A measure of the work that it took.
    pub visits: usize,
}

#[derive(Clone)]
pub(super) struct Item {
    pub path: Path,
    pub hints: Vec<Hint>,
    pub evidence: Evidence,
    pub former: Vec<Hint>,
    /// The slot that the last step read, if it may have been in a vtable.
    pub last_slot: Slot,
    /// How many of the first steps are the function's own loads. They happened before the call.
    own_steps: usize,
    /// Whether the first of those read a known place in the frame, and found no slot there.
    is_exact: bool,
    /// The merges on the way here, each with the first step and the length of the path there.
    merges: Vec<(Value, Step, usize)>,
}

pub(super) struct Tracer<'a, 'p> {
    pub pointers: &'a Pointers<'p>,
    pub trace: Trace,
    origin: Origin,
    flow: &'a Flow,
    site: &'a Site,
    typed: Rc<TypedValues>,
    pending: Vec<(Value, Item)>,
}

impl Pointers<'_> {
    /// Traces `path` from `value`, one of the values at the call `origin`. `hints` are known already.
    pub(crate) fn trace(
        &self,
        origin: Origin,
        value: Value,
        path: &Path,
        hints: Vec<Hint>,
    ) -> Trace {
        let flow = self.program.flow(origin.function);
        let item = Item {
            path: path.clone(),
            hints,
            evidence: Evidence::Constant,
            former: Vec::new(),
            last_slot: Slot::None,
            own_steps: 0,
            is_exact: false,
            merges: Vec::new(),
        };
        let mut tracer = Tracer {
            pointers: self,
            trace: Trace::default(),
            origin,
            flow,
            site: &flow.sites[origin.site],
            typed: self.typed_values(origin.function),
            pending: vec![(value, item)],
        };
        let mut seen = FxHashSet::with_capacity_and_hasher(7, Default::default());
        while let Some((value, item)) = tracer.pending.pop() {
            if seen.len() > MOST_VISITS || item.path.steps.len() > LONGEST_PATH {
                tracer.lose(item, Cause::Untracked);
            } else if seen.insert((value, item.path.clone(), item.hints.clone())) {
                tracer.visit(value, item);
            }
        }
        tracer.trace.local.tidy();
        tracer.trace.visits = seen.len();
        tracer.trace
    }
}

impl Item {
    /// Takes the first step.
    pub(super) fn after_load(&self) -> Self {
        let mut item = self.clone();
        item.path.steps.remove(0);
        (item.own_steps, item.is_exact) = (item.own_steps.saturating_sub(1), false);
        item
    }
}

impl Tracer<'_, '_> {
    fn visit(&mut self, value: Value, mut item: Item) {
        let values = &self.flow.values;
        item.path.weaken_if_stale(value.is_stale());
        if item.path.trust != Trust::Frozen {
            // Only `core::fmt` and formatting functions are known to leave a writer's vtable alone.
            if value.is_stale()
                && self.is_last_load(value, &item.path)
                && !self.function().is_formatting()
            {
                item.path.weaken(Trust::Partial);
            }
            self.pointers.hints_for_value(
                &self.typed,
                value,
                self.site.address,
                &item.path.steps,
                &mut item.hints,
            );
            hints::tidy(&mut item.hints);
        }
        match values[value] {
            Term::Constant(constant) => self.visit_constant(constant, item),
            Term::Load {
                address,
                width,
                after_write,
            } => {
                if after_write {
                    item.path.weaken(Trust::Written);
                }
                self.visit_load(address, width, item);
            }
            Term::Entry(_) => self.visit_entry(value.fresh(), item),
            Term::Merge(_) if self.closes_loop(value, &mut item) => {}
            _ if item.path.steps.is_empty() && values.without_thumb_bit(value) != value => {
                self.pending.push((values.without_thumb_bit(value), item));
            }
            // `Arguments` marks a plain string by an odd word in place of its array.
            _ if item.path.trust == Trust::Frozen && self.is_odd(value) => {}
            _ => {
                let parts = indexing::parts(self.pointers.program.image, values, value, |part| {
                    self.typed.describes(part)
                });
                let Some((&last, others)) = parts.split_last() else {
                    return self.lose(item, Cause::Untracked);
                };
                others
                    .iter()
                    .for_each(|&part| self.visit_part(part, item.clone()));
                self.visit_part(last, item);
            }
        }
    }

    /// Whether one load alone lies between `value` and the function pointer: the path's only step,
    /// or the load that `value` is.
    fn is_last_load(&self, value: Value, path: &Path) -> bool {
        match path.steps.len() {
            0 => matches!(self.flow.values[value], Term::Load { .. }),
            steps => steps == 1,
        }
    }

    fn is_odd(&self, value: Value) -> bool {
        let values = &self.flow.values;
        match values[value] {
            Term::Offset(base, 1) => values.scale(base) == Some(2),
            Term::Binary(Arithmetic::Or, a, b) => {
                [a, b].iter().any(|&bit| values.as_constant(bit) == Some(1))
            }
            _ => false,
        }
    }

    fn visit_load(&mut self, address: Value, width: u8, mut item: Item) {
        let program = self.pointers.program;
        // Memory that the code names outright and that the image lacks is a ROM or a peripheral.
        let outside = self
            .flow
            .values
            .as_constant(address)
            .filter(|&at| program.image.section_at(at).is_none());
        if let Some(address) = outside {
            self.lose(item, Cause::Outside(address));
        } else if width == 4 {
            item.path.steps.insert(
                0,
                Step {
                    offset: 0,
                    stride: 0,
                },
            );
            item.own_steps += 1;
            item.is_exact = self.flow.values.frame_offset(address).is_some();
            self.pending.push((address, item));
        } else {
            self.lose(item, Cause::Untracked);
        }
    }

    /// Whether the trace has come round a loop to this merge, and has nothing new to learn there.
    fn closes_loop(&mut self, merge: Value, item: &mut Item) -> bool {
        let length = item.path.steps.len();
        let mut first = item.path.steps.first().copied().unwrap_or(Step {
            offset: 0,
            stride: 0,
        });
        if let Some(&(_, earlier, earlier_length)) =
            item.merges.iter().rfind(|entry| entry.0 == merge.fresh())
        {
            if earlier_length != length {
                // A linked list.
                self.lose(item.clone(), Cause::Untracked);
                return true;
            }
            let stride = gcd(
                gcd(first.stride, earlier.stride),
                first.offset.abs_diff(earlier.offset),
            );
            if stride == earlier.stride && !merge.is_stale() {
                return true;
            }
            first = Step {
                offset: earlier.offset,
                stride,
            };
            item.path
                .steps
                .iter_mut()
                .take(1)
                .for_each(|step| *step = first);
        }
        item.merges.push((merge.fresh(), first, length));
        false
    }

    fn visit_part(&mut self, part: Part, mut item: Item) {
        let (mut offset, mut stride) = (part.offset, part.stride);
        if let Some(element) = self.origin.element.filter(|_| stride == ARGUMENT_SIZE) {
            (offset, stride) = (
                offset.wrapping_add_unsigned(u32::from(element) * ARGUMENT_SIZE),
                0,
            );
            self.trace.selects_element = true;
        }
        if part.is_guess {
            item.path.weaken(Trust::Partial);
        }
        match item.path.steps.first_mut() {
            Some(step) => {
                *step = Step {
                    offset: step.offset.wrapping_add(offset),
                    stride: gcd(step.stride, stride),
                }
            }
            None if (offset, stride) != (0, 0) => return self.lose(item, Cause::Untracked),
            None => {}
        }
        match part.pointer {
            Pointer::Value(pointer) => self.pending.push((pointer, item)),
            Pointer::Table(table) => self.visit_constant(table, item),
        }
    }

    /// The path starts at an entry register: in memory that this function wrote, or in its caller.
    fn visit_entry(&mut self, base: Value, mut item: Item) {
        let Term::Entry(register) = self.flow.values[base] else {
            return;
        };
        let Some(&step) = item.path.steps.first() else {
            return self.ask_caller(register, item);
        };
        let is_own_frame = register == SP && step.offset < 0;
        let state = &self.site.state;
        // An own load was resolved when it ran, unless its address was not known then.
        let was_resolved = item.own_steps > 0 && (!is_own_frame || item.is_exact);
        let stored = state.stored(base, step.offset, 4).filter(|_| !was_resolved);
        if let Some(stored) = stored {
            let mut next = item.after_load();
            next.path
                .weaken_if_stale(item.own_steps > 0 || item.path.trust == Trust::Written);
            if step.stride != 0 {
                next.path.weaken(Trust::Partial);
                self.lose(next.clone(), Cause::Untracked);
            }
            if next.path.trust == Trust::Frozen && next.path.steps.is_empty() {
                return self.collect_constants(stored, next);
            }
            self.pending.push((stored, next));
        } else if is_own_frame {
            let item = item.after_load();
            let cause = if item.path.steps.is_empty() && step.stride == 0 {
                Cause::Unwritten
            } else {
                Cause::Untracked
            };
            self.lose(item, cause);
        } else {
            // The callees' loads come after all that this function has written.
            let later_steps = item.path.steps.len() - item.own_steps;
            let reads_first = item.own_steps == 0 && state.may_have_changed(base, step.offset);
            if reads_first || state.has_written && later_steps > usize::from(item.own_steps == 0) {
                item.path.weaken(Trust::Written);
            }
            self.ask_caller(register, item);
        }
    }

    /// The last word of a frozen path. Its slot may also hold what other paths left there.
    fn collect_constants(&mut self, stored: Value, item: Item) {
        for value in self.flow.values.alternatives(stored) {
            match self.flow.values[value] {
                Term::Constant(constant) => self.trace.local.words.push((constant, item.evidence)),
                Term::Entry(_) => self.pending.push((value, item.clone())),
                Term::Load { address, .. }
                    if self
                        .flow
                        .values
                        .frame_offset(address)
                        .is_none_or(|at| at >= 0) =>
                {
                    self.pending.push((value, item.clone()));
                }
                _ => self.lose(item.clone(), Cause::Unwritten),
            }
        }
    }

    fn ask_caller(&mut self, register: Reg, item: Item) {
        // Callers add nothing to a waker, or to a doubtful pointer whose C type is known.
        let is_doubtful = matches!(item.path.trust, Trust::Stale | Trust::Partial);
        let is_settled = |hint: &Hint| match hint {
            Hint::Waker { .. } => true,
            Hint::Virtual { .. } => is_doubtful,
            Hint::Signature(own) => is_doubtful && !own.is_rust,
            Hint::Method { .. } | Hint::Formatter => false,
        };
        let longest = if item.path.is_formatting {
            LONGEST_PATH
        } else {
            LONGEST_QUERY
        };
        if item.hints.iter().any(is_settled) || item.path.steps.len() > longest {
            return self.lose(item, Cause::Untracked);
        }
        let query = (
            Query {
                register,
                path: item.path,
            },
            item.hints,
        );
        if !self.trace.queries.contains(&query) {
            self.trace.queries.push(query);
        }
    }

    pub(super) fn function(&self) -> &Function {
        &self.pointers.program.functions[self.origin.function]
    }

    pub(super) fn lose(&mut self, mut item: Item, cause: Cause) {
        let is_formatter = self.function().is_formatter();
        hints::tidy(&mut item.hints);
        self.trace.local.unknowns.push(Unknown {
            cause,
            hints_are_from_callee: false,
            former: item.former,
            slot: item.path.slot().max(item.last_slot),
            may_be_formatter: item.path.steps.len() > 2 && is_formatter,
            hints: item.hints,
        });
    }
}
