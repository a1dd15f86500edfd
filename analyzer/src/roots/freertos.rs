//! FreeRTOS. A task is a function that is passed to `xTaskCreate` or `xTaskCreateStatic`.

use super::{EXCEPTION_FRAME, Reserve, Seed};
use crate::Architecture;
use crate::functions::FunctionId;
use crate::pointers::{Argument, Pointers, lift};
use crate::program::Program;

/// The function, the name, the depth in words and the priority. Both calls take them alike.
const ARGUMENTS: [Argument; 4] = [
    Argument::Register(0),
    Argument::Register(1),
    Argument::Register(2),
    Argument::Stack(0),
];
/// The kernel rounds the top of a stack down to 8 bytes, from one word below its end.
const LOST_TO_ALIGNMENT: u32 = 8;

pub(super) fn find(program: &Program<'_>, pointers: &Pointers<'_>) -> Vec<Seed> {
    // A copy that the compiler specialised has other parameters, and is not matched.
    let creators = program.functions.select(|function| {
        function.any_name(|name| ["xTaskCreate", "xTaskCreateStatic"].contains(&name))
    });
    let task = |[entry, name, words, priority]: [Option<u32>; 4]| {
        let function = program.functions.pointed_to(entry?)?;
        let name = name
            .filter(|&name| name != 0)
            .and_then(|name| program.image.text_at(name))
            .filter(|name| !name.is_empty());
        let name = name.unwrap_or(program.functions[function].name().into());
        let limit = words.and_then(|words| words.checked_mul(4));
        Some(Seed {
            priority,
            limit,
            ..Seed::thread(name, function, reserve(program))
        })
    };
    creators
        .into_iter()
        .flat_map(|creator| lift(pointers, creator, ARGUMENTS))
        .filter_map(task)
        .collect()
}

/// Tasks that are created from a table, or by an inlined call. They are the `void (void *)`
/// functions whose address is taken and that nothing calls.
pub(super) fn left_over(
    program: &Program<'_>,
    pointers: &Pointers<'_>,
    is_reached: impl Fn(FunctionId) -> bool,
) -> Vec<Seed> {
    if program
        .image
        .symbols
        .first_of(&["pxCurrentTCB", "pxCurrentTCBs"])
        .is_none()
    {
        return Vec::new();
    }
    let is_task = |id: FunctionId| {
        let fits = |signature: &crate::debug::Signature| {
            signature.result.size == 0
                && signature
                    .parameters
                    .iter()
                    .map(|own| own.type_name.as_str())
                    .eq(["void*"])
        };
        let signatures = program.debug.signatures(program.functions[id].address());
        let never_returns = !program.flow(id).summary.returns()
            && !program.functions[id].is_one_of(&["prvTaskExitError"]);
        pointers.is_address_taken(id)
            && !is_reached(id)
            && (signatures.iter().any(fits) || signatures.is_empty() && never_returns)
    };
    program
        .functions
        .iter()
        .filter(|&(id, _)| is_task(id))
        .map(|(id, function)| Seed::thread(function.name(), id, reserve(program)))
        .collect()
}

/// An exception frame, and the registers that PendSV saves below it in the GCC ports.
pub(super) fn reserve(program: &Program<'_>) -> Reserve {
    const HIGH_FPU_REGISTERS: u32 = 64;
    let saved = match program.image.architecture() {
        Architecture::V7M => 32,
        Architecture::V6M | Architecture::V7EM => 36,
        // With PSPLIM, the secure context and CONTROL.
        _ => 48,
    };
    let switch = Reserve {
        without_fpu: saved,
        with_fpu: saved + HIGH_FPU_REGISTERS,
    };
    EXCEPTION_FRAME
        .plus(switch)
        .plus(Reserve::fixed(LOST_TO_ALIGNMENT))
}
