//! Reset and the exception handlers.

use super::{EXCEPTION_FRAME, Reserve, Seed, Urgency, priorities};
use crate::RootKind;
use crate::functions::FunctionId;
use crate::program::Program;
use crate::vectors::{HARD_FAULT, NMI, RESET};

/// Secure code that Non-secure code preempts also stacks r4 to r11, s16 to s31 and a signature.
const SECURE_EXCEPTION_FRAME: u32 = 212;

/// One root for each function in the vector table, however many slots it fills.
pub(super) fn find(program: &Program<'_>) -> Vec<Seed> {
    let (stored, reserve) = (priorities::stored(program), exception_frame(program));
    let mut seeds: Vec<Seed> = Vec::new();
    for &(number, function) in &program.vectors.handlers {
        let kind = if number == RESET {
            RootKind::Reset
        } else {
            RootKind::Handler
        };
        match seeds
            .iter_mut()
            .find(|seed| seed.function == function && seed.kind == kind)
        {
            Some(seed) => seed.exceptions.push(number),
            None => seeds.push(Seed {
                exceptions: vec![number],
                ..Seed::new(program.functions[function].name(), kind, function)
            }),
        }
    }
    for seed in seeds
        .iter_mut()
        .filter(|seed| seed.kind == RootKind::Handler)
    {
        let is_default = seed.exceptions.len() > 1 && is_default(program, seed.function);
        let urgency = |&number: &u16| match (number, stored.get(&number)) {
            _ if is_default => Urgency::Unexpected,
            (NMI | HARD_FAULT, _) => Urgency::Fixed(number),
            (_, Some(&value)) => Urgency::Stored(value),
            (_, None) => Urgency::Unknown(number),
        };
        seed.urgencies = seed.exceptions.iter().map(urgency).collect();
        seed.urgencies.sort_unstable();
        seed.urgencies.dedup();
        if let [Urgency::Stored(value)] = seed.urgencies[..] {
            seed.priority = Some(value.into());
        }
        seed.reserve = reserve;
    }
    seeds
}

/// A handler that the program installs at run time.
pub(super) fn outside_table(program: &Program<'_>, function: FunctionId) -> Seed {
    // It needs a number of its own, past those of real exceptions.
    let urgencies = vec![Urgency::Unknown(function.index() as u16 | 0x8000)];
    Seed {
        reserve: exception_frame(program),
        urgencies,
        ..Seed::new(
            program.functions[function].name(),
            RootKind::Handler,
            function,
        )
    }
}

fn is_default(program: &Program<'_>, function: FunctionId) -> bool {
    let is_named_so = |name: &str| {
        ["default", "dummy", "unused", "unhandled", "null_handler"]
            .iter()
            .any(|word| name.to_lowercase().contains(word))
    };
    !program.flow(function).summary.returns() || program.functions[function].any_name(is_named_so)
}

/// A handler's frame depends on the code that it interrupts, which may be any.
fn exception_frame(program: &Program<'_>) -> Reserve {
    let any = |test: fn(&crate::flow::Flow) -> bool| program.flows().any(|(_, flow)| test(flow));
    Reserve::fixed(
        match (any(|flow| flow.is_secure_entry), any(|flow| flow.uses_fpu)) {
            (true, _) => SECURE_EXCEPTION_FRAME,
            (false, true) => EXCEPTION_FRAME.with_fpu,
            (false, false) => EXCEPTION_FRAME.without_fpu,
        },
    )
}
