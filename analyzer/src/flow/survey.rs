//! One quick sweep over a function's bytes, before the walk.

use crate::functions::Function;
use crate::image::Image;
use crate::thumb::{self, Access, Op, PC};

#[derive(Debug, Clone, Default)]
pub(super) struct Survey {
    /// The targets of direct branches and calls, sorted. They only order the work.
    pub targets: Vec<u32>,
    /// Whether any instruction could return or leave. A recursive call has no summary to go by,
    /// and the code after a call to a function like `panic` belongs to another path.
    pub may_return: bool,
}

pub(super) fn survey(image: &Image<'_>, function: &Function) -> Survey {
    let mut survey = Survey {
        targets: Vec::new(),
        may_return: !function.has_size,
    };
    let (mut address, mut runs_off_end) = (function.address(), true);
    while address < function.range.end {
        if let Some(end) = image.symbols.end_of_data(address) {
            address = end;
            continue;
        }
        let end = image.symbols.start_of_data(address).min(function.range.end);
        let mut bytes = image.bytes_at(address);
        while address < end {
            let instruction = thumb::decode(bytes, address);
            let (op, length) =
                instruction.map_or((Op::Unknown, end - address), |own| (own.op, own.length));
            match op {
                // Unoptimised code is full of branches to the next instruction.
                Op::Branch { target, .. } if target == address + length && target < end => {}
                Op::Branch { target, .. } | Op::Call(target) => survey.targets.push(target),
                _ => {}
            }
            survey.may_return |= may_leave(op, function);
            if !matches!(op, Op::Nothing | Op::Move(8, _)) {
                runs_off_end = !matches!(
                    op,
                    Op::Call(_)
                        | Op::CallRegister(_)
                        | Op::Trap
                        | Op::Branch {
                            conditional: false,
                            ..
                        }
                );
            }
            bytes = bytes.get(length as usize..).unwrap_or_default();
            address += length;
        }
    }
    survey.may_return |= runs_off_end;
    survey.targets.sort_unstable();
    survey.targets.dedup();
    survey
}

fn may_leave(op: Op, function: &Function) -> bool {
    match op {
        Op::Branch { target, .. } => !function.range.contains(&target),
        Op::LoadBlock(block) => block.registers >> PC == 1,
        Op::Move(PC, _) | Op::Compute(_, PC, ..) | Op::Load(Access { register: PC, .. }) => true,
        Op::BranchRegister(_) | Op::Unknown => true,
        _ => false,
    }
}
