//! Every place that holds a function's address. The linker's relocations say where to look, and
//! the bytes say what is there now.

use object::elf::{R_ARM_ABS32, R_ARM_THM_MOVT_ABS, R_ARM_THM_MOVW_ABS_NC};

use super::survey::{Form, Pointer};
use crate::image::code_address;
use crate::program::Program;
use crate::thumb::{self, Op, Operand};

/// Those that lead straight to their function, and not to a guard.
pub(super) fn unguarded(program: &Program<'_>) -> Vec<Pointer> {
    let image = program.image;
    let pointer = |relocation: &crate::image::Relocation| {
        let place = relocation.place;
        let op = || Some(thumb::decode(image.bytes_at(place), place)?.op);
        let (form, value) = match relocation.kind {
            R_ARM_ABS32 => (Form::Word, image.word(place)?),
            R_ARM_THM_MOVW_ABS_NC => {
                let low = Operand::Immediate(relocation.symbol & 0xFFFF);
                matches!(op()?, Op::Move(_, own) if own == low).then_some(())?;
                (Form::LowHalf, relocation.symbol)
            }
            R_ARM_THM_MOVT_ABS => {
                let high = (relocation.symbol >> 16) as u16;
                matches!(op()?, Op::MoveTop(_, own) if own == high).then_some(())?;
                (Form::HighHalf, relocation.symbol)
            }
            _ => return None,
        };
        let function = program.functions.pointed_to(value)?;
        let is_direct = program.functions[function].address() == code_address(value);
        // A handler is on the main stack, where guards do nothing.
        (is_direct && !program.vectors.range.contains(&place)).then_some(Pointer {
            function: function.index(),
            place,
            form,
        })
    };
    image.relocations.iter().filter_map(pointer).collect()
}
