//! The pointer types that a C function is cast to: those of the places that receive its address.

use std::rc::Rc;

use super::indexing::{self, Pointer};
use super::taken::Holder;
use super::{Hint, Pointers, Step, hints};
use crate::debug::Signature;
use crate::flow::{Callee, Flow, Term, Value};
use crate::functions::FunctionId;

impl Pointers<'_> {
    /// The types of the variables, members and parameters that are given `function`.
    pub(super) fn held_as(&self, function: FunctionId) -> Vec<Rc<Signature>> {
        let mut found = Vec::new();
        let pointer = self.program.functions[function].address() | 1;
        for &holder in self.references.to(function) {
            match holder {
                Holder::Data(address) => self.hints_for_static(address, &[], &mut found),
                Holder::Code(user) => self.hints_for_uses(user, pointer, &mut found),
            }
        }
        hints::tidy(&mut found);
        let signature = |hint| match hint {
            Hint::Signature(signature) => Some(signature),
            _ => None,
        };
        found.into_iter().filter_map(signature).collect()
    }

    fn hints_for_uses(&self, user: FunctionId, pointer: u32, found: &mut Vec<Hint>) {
        let flow = self.program.flow(user);
        let may_be_pointer = |value| {
            let mut alternatives = flow.values.alternatives(value).into_iter();
            alternatives.any(|own| flow.values[own] == Term::Constant(pointer))
        };
        for site in &flow.sites {
            let Callee::Known(callee) = site.callee else {
                continue;
            };
            for (register, &argument) in (0..).zip(site.arguments()) {
                if may_be_pointer(argument) {
                    self.hints_in(callee, Value::entry(register), &[], found);
                }
            }
        }
        for access in flow.history.frame_accesses() {
            if flow.values[access.value] == Term::Constant(pointer) {
                self.hints_in(user, access.value, &[], found);
            }
        }
        for store in flow.stores.iter().filter(|own| may_be_pointer(own.value)) {
            self.hints_for_place(user, flow, store.address, found);
        }
    }

    /// Adds the types of the word at `address`, which is one of the values of `user`.
    fn hints_for_place(
        &self,
        user: FunctionId,
        flow: &Flow,
        address: Value,
        found: &mut Vec<Hint>,
    ) {
        const MOST_PARTS: usize = 16;
        const LOAD: Step = Step {
            offset: 0,
            stride: 0,
        };
        // A pointer, the step from it to a word, and the steps from that word to the place.
        let mut pending = vec![(Pointer::Value(address), LOAD, Vec::new())];
        for _ in 0..MOST_PARTS {
            let Some((pointer, step, rest)) = pending.pop() else {
                break;
            };
            let base = match pointer {
                Pointer::Table(base) => base,
                Pointer::Value(value) if let Term::Constant(base) = flow.values[value] => base,
                Pointer::Value(value) => {
                    let steps = [&[step], &rest[..]].concat();
                    self.hints_in(user, value, &steps, found);
                    if let Term::Load { address, .. } = flow.values[value] {
                        pending.push((Pointer::Value(address), LOAD, steps));
                    }
                    let parts = indexing::parts(self.program.image, &flow.values, value, |_| false);
                    pending.extend(parts.iter().map(|part| {
                        let offset = step.offset.wrapping_add(part.offset);
                        let stride = indexing::gcd(step.stride, part.stride);
                        (part.pointer, Step { offset, stride }, rest.clone())
                    }));
                    continue;
                }
            };
            self.hints_for_static(base.wrapping_add_signed(step.offset), &rest, found);
        }
    }

    fn hints_in(&self, function: FunctionId, value: Value, steps: &[Step], found: &mut Vec<Hint>) {
        let entry = self.program.functions[function].address();
        self.hints_for_value(&self.typed_values(function), value, entry, steps, found);
    }
}
