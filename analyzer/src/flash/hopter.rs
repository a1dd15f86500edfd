//! What the original Hopter compiler adds to functions: stack checks and drop instrumentation.

use super::Cause;
use super::listing::{Line, Listing};
use crate::image::Image;
use crate::thumb::{self, Access, Arithmetic, Op, Operand};

/// Two halfwords follow the `svc` that asks for more stack. No mapping symbol marks them.
pub(super) const OPERAND_BYTES: u32 = 4;
/// The longest check, that of ARMv6-M for a large frame, has 13 instructions.
const LONGEST_CHECK: usize = 16;

/// The words that each task has: its stack limit, then those that a drop uses.
const TASK_WORDS: u32 = 0x2000_0000;
const DROP_WORDS: std::ops::RangeInclusive<u32> = TASK_WORDS + 4..=TASK_WORDS + 12;
/// r0 to r3, r12 and lr.
const SCRATCH: u16 = 0x500F;

/// Whether the lines end in `bge body; svc #254` or `#255`.
pub(super) fn ends_with_request(lines: &[Line]) -> bool {
    let [.., branch, request] = lines else {
        return false;
    };
    let skips_operands = Op::Branch {
        target: request.range.end.wrapping_add(OPERAND_BYTES),
        conditional: true,
    };
    matches!(request.op, Some(Op::SupervisorCall(254..))) && branch.op == Some(skips_operands)
}

pub(super) fn mark(image: &Image<'_>, listing: &mut Listing) {
    let lines = &listing.0;
    let request = (2..=lines.len().min(LONGEST_CHECK)).find(|&n| ends_with_request(&lines[..n]));
    // Any other firmware has ordinary variables at the start of RAM.
    if image.symbols.named("HopterReset").is_some() {
        for index in drop_guards(image, &listing.0) {
            listing.0[index].cause = Cause::DropGuards;
        }
    }
    if let Some(count) = request {
        let body = listing.0[count - 1].range.end.saturating_add(OPERAND_BYTES);
        let check = listing.within(&(0..body));
        for line in &mut listing.0[check] {
            line.cause = Cause::StackGuards;
        }
    }
}

#[derive(Clone)]
enum Known {
    Nothing,
    /// With the lines that formed it.
    Constant(u32, Vec<usize>),
    DropWord,
}

/// Inlining leaves the instrumentation no fixed shape, so this finds each access to a drop's words,
/// the lines that form its operands, and those that test or call what it loads.
fn drop_guards(image: &Image<'_>, lines: &[Line]) -> Vec<usize> {
    let mut found = Vec::new();
    let mut registers = [const { Known::Nothing }; 16];
    for (index, line) in lines.iter().enumerate() {
        let constant = |operand| match operand {
            Operand::Immediate(value) => Some((value, Vec::new())),
            Operand::Register(from) | Operand::Shifted(from, ..) => {
                let Known::Constant(value, lines) = &registers[usize::from(from)] else {
                    return None;
                };
                let value = match operand {
                    Operand::Shifted(_, shift, by) => shift.apply(*value, by.into()),
                    _ => *value,
                };
                Some((value, lines.clone()))
            }
        };
        let combine = |op: Arithmetic, a, b| {
            let ((a, first), (b, second)) = constant(a).zip(constant(b))?;
            (first.len() + second.len() < LONGEST_CHECK).then_some(())?;
            Some((op.apply(a, b), [first, second].concat()))
        };
        let drop_word = |access: Access| {
            combine(
                Arithmetic::Add,
                Operand::Register(access.base),
                access.offset,
            )
            .filter(|(address, _)| DROP_WORDS.contains(address))
        };
        let formed = |result: Option<(u32, Vec<usize>)>| match result {
            Some((value, lines)) => Known::Constant(value, [lines, vec![index]].concat()),
            None => Known::Nothing,
        };
        let (written, known) = match line.op.unwrap_or(Op::Nothing) {
            Op::Move(to, from) => (1 << to, formed(constant(from))),
            Op::Compute(op, to, a, b) => (1 << to, formed(combine(op, a, b))),
            Op::MoveTop(to, high) => {
                let high = Operand::Immediate(u32::from(high) << 16);
                let whole = combine(Arithmetic::Or, Operand::Register(to), high);
                (1 << to, formed(whole))
            }
            Op::Load(access) if let Some((_, forming)) = drop_word(access) => {
                found.extend(forming.into_iter().chain([index]));
                found.extend(test_after(lines, index));
                (1 << access.register, Known::DropWord)
            }
            Op::Load(access) => {
                let literal = line.literal().and_then(|at| image.word(at));
                let known = formed(literal.map(|value| (value, Vec::new())));
                (1 << access.register, known)
            }
            Op::Store(access) if let Some((_, forming)) = drop_word(access) => {
                let stored = constant(Operand::Register(access.register));
                found.extend(stored.into_iter().flat_map(|(_, lines)| lines));
                found.extend(forming.into_iter().chain([index]));
                continue;
            }
            Op::CallRegister(target) | Op::BranchRegister(target) => {
                let is_deferred = matches!(registers[usize::from(target)], Known::DropWord);
                found.extend(is_deferred.then_some(index));
                (SCRATCH, Known::Nothing)
            }
            Op::Call(_) => (SCRATCH, Known::Nothing),
            Op::Clobber(mask) => (mask, Known::Nothing),
            Op::LoadBlock(block) if block.base != thumb::SP => (block.registers, Known::Nothing),
            _ => continue,
        };
        for register in thumb::registers(written) {
            registers[usize::from(register)] = known.clone();
        }
    }
    found
}

/// The comparison and the conditional branch that follow a line, if they do.
fn test_after(lines: &[Line], index: usize) -> std::ops::Range<usize> {
    let compares = lines.get(index + 1).is_some_and(|line| line.is_comparison);
    let branch = index + 1 + usize::from(compares);
    match lines.get(branch).and_then(|line| line.op) {
        Some(Op::Branch {
            conditional: true, ..
        }) => index + 1..branch + 1,
        _ => 0..0,
    }
}
