//! Which calls are made while one of our kernel's spin locks is held.
//!
//! Taking and releasing a lock are single stores, nearly always inlined, which DWARF tells from
//! others. A call is under the lock if the one leads to it and it leads to the other. Asking for
//! both keeps out the branch on which `try_lock` has failed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{self, Line};
use super::scene::Scene;
use crate::ehabi::{self, LandingPad};
use crate::functions::FunctionId;
use crate::thumb::Op;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Takes,
    Releases,
}

/// Whether the function takes or releases a spin lock.
pub(super) fn is_protocol(name: &str) -> bool {
    name.starts_with("<hopter::sync::spin::Flag as hopter::sync::lock::Protocol>::")
}

/// Each as a function and the index of a site.
pub(super) fn calls_under_lock(scene: &Scene<'_>) -> Vec<(FunctionId, usize)> {
    let (program, pads) = (scene.program, ehabi::landing_pads(scene.program.image));
    let (mut of_functions, mut found) = (FxHashMap::default(), Vec::new());
    for &id in program
        .bottom_up
        .iter()
        .filter(|&&id| !scene.nodes(id).is_empty())
    {
        let lines = code::list(program.image, scene.function(id).range.clone());
        let effect = |line: &Line| match line.op {
            Op::Store(_) | Op::StoreExclusive(..) => effect_of_store(scene, id, line.address),
            Op::Call(target) | Op::Branch { target, .. } => of_functions.get(&target).copied(),
            _ => None,
        };
        let effects: Vec<_> = lines.iter().map(effect).collect();
        if effects.iter().all(Option::is_none) {
            continue;
        }
        let next = successors(scene, &lines, &pads);
        let normal = flood([0], |index| next[index].normal.clone());
        let has = |effect| normal.iter().any(|&index| effects[index] == Some(effect));
        match (has(Effect::Takes), has(Effect::Releases)) {
            (true, false) => of_functions.insert(lines[0].address, Effect::Takes),
            (false, true) => of_functions.insert(lines[0].address, Effect::Releases),
            _ => None,
        };
        let held = held(&next, &effects);
        for (index, site) in program.flow(id).sites.iter().enumerate() {
            let line = code::position(&lines, site.address);
            found.extend(line.filter(|line| held.contains(line)).map(|_| (id, index)));
        }
    }
    found
}

fn effect_of_store(scene: &Scene<'_>, id: FunctionId, address: u32) -> Option<Effect> {
    let is_in = |method| {
        scene.is_within(id, address, |name| {
            is_protocol(name) && name.ends_with(method)
        })
    };
    let takes = is_in("::try_acquire").then_some(Effect::Takes);
    takes.or_else(|| is_in("::release").then_some(Effect::Releases))
}

/// The instructions that lie between the taking of a lock and its release.
fn held(next: &[Successors], effects: &[Option<Effect>]) -> FxHashSet<usize> {
    let mut previous = vec![Vec::new(); next.len()];
    for (index, own) in next.iter().enumerate() {
        for &later in own.normal.iter().chain(&own.pad) {
            previous[later].push(index);
        }
    }
    let with = |effect| (0..effects.len()).filter(move |&index| effects[index] == Some(effect));
    let without_effect = |all: &[usize]| {
        let plain = all.iter().filter(|&&index| effects[index].is_none());
        plain.copied().collect()
    };
    let after = flood(with(Effect::Takes), |index| {
        without_effect(&next[index].normal)
    });
    let before = flood(with(Effect::Releases), |index| {
        without_effect(&previous[index])
    });
    &after & &before
}

struct Successors {
    normal: Vec<usize>,
    pad: Option<usize>,
}

fn successors(scene: &Scene<'_>, lines: &[Line], pads: &[LandingPad]) -> Vec<Successors> {
    let program = scene.program;
    let returns = |target| {
        let callee = program.functions.at(target);
        callee.is_none_or(|callee| program.flow(callee).summary.returns())
    };
    let of_line = |line: &Line| {
        let (target, goes_on) = match line.op {
            Op::Branch {
                target,
                conditional,
            } => (Some(target), conditional),
            // A `bl` into the function itself is a far jump.
            Op::Call(target) if code::position(lines, target) > Some(0) => (Some(target), false),
            Op::Call(target) => (None, returns(target)),
            _ => (None, !line.leaves() && !line.switches()),
        };
        let following = (goes_on || line.is_conditional).then_some(line.end);
        let before = &pads[..pads.partition_point(|pad| pad.calls.start <= line.address)];
        let pad = before
            .last()
            .filter(|pad| line.is_call() && pad.calls.contains(&line.address));
        let position = |address| code::position(lines, address);
        Successors {
            normal: target
                .into_iter()
                .chain(following)
                .filter_map(position)
                .collect(),
            pad: pad.and_then(|pad| position(pad.address)),
        }
    };
    let mut all: Vec<_> = lines.iter().map(of_line).collect();
    // The cases of a jump table are taken to be the code after it that nothing else leads to.
    let led_to = all.iter().flat_map(|own| own.normal.iter().chain(&own.pad));
    let led_to: FxHashSet<_> = led_to.copied().collect();
    for index in (0..lines.len()).filter(|&index| lines[index].switches()) {
        let cases = (index + 1..lines.len()).filter(|case| !led_to.contains(case));
        all[index].normal.extend(cases);
    }
    all
}

fn flood(
    starts: impl IntoIterator<Item = usize>,
    neighbours: impl Fn(usize) -> Vec<usize>,
) -> FxHashSet<usize> {
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(starts));
    while let Some(index) = pending.pop() {
        if seen.insert(index) {
            pending.extend(neighbours(index));
        }
    }
    seen
}
