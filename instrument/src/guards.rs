//! Turns a placement into bytes: the guards' part of the plan, and the changes to calls and pointers.

use std::collections::{BTreeMap, BTreeSet};

use hopter_kernel_abi::guard::{Guard, Header, Span};
use hopter_stack_analyzer::Shortfall;
use hopter_stack_analyzer::survey::{Call, Form, Way};

use crate::placement::Placement;
use crate::spans::Spans;
use crate::{Error, depths, elf, thumb};

#[derive(Default)]
pub(crate) struct Guards {
    /// By the address of their function, which is their order in the plan.
    guards: BTreeMap<u32, Guard>,
    spans: Spans,
    /// By the address of a guarded task's entry, what it takes before it meets a guard.
    rooms: BTreeMap<u32, u32>,
    /// By the address of a branch, its guard's.
    branches: BTreeMap<u32, u32>,
    /// The same for pointers.
    pointers: Vec<(u32, Form, u32)>,
}

impl Guards {
    /// They will lie at `address`, and call `check`.
    pub(crate) fn new(
        placement: &Placement<'_>,
        address: u32,
        check: u32,
        can_panic: bool,
    ) -> Result<Self, Error> {
        let (survey, reluctances) = (placement.survey, placement.guards());
        let spans = match can_panic {
            true => Spans::new(placement, &reluctances),
            false => Spans::default(),
        };
        let rooms = rooms(placement);
        let guarded: Vec<_> = placement
            .calls()
            .filter(|call| placement.is_guarded(call))
            .collect();
        let mut sizes = BTreeMap::new();
        for call in &guarded {
            let (room, frame) = sizes.entry(placement.callee(call)).or_insert((0, 0));
            *room = rooms[call.callee].max(*room);
            *frame = survey.nodes[call.callee].frame.max(*frame);
        }

        let by_address = |function: &usize| (survey.functions[*function].address, *function);
        let functions: BTreeMap<_, _> = reluctances.keys().map(by_address).collect();
        if functions.len().max(spans.spans.len()) > u16::MAX.into() {
            return Err(Error::Malformed);
        }
        let places = (address + size_of::<Header>() as u32..).step_by(size_of::<Guard>());
        let addresses: BTreeMap<_, _> = functions.into_values().zip(places).collect();
        let mut guards = BTreeMap::new();
        for (&function, &own) in &addresses {
            let (routine, (room, frame)) = (&survey.functions[function], sizes[&function]);
            let too_large = || Error::TooLarge(routine.name.clone());
            let arguments = u16::try_from(routine.argument_bytes).ok();
            let arguments =
                arguments.and_then(|own| own.checked_next_multiple_of(Guard::ARGUMENT_UNIT));
            let flags = spans.flags.get(&function).unwrap_or(&0);
            let [first, second] = thumb::call(own + 2, check);
            let guard = Guard {
                code: [Guard::SAVE_RETURN_ADDRESS, first, second],
                details: arguments.ok_or_else(too_large)? | flags | reluctances[&function] as u16,
                target: routine.address | 1,
                room: units(room).ok_or_else(too_large)?,
                frame: units(frame.into()).ok_or_else(too_large)?,
            };
            guards.insert(routine.address, guard);
        }

        let by = |way| {
            guarded
                .iter()
                .filter(move |call| survey.sites[call.site].way == way)
        };
        let branch = |call: &&Call| {
            (
                survey.sites[call.site].address,
                addresses[&placement.callee(call)],
            )
        };
        let by_pointer: BTreeSet<_> = by(Way::Pointer)
            .map(|call| placement.callee(call))
            .collect();
        let pointers = survey.pointers.iter().flatten();
        let pointers = pointers.filter(|own| by_pointer.contains(&own.function));
        let room = |&root: &usize| {
            let entry = &survey.functions[survey.nodes[root].function];
            let room = u32::try_from(rooms[root]).map_err(|_| Error::TooLarge(entry.name.clone()));
            Ok((entry.address, room?))
        };
        Ok(Self {
            guards,
            spans,
            rooms: placement
                .roots
                .iter()
                .map(room)
                .collect::<Result<_, Error>>()?,
            branches: by(Way::Branch).map(branch).collect(),
            pointers: pointers
                .map(|own| (own.place, own.form, addresses[&own.function]))
                .collect(),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rooms.is_empty()
    }

    pub(crate) fn words(&self) -> Vec<u32> {
        if self.is_empty() {
            return Vec::new();
        }
        let Spans { base, spans, .. } = &self.spans;
        let header = Header {
            guards: self.guards.len() as u16,
            spans: spans.len() as u16,
            base: *base,
        };
        let word = |pair: &[Span]| {
            pair.iter()
                .rfold(0, |word, span| word << 16 | u32::from(span.0))
        };
        let guards = self.guards.values().flat_map(|guard| guard.words());
        let words = header.words().into_iter().chain(guards);
        words.chain(spans.chunks(2).map(word)).collect()
    }

    /// Gives a guard, or a task, the room that it was found to lack.
    pub(crate) fn widen(&mut self, shortfall: &Shortfall) -> Result<(), Error> {
        let unverified = || Error::Unverified(shortfall.function.clone());
        let room = shortfall.needed.and_then(units).ok_or_else(unverified)?;
        let bytes = u32::from(room) * Guard::UNIT;
        let mut has_grown = false;
        if let Some(guard) = self
            .guards
            .get_mut(&shortfall.address)
            .filter(|own| own.room < room)
        {
            (guard.room, has_grown) = (room, true);
        }
        if let Some(own) = self
            .rooms
            .get_mut(&shortfall.address)
            .filter(|own| **own < bytes)
        {
            (*own, has_grown) = (bytes, true);
        }
        has_grown.then_some(()).ok_or_else(unverified)
    }

    pub(crate) fn room_of_task(&self, entry: u32) -> Option<u32> {
        self.rooms.get(&entry).copied()
    }

    /// Points the calls and the pointers in the file at their guards.
    pub(crate) fn redirect(&self, file: &mut [u8]) -> Result<(), Error> {
        for (&site, &guard) in &self.branches {
            thumb::set_target(elf::bytes_at(file, site)?, site, guard);
        }
        for &(place, form, guard) in &self.pointers {
            let (bytes, pointer) = (elf::bytes_at(file, place)?, guard | 1);
            match form {
                Form::Word => *bytes = pointer.to_le_bytes(),
                Form::LowHalf => thumb::set_immediate(bytes, pointer as u16),
                Form::HighHalf => thumb::set_immediate(bytes, (pointer >> 16) as u16),
            }
        }
        Ok(())
    }
}

fn units(bytes: u64) -> Option<u16> {
    bytes.div_ceil(Guard::UNIT.into()).try_into().ok()
}

/// For each node, the most that it takes up to the next guards, with what those take themselves.
fn rooms(placement: &Placement<'_>) -> Vec<u64> {
    let survey = placement.survey;
    let is_guarded = |call: &Call| placement.is_guarded(call);
    // Once a task is failing, a guard can only extend the stack. Before that, it may also panic.
    let to_extend = depths::short_of_failure(survey)[placement.runtime];
    let failing = depths::below(survey, |call| is_guarded(call).then_some(to_extend));
    depths::below(survey, |call| match is_guarded(call) {
        true => Some(failing[placement.runtime]),
        false => depths::fails(survey, call).then(|| failing[call.callee]),
    })
}
