//! What a pointer in a static variable can hold.
//!
//! If no code keeps or passes on the variable's address, every store to it is in plain sight, and
//! its contents are its initial value and what those stores write.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::indexing::{self, Pointer};
use super::{Argument, Pointers, lift};
use crate::debug::Shape;
use crate::flow::{Callee, Flow, Store, Term, Value};
use crate::functions::FunctionId;
use crate::program::Program;

pub(super) struct Statics {
    /// The addresses in RAM that code or data keeps as values. Sorted.
    published: Vec<u32>,
    /// Sorted by address.
    stores: Vec<StaticStore>,
    strays: OnceCell<Vec<u32>>,
    /// By address and stride.
    contents: RefCell<FxHashMap<(u32, u32), Contents>>,
}

/// `None` if it may be anything.
type Contents = Option<Vec<u32>>;

struct StaticStore {
    address: u32,
    is_indexed: bool,
    function: FunctionId,
    store: Store,
}

impl Statics {
    fn find(pointers: &Pointers<'_>) -> Self {
        let program = pointers.program;
        let mut published = pointers.references.variables_in_data.clone();
        let mut stores = Vec::new();
        let scan = |function| {
            let flow = program.flow(function);
            let mut handed_out = returned(program, function, flow);
            handed_out.extend(flow.values.constants_in(passed_to_pointers(program, flow)));
            let placed = |&store: &Store| {
                let places = addresses(program, flow, store.address).into_iter();
                places.map(move |(address, is_indexed)| StaticStore {
                    address,
                    is_indexed,
                    function,
                    store,
                })
            };
            (
                &flow.published,
                handed_out,
                Vec::from_iter(flow.stores.iter().flat_map(placed)),
            )
        };
        for (kept, handed_out, own_stores) in program.map_functions(scan) {
            published.extend(kept.iter().chain(&handed_out));
            stores.extend(own_stores);
        }
        published.sort_unstable();
        published.dedup();
        stores.sort_by_key(|store| store.address);
        Self {
            published,
            stores,
            strays: OnceCell::new(),
            contents: RefCell::default(),
        }
    }
}

/// The constants that a function may return.
fn returned(program: &Program<'_>, function: FunctionId, flow: &Flow) -> Vec<u32> {
    let results = flow.summary.results().iter().copied();
    let in_any_register = flow.values.constants_in(results.clone());
    // The signature is slow to read, and matters only for an address in a variable or at its end.
    let is_variable = |at| program.image.section_at(at).is_some() && !program.image.is_constant(at);
    let leads_to_variable = |&word: &u32| is_variable(word) || is_variable(word.wrapping_sub(1));
    if !in_any_register.iter().any(leads_to_variable) {
        return Vec::new();
    }
    let signatures = program
        .debug
        .signatures(program.functions[function].address());
    let words = signatures
        .iter()
        .map(|own| own.result.size.div_ceil(4) as usize);
    flow.values
        .constants_in(results.take(words.max().unwrap_or(2)))
}

/// The arguments of a function's indirect calls. A register that only served to load the pointer
/// for the call is no argument, unless it is the first.
fn passed_to_pointers(program: &Program<'_>, flow: &Flow) -> Vec<Value> {
    let mut values = Vec::new();
    for site in &flow.sites {
        let Callee::Computed(target) = site.callee else {
            continue;
        };
        let source = match flow.values[target] {
            Term::Load { address, .. } => flow.values.as_constant(address),
            _ => None,
        };
        let is_plain_pointer = source.is_some_and(|at| {
            program
                .image
                .symbols
                .object_at(at)
                .is_some_and(|own| own.size == 4)
        });
        values.extend(
            site.arguments()
                .iter()
                .filter(|&&value| !is_plain_pointer || flow.values.as_constant(value) != source),
        );
    }
    values
}

/// The constant addresses that `address` is based on, and whether an index is added to each.
fn addresses(program: &Program<'_>, flow: &Flow, address: Value) -> Vec<(u32, bool)> {
    // Most stores go through an argument or a loaded pointer, at a small offset.
    let (base, offset) = flow.values.split(address);
    let is_unrelated = matches!(
        flow.values[base],
        Term::Entry(_) | Term::Load { width: 4, .. } | Term::Opaque(_)
    );
    if is_unrelated && (0..=0xFFFF).contains(&offset) {
        return Vec::new();
    }
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![(Pointer::Value(address), 0i32, false)];
    let mut is_in_loop = false;
    while let Some((pointer, offset, is_indexed)) = pending.pop() {
        match pointer {
            Pointer::Table(base) => found.push((base.wrapping_add_signed(offset), is_indexed)),
            Pointer::Value(value) if let Term::Constant(base) = flow.values[value] => {
                found.push((base.wrapping_add_signed(offset), is_indexed));
            }
            Pointer::Value(value) if seen.insert(value.fresh()) => {
                // With an index's bias folded in, an array's address may lie outside every section.
                let (_, added) = flow.values.split(value);
                found.extend(
                    (added > 0xFFFF).then(|| (added.wrapping_add(offset).cast_unsigned(), true)),
                );
                let parts = indexing::parts(program.image, &flow.values, value, |_| false);
                pending.extend(parts.iter().map(|part| {
                    (
                        part.pointer,
                        offset.wrapping_add(part.offset),
                        is_indexed || part.stride != 0,
                    )
                }));
            }
            Pointer::Value(_) => is_in_loop = true,
        }
    }
    let is_writable = |address| {
        program
            .image
            .section_at(address)
            .is_some_and(|section| section.writable)
    };
    found.retain(|&(address, is_indexed)| is_indexed || is_writable(address));
    found
        .into_iter()
        .map(|(address, is_indexed)| (address, is_indexed || is_in_loop))
        .collect()
}

impl Pointers<'_> {
    /// Every word that a load from `address + n * stride` can yield, if that is known.
    pub(super) fn stored_in_static(&self, address: u32, stride: u32) -> Option<Vec<u32>> {
        let statics = self.statics.get_or_init(|| Statics::find(self));
        let mut contents = statics.contents.borrow_mut();
        contents
            .entry((address, stride))
            .or_insert_with(|| self.contents(statics, address, stride))
            .clone()
    }

    pub(super) fn variable(&self, address: u32) -> Option<Range<u32>> {
        let described = self
            .program
            .debug
            .statics_at(address)
            .pop()
            .map(|(_, range)| range);
        described.or_else(|| {
            self.program
                .image
                .symbols
                .object_at(address)
                .map(|symbol| symbol.range())
        })
    }

    fn contents(&self, statics: &Statics, address: u32, stride: u32) -> Option<Vec<u32>> {
        const LARGEST: usize = 1 << 16;
        let image = self.program.image;
        let variable = self
            .variable(address)
            .map(|variable| self.gathered(variable, stride))
            .filter(|variable| variable.len() <= LARGEST)?;
        let first_published = statics
            .published
            .partition_point(|&own| own < variable.start);
        let section = image.section_at(address)?;
        // Memory that start-up code leaves alone was written by a bootloader, or before a reset.
        let is_initialised = !section.bytes.is_empty() || section.name.contains("bss");
        // A pointer to the end of an array leads into it too.
        let is_held =
            |&at: &u32| at < variable.end || at == variable.end && self.may_be_array(&variable);
        if !is_initialised || statics.published.get(first_published).is_some_and(is_held) {
            return None;
        }
        let is_read =
            |at: u32| at == address || stride != 0 && at.abs_diff(address).is_multiple_of(stride);
        let places = variable
            .clone()
            .step_by(4)
            .chain([address])
            .filter(|&at| is_read(at));
        let mut words: Vec<_> = places.map(|at| image.word(at).unwrap_or(0)).collect();
        let may_be_indexed = variable.len() > 4 || self.may_be_array(&variable);
        // An indexed store may be based one element before its array.
        let first = statics
            .stores
            .partition_point(|store| store.address < variable.start.saturating_sub(8));
        for store in statics.stores[first..]
            .iter()
            .take_while(|store| store.address < variable.end)
        {
            let overlaps = (store.address.saturating_sub(3)
                ..store.address + u32::from(store.store.width))
                .any(is_read);
            let is_inside = variable.contains(&store.address);
            if store.is_indexed && (is_inside || may_be_indexed) || overlaps && is_inside {
                words.extend(self.stored_words(store)?);
            }
        }
        if may_be_indexed {
            words.extend(statics.strays.get_or_init(|| self.strays(statics)));
        }
        words.sort_unstable();
        words.dedup();
        Some(words)
    }

    fn may_be_array(&self, variable: &Range<u32>) -> bool {
        let debug = &self.program.debug;
        let described = debug.statics_at(variable.start).pop();
        let ty = described.and_then(|(own, _)| debug.type_of(own.type_die));
        ty.map_or(variable.len() > 4, |ty| matches!(ty.shape, Shape::Array(_)))
    }

    /// The functions that are stored by an index from no variable's start. They may be in any array.
    fn strays(&self, statics: &Statics) -> Vec<u32> {
        let is_stray = |store: &&StaticStore| {
            let is_placed =
                self.variable(store.address).is_some() && self.is_first_element(store.address, 16);
            store.is_indexed && store.store.width == 4 && !is_placed
        };
        let rows = statics
            .stores
            .iter()
            .filter(is_stray)
            .flat_map(|store| lift(self, store.function, [Argument::Value(store.store.value)]));
        rows.filter_map(|[word]| word)
            .filter(|&word| self.program.functions.pointed_to(word).is_some())
            .collect()
    }

    fn stored_words(&self, store: &StaticStore) -> Option<Vec<u32>> {
        let rows = lift(self, store.function, [Argument::Value(store.store.value)]);
        let word =
            |[word]: [Option<u32>; 1]| word.filter(|&word| store.store.width == 4 || word == 0);
        rows.into_iter().map(word).collect()
    }
}
