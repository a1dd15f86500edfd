//! Continues a trace through the image's memory: constant tables, vtables and statics.

use std::rc::Rc;

use super::trace::{Item, Tracer};
use super::vtables::Owner;
use super::{Cause, Hint, Pointers, Slot, Step, Trust};
use crate::Evidence;
use crate::image::SymbolKind;

/// Constants below this are null pointers, dangling pointers and tags, not addresses.
const LOWEST_ADDRESS: u32 = 0x40;
const MOST_WORDS: usize = 1 << 16;

impl Tracer<'_, '_> {
    pub(super) fn visit_constant(&mut self, constant: u32, item: Item) {
        let (mut pending, mut budget) = (vec![(constant, item)], MOST_WORDS);
        while let Some((word, mut item)) = pending.pop() {
            let Some(&step) = item.path.steps.first() else {
                self.arrive(word, item);
                continue;
            };
            let address = word.wrapping_add_signed(step.offset);
            match self.read(word, address, step, &mut item) {
                Ok(words) if words.len() <= budget => {
                    budget -= words.len();
                    pending.extend(words.into_iter().map(|word| (word, item.after_load())));
                }
                Ok(_) => self.lose(item.after_load(), Cause::Untracked),
                Err(cause) => self.lose(item.after_load(), cause),
            }
        }
    }

    /// The words that a load from `address` can yield.
    fn read(
        &mut self,
        base: u32,
        address: u32,
        step: Step,
        item: &mut Item,
    ) -> Result<Vec<u32>, Cause> {
        let (pointers, image) = (self.pointers, self.pointers.program.image);
        let is_certain = match item.path.trust {
            Trust::Stale => self.function().is_in_core_fmt(),
            trust => trust != Trust::Partial,
        };
        let is_misaligned = item.path.trust == Trust::Frozen && !address.is_multiple_of(4);

        // A table without a symbol is read past its end. A function there is no pointer to data.
        if item.evidence == Evidence::Table && pointers.program.functions.pointed_to(base).is_some()
        {
            return Err(Cause::Untracked);
        }
        if base < LOWEST_ADDRESS || is_misaligned {
            item.last_slot = item.path.slot();
            // Where flash is at address 0, an index into a table can look like such a pointer.
            let is_index = base < LOWEST_ADDRESS
                && image.symbols.object_at(address).is_some()
                && !pointers.program.vectors.range.contains(&address);
            // The code never follows such a pointer, but something may have replaced it.
            return if is_certain && !is_index {
                Ok(Vec::new())
            } else {
                Err(Cause::Untracked)
            };
        }
        pointers.hints_for_static(address, &item.path.steps[1..], &mut item.hints);
        if image.section_at(address).is_none() {
            return Err(if item.path.trust <= Trust::Written && base > 0xFFFF {
                Cause::Outside(address)
            } else {
                Cause::Untracked
            });
        }
        if step.stride != 0 && !pointers.is_first_element(address, step.stride) {
            item.path.weaken(Trust::Partial);
        }
        if !image.is_constant(address) {
            item.evidence = item.evidence.max(Evidence::Static);
            return pointers
                .stored_in_static(address, step.stride)
                .ok_or(Cause::Untracked);
        }
        if step.stride != 0 {
            item.evidence = item.evidence.max(Evidence::Table);
            let words = pointers.column(address, step.stride);
            return if words.is_empty() {
                Err(Cause::Untracked)
            } else {
                Ok(words)
            };
        }
        for (vtable, slot) in pointers
            .vtables
            .holding(address)
            .filter(|_| item.path.steps.len() == 1)
        {
            item.evidence = item.evidence.max(Evidence::Vtable);
            // The formatting machinery passes its writer and arguments on, but never replaces them.
            if vtable.is_formatting() && item.path.trust == Trust::Stale {
                item.path.trust = Trust::Fresh;
            }
            item.last_slot = Slot::At(slot);
            item.former.extend(match &vtable.owner {
                Owner::Waker => Some(Hint::Waker { slot }),
                _ => vtable.trait_name().map(|of| Hint::Method { of, slot }),
            });
        }
        image
            .word(address)
            .map(|word| vec![word])
            .ok_or(Cause::Untracked)
    }

    /// The path ends at `word`.
    fn arrive(&mut self, word: u32, mut item: Item) {
        let program = self.pointers.program;
        let function = program
            .functions
            .pointed_to(word)
            .map(|id| &program.functions[id]);
        if function.is_some() || item.path.trust == Trust::Frozen {
            self.trace.local.words.push((word, item.evidence));
        }
        match (item.path.trust, function) {
            (Trust::Frozen, _) | (Trust::Fresh | Trust::Written, Some(_)) => {}
            (Trust::Stale, Some(function)) if function.is_formatter() => {}
            // A table of labels that was not recognised as a switch.
            (_, None) if self.function().range.contains(&word) => {
                self.lose(item, Cause::Outside(word))
            }
            // A call to an even address faults, and C uses 1 and -1 as markers.
            (Trust::Fresh | Trust::Written, None)
                if word & 1 == 0 || word < LOWEST_ADDRESS || word == u32::MAX => {}
            (Trust::Fresh | Trust::Written, None) => self.lose(item, Cause::Outside(word - 1)),
            (Trust::Stale | Trust::Partial, _) => {
                // Whatever took the function's place has its type.
                let described = function.filter(|_| item.last_slot == Slot::None);
                let signatures = described
                    .iter()
                    .flat_map(|own| program.debug.signatures(own.address()));
                item.former
                    .extend(signatures.map(|signature| Hint::Signature(Rc::new(signature))));
                self.lose(item, Cause::Untracked);
            }
        }
    }
}

impl Pointers<'_> {
    /// The pointers at `address + n * stride` in the constant table that holds `address`.
    fn column(&self, address: u32, stride: u32) -> Vec<u32> {
        let image = self.program.image;
        let (may_be_packed, stride) = (stride < 4, stride.max(4));
        let is_pointer = |word: &u32| {
            *word >= LOWEST_ADDRESS
                && (image.section_at(*word).is_some() || *word > 0xFFFF && word & 1 == 1)
        };
        let addresses: Vec<u32> = match self.extent(address, stride) {
            Some(table) => {
                // In a damaged file, a variable may claim most of the address space.
                let [own, next] =
                    [address, address.saturating_add(stride)].map(|at| image.section_at(at));
                let start = own.map_or(address, |own| own.range.start);
                let end = next.or(own).map_or(address, |last| last.range.end);
                let table = table.start.max(start)..table.end.min(end);
                let first = table.start
                    + address
                        .wrapping_sub(table.start)
                        .cast_signed()
                        .rem_euclid(stride.cast_signed())
                        .cast_unsigned();
                let is_function = |&at: &u32| {
                    let word = image.word(at);
                    word.is_some_and(|word| self.program.functions.pointed_to(word).is_some())
                };
                let packed = may_be_packed.then(|| table.clone().filter(is_function));
                let column = (first..table.end).step_by(stride as usize);
                column.chain(packed.into_iter().flatten()).collect()
            }
            None => self.anonymous_column(address, stride),
        };
        addresses
            .into_iter()
            .filter_map(|at| image.word(at))
            .filter(is_pointer)
            .collect()
    }

    /// The entries of a table that has no symbol. It reaches at least to the next address that
    /// anything refers to. That may be one of its own entries, so it goes on for as long as
    /// functions of the same type follow closely.
    fn anonymous_column(&self, address: u32, stride: u32) -> Vec<u32> {
        const LONGEST_HOLE: usize = 16;
        let program = self.program;
        let function = |at: u32| program.functions.pointed_to(program.image.word(at)?);
        let sizes = |id| {
            let signatures = program.debug.signatures(program.functions[id].address());
            signatures.first().map(|own| (own.words(), own.result.size))
        };
        let next = self.references.next_after(address);
        let upwards = (address..u32::MAX)
            .step_by(stride as usize)
            .take(MOST_WORDS);
        let mut upwards = upwards
            .take_while(|&at| program.image.is_constant(at))
            .peekable();
        let mut entries: Vec<_> = std::iter::from_fn(|| upwards.next_if(|&at| at < next)).collect();
        let known: Vec<_> = entries
            .iter()
            .filter_map(|&at| function(at))
            .map(sizes)
            .collect();
        let downwards = (0..address.saturating_sub(stride - 1))
            .rev()
            .step_by(stride as usize);
        let directions: [Box<dyn Iterator<Item = u32>>; 2] =
            [Box::new(upwards), Box::new(downwards)];
        for direction in directions {
            let mut hole = 0;
            for at in
                direction.take_while(|&at| program.image.is_constant(at) && !self.is_in_object(at))
            {
                match function(at) {
                    Some(id) if known.is_empty() || known.contains(&sizes(id)) => entries.push(at),
                    None if hole < LONGEST_HOLE => {
                        hole += 1;
                        continue;
                    }
                    _ => break,
                }
                hole = 0;
            }
        }
        entries
    }

    /// Whether an index from `address` starts at the beginning of a variable, or just before one.
    /// Compilers fold the `'a'` of `table[c - 'a']` into the address, which then lies in some other.
    pub(super) fn is_first_element(&self, address: u32, stride: u32) -> bool {
        let stride = stride.max(4);
        let starts_near = |at: u32| {
            self.variable(at)
                .map(|variable| at - variable.start < stride)
        };
        match (
            starts_near(address),
            address.checked_add(stride).and_then(starts_near),
        ) {
            (Some(true), _) | (_, Some(true)) => true,
            (Some(false), _) => false,
            (None, _) => self.vtables.holding(address).next().is_none(),
        }
    }

    fn is_in_object(&self, address: u32) -> bool {
        self.vtables.holding(address).next().is_some()
            || self.program.image.symbols.object_at(address).is_some()
    }

    /// The table that an indexed access near `address` belongs to, if a symbol declares it.
    fn extent(&self, address: u32, stride: u32) -> Option<std::ops::Range<u32>> {
        let image = self.program.image;
        let object = |at| self.variable(at);
        // A loop may start one element before its table, or one past it.
        let own = object(address);
        let next = address
            .checked_add(stride)
            .and_then(object)
            .filter(|next| next.len() > stride as usize);
        let start = own.as_ref().map_or(address, |own| own.start);
        let own = own.map(|own| self.gathered(own, stride));
        let is_mark = |symbol: &&crate::image::Symbol<'_>| {
            symbol.kind == SymbolKind::Label && symbol.name.to_ascii_lowercase().contains("start")
        };
        if image.symbols.at(start).any(|symbol| is_mark(&symbol)) {
            // The linker gathered this table from many objects, up to another of its marks.
            let section_end = address + image.bytes_at(address).len() as u32;
            let end = image
                .symbols
                .from(start + 1)
                .iter()
                .find(|symbol| symbol.kind == SymbolKind::Label);
            let end = end.map_or(section_end, |end| end.address.min(section_end));
            return Some(start..own.map_or(end, |own| own.end.max(end)));
        }
        match (own, next) {
            (Some(own), Some(next)) => Some(own.start..own.end.max(next.end)),
            (own, next) => own.or(next.filter(|_| {
                self.program
                    .image
                    .word(address)
                    .and_then(|word| self.program.functions.pointed_to(word))
                    .is_none()
            })),
        }
    }
}
