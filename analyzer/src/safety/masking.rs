//! The instructions that mask interrupts, charged to the code that asks for it.

use std::collections::BTreeSet;

use super::code::{self, Line};
use super::results::{Mask, MaskRegister};
use super::scene::{Layer, Scene};
use crate::flow::Term;
use crate::functions::FunctionId;
use crate::names;
use crate::thumb::Op;

/// These only wrap the instruction. The choice to mask is their caller's.
const WRAPPING_CRATES: [&str; 3] = ["core", "cortex_m", "critical_section"];
const WRAPPING_FUNCTIONS: [&str; 14] = [
    "_critical_section_1_0_acquire",
    "_critical_section_1_0_release",
    "__cpsid",
    "__basepri_w",
    "__basepri_max",
    "__disable_irq",
    "__disable_fault_irq",
    "__set_BASEPRI",
    "__set_BASEPRI_MAX",
    "__set_FAULTMASK",
    "__set_PRIMASK",
    "ulPortRaiseBASEPRI",
    "vPortRaiseBASEPRI",
    "vPortSetBASEPRI",
];

pub(super) fn gather(scene: &Scene<'_>) -> Vec<Mask> {
    let mut masks = Vec::new();
    for id in scene.reached() {
        let lines = code::list(scene.program.image, scene.function(id).range.clone());
        for (index, line) in lines.iter().enumerate() {
            let Some(register) = written(line) else {
                continue;
            };
            if only_restores(scene, id, &lines, line) {
                continue;
            }
            let stretch = straight_stretch(&lines[index + 1..], register);
            masks.extend(
                askers(scene, id, line.address)
                    .into_iter()
                    .map(|(id, address)| Mask {
                        place: scene.place_in(id, scene.nodes(id), address, is_wrapper),
                        register,
                        instructions: stretch.map(|length| length as u32),
                    }),
            );
        }
    }
    masks.sort_by_key(|mask| mask.place.address);
    masks.dedup_by_key(|mask| (mask.place.address, mask.register));
    masks
}

fn is_wrapper(layer: &Layer) -> bool {
    let name = names::without_clone_suffix(&layer.hop.function);
    layer.is_in(&WRAPPING_CRATES)
        || WRAPPING_FUNCTIONS.contains(&name)
        || name.starts_with("OUTLINED_FUNCTION")
}

/// The instruction itself, or else the nearest calls from code that is no wrapper.
fn askers(scene: &Scene<'_>, id: FunctionId, address: u32) -> Vec<(FunctionId, u32)> {
    let (mut found, mut pending) = (Vec::new(), vec![(id, address)]);
    let mut wrappers = BTreeSet::new();
    while let Some((id, address)) = pending.pop() {
        let is_reached = |&&(caller, _): &&(FunctionId, usize)| !scene.nodes(caller).is_empty();
        let callers: Vec<_> = scene
            .program
            .callers(id)
            .iter()
            .filter(is_reached)
            .collect();
        if callers.is_empty() || !scene.layers(id, address).iter().all(is_wrapper) {
            found.push((id, address));
        } else if wrappers.insert(id) {
            let site = |&(caller, site): &(FunctionId, usize)| {
                (caller, scene.program.flow(caller).sites[site].address)
            };
            pending.extend(callers.into_iter().map(site));
        }
    }
    found
}

/// The register of a `SYSm` number.
fn special(number: u8) -> Option<MaskRegister> {
    match number {
        16 => Some(MaskRegister::Primask),
        17 | 18 => Some(MaskRegister::Basepri),
        19 => Some(MaskRegister::Faultmask),
        _ => None,
    }
}

/// The register of a `cpsid` or `cpsie`.
fn of_cps(line: &Line) -> MaskRegister {
    const F: u32 = 1 << 16;
    match line.bits & F {
        0 => MaskRegister::Primask,
        _ => MaskRegister::Faultmask,
    }
}

fn written(line: &Line) -> Option<MaskRegister> {
    match line.op {
        Op::DisableInterrupts => Some(of_cps(line)),
        Op::WriteSpecial(number, _) => special(number),
        _ => None,
    }
}

/// Whether it writes 0, or what an `mrs` has read from the same register.
fn only_restores(scene: &Scene<'_>, id: FunctionId, lines: &[Line], line: &Line) -> bool {
    const MRS: u32 = 0xF3EF;
    let (flow, Op::WriteSpecial(number, source)) = (scene.program.flow(id), line.op) else {
        return false;
    };
    let reads_it = |own: &Line| own.bits >> 16 == MRS && special(own.bits as u8) == special(number);
    let restores = |value| match flow.values[value] {
        Term::Constant(constant) => constant == 0,
        Term::Opaque(origin) if let Some(at) = origin.as_result() => {
            code::position(lines, at).is_some_and(|index| reads_it(&lines[index]))
        }
        _ => false,
    };
    let value = flow.history.value_at(line.address, source);
    value.is_some_and(|value| flow.values.alternatives(value).into_iter().all(restores))
}

/// How many instructions come before the next write to `register`, if none of them calls, loops
/// or leaves. A branch may skip some of them, or that write alone.
fn straight_stretch(lines: &[Line], register: MaskRegister) -> Option<usize> {
    const CPSIE: u32 = 0xB66;
    let mut furthest = 0;
    for (count, line) in lines.iter().enumerate() {
        let lifts = match line.op {
            Op::WriteSpecial(..) => written(line) == Some(register),
            _ => line.bits >> 20 == CPSIE && of_cps(line) == register,
        };
        match line.op {
            _ if lifts => return (furthest <= line.end).then_some(count),
            Op::Branch { target, .. } if target > line.address => furthest = furthest.max(target),
            Op::Branch { .. } | Op::SupervisorCall(_) | Op::Breakpoint => return None,
            _ if line.is_call() || line.leaves() || line.switches() => return None,
            _ => {}
        }
    }
    None
}
