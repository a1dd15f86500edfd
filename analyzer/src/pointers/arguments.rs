//! The constants that a function's values take, over all its callers.

use rustc_hash::FxHashSet;

use super::Pointers;
use crate::flow::{Flow, Site, Term, Value};
use crate::functions::FunctionId;
use crate::thumb::{Reg, SP};

const MOST_ROWS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Argument {
    Constant(u32),
    /// One of the function's own values.
    Value(Value),
    Register(Reg),
    /// At this offset from the entry SP.
    Stack(i32),
    Unknown,
}

/// The combinations of constants that `arguments` can be in `function`: one row for each chain of
/// direct calls that supplies them. `None` stands for anything.
pub(crate) fn lift<const N: usize>(
    pointers: &Pointers<'_>,
    function: FunctionId,
    arguments: [Argument; N],
) -> Vec<[Option<u32>; N]> {
    let program = pointers.program;
    let (mut rows, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![(function, arguments)];
    while let Some((function, row)) = pending.pop() {
        if !seen.insert((function, row)) {
            continue;
        }
        let flow = program.flow(function);
        let known = row.map(|argument| {
            if let Argument::Constant(constant) = argument {
                Some(constant)
            } else {
                None
            }
        });
        let own = row.iter().enumerate().find_map(|(at, &own)| {
            if let Argument::Value(value) = own {
                Some((at, value))
            } else {
                None
            }
        });
        if seen.len() > MOST_ROWS {
            rows.push(known);
        } else if let Some((at, value)) = own {
            for value in flow.values.alternatives(value) {
                let mut row = row;
                row[at] = classify(flow, value);
                pending.push((function, row));
            }
        } else if row
            .iter()
            .any(|argument| matches!(argument, Argument::Register(_) | Argument::Stack(_)))
        {
            let callers = program.callers(function);
            rows.extend(
                (callers.is_empty() || pointers.is_address_taken(function)).then_some(known),
            );
            for &(caller, site) in callers {
                let flow = program.flow(caller);
                pending.push((
                    caller,
                    row.map(|argument| in_caller(flow, &flow.sites[site], argument)),
                ));
            }
        } else {
            rows.push(known);
        }
    }
    rows.sort_unstable();
    rows.dedup();
    rows
}

fn classify(flow: &Flow, value: Value) -> Argument {
    match flow.values[value] {
        _ if value.is_stale() => Argument::Unknown,
        Term::Constant(constant) => Argument::Constant(constant),
        Term::Entry(register) if register != SP => Argument::Register(register),
        Term::Load {
            address,
            width: 4,
            after_write: false,
        } => flow
            .values
            .frame_offset(address)
            .map_or(Argument::Unknown, Argument::Stack),
        _ => Argument::Unknown,
    }
}

fn in_caller(flow: &Flow, site: &Site, argument: Argument) -> Argument {
    match argument {
        Argument::Register(register) => Argument::Value(site.state.register(register)),
        Argument::Stack(offset) => {
            let (frame, offset) = (Value::entry(SP), offset.wrapping_sub(site.depth));
            let is_forwarded = offset >= 0 && !site.state.may_have_changed(frame, offset);
            match site.state.stored(frame, offset, 4) {
                Some(value)
                    if matches!(flow.values[value], Term::Constant(_)) || !value.is_stale() =>
                {
                    Argument::Value(value.fresh())
                }
                None if is_forwarded => Argument::Stack(offset),
                _ => Argument::Unknown,
            }
        }
        other => other,
    }
}
