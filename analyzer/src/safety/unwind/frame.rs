//! Runs an entry's opcodes on the frame that the function's own code has built at a call.

use std::collections::BTreeMap;

use crate::ehabi::{Opcode, Table};
use crate::flow::{Flow, Site, Value};
use crate::functions::FunctionId;
use crate::program::Program;
use crate::safety::code;
use crate::thumb::{self, LR, Op, PC, SP};

/// The FPU's registers that a call preserves.
const PRESERVED_DOUBLES: std::ops::Range<u8> = 8..16;

/// Where each of those is saved, from the entry SP.
pub(super) type Floats = BTreeMap<u8, i32>;

/// The flow follows core registers only, so these come from the `vpush` instructions.
pub(super) fn saved_floats(program: &Program<'_>, id: FunctionId) -> Floats {
    const VPUSH_DOUBLES: (u32, u32) = (0xFFBF_0F00, 0xED2D_0B00);
    let (flow, mut floats) = (program.flow(id), Floats::new());
    if !flow.uses_fpu {
        return floats;
    }
    for line in code::list(program.image, program.functions[id].range.clone()) {
        let sp = flow.history.value_at(line.address, SP);
        if let Op::StoreBlock(block) = line.op
            && line.bits & VPUSH_DOUBLES.0 == VPUSH_DOUBLES.1
            && let Some(top) = sp.and_then(|sp| flow.values.frame_offset(sp))
        {
            let first = (line.bits >> 18 & 0x10 | line.bits >> 12 & 0xF) as u8;
            floats.extend((first..).zip((top.saturating_add(block.start)..top).step_by(8)));
        }
    }
    floats.retain(|number, _| PRESERVED_DOUBLES.contains(number));
    floats
}

/// How the table fails to give the caller its registers back, if it does.
///
/// The code after a call that never returns is also walked in a state in which it never runs, so
/// it is enough that the table fits one of the `sites`.
pub(super) fn misfit(
    flow: &Flow,
    sites: &[&Site],
    table: &Table,
    floats: &Floats,
) -> Option<String> {
    let outcomes = sites
        .iter()
        .map(|site| replay(flow, site, table, floats).err());
    outcomes.collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn replay(flow: &Flow, site: &Site, table: &Table, floats: &Floats) -> Result<(), String> {
    let mut registers = site.state.registers.map(Some);
    // The call itself has overwritten it.
    registers[usize::from(LR)] = None;
    let (mut vsp, mut pc, mut doubles) = (-site.depth, None, Floats::new());
    for (opcode, bytes) in table.decoded() {
        match opcode {
            Opcode::Adjust(bytes) => vsp = vsp.wrapping_add(bytes),
            Opcode::Restore(register) => {
                let value = registers[usize::from(register)];
                vsp = value.and_then(|value| flow.values.frame_offset(value)).ok_or_else(|| {
                    format!("the table takes SP from r{register}, which does not point into the frame")
                })?;
            }
            Opcode::Pop(mask) => {
                for register in thumb::registers(mask) {
                    let value = site
                        .state
                        .stored(Value::entry(SP), vsp, 4)
                        .map(Value::fresh);
                    match register {
                        PC => pc = Some(value),
                        _ => registers[usize::from(register)] = value,
                    }
                    vsp = vsp.wrapping_add(4);
                }
                if mask & 1 << SP != 0 {
                    let popped = registers[usize::from(SP)];
                    vsp = popped
                        .and_then(|own| flow.values.frame_offset(own))
                        .unwrap_or(vsp);
                }
            }
            Opcode::PopDoubles {
                first,
                count,
                padded,
            } => {
                for number in first..first + count {
                    doubles.extend(PRESERVED_DOUBLES.contains(&number).then_some((number, vsp)));
                    vsp = vsp.wrapping_add(8);
                }
                vsp = vsp.wrapping_add(4 * i32::from(padded));
            }
            Opcode::PopAuthentication => vsp = vsp.wrapping_add(4),
            Opcode::Modifier => {}
            Opcode::Refuse => return Ok(()),
            Opcode::Invalid => return Err(format!("the opcode {bytes:02x?} is not valid")),
        }
    }
    if vsp != 0 {
        let undone = i64::from(site.depth) + i64::from(vsp);
        return Err(format!(
            "the table frees {undone} B of stack, but the code holds {} B",
            site.depth
        ));
    }
    // Where SP was lost, later stores may only seem to have hit the saved registers.
    if !flow.obstacles.is_empty() {
        return Ok(());
    }
    if pc.unwrap_or(registers[usize::from(LR)]) != Some(Value::entry(LR)) {
        return Err("the table does not find the return address".to_owned());
    }
    let is_restored =
        |&own: &u8| registers[usize::from(own)].map(Value::fresh) == Some(Value::entry(own));
    if let Some(register) = (4..12).find(|register| !is_restored(register)) {
        return Err(format!(
            "the table does not give the caller its r{register} back"
        ));
    }
    let saved = |number: &u8| floats.get(number).filter(|&&offset| offset >= -site.depth);
    match PRESERVED_DOUBLES
        .into_iter()
        .find(|own| saved(own) != doubles.get(own))
    {
        Some(number) => Err(format!(
            "the table does not give the caller its d{number} back"
        )),
        None => Ok(()),
    }
}
