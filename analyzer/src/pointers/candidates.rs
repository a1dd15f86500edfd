//! The functions that a pointer can lead to when only its type is known, or not even that.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::taken::Holder;
use super::vtables::{Owner, Vtable};
use super::{Hint, Pointers, Slot, Unknown};
use crate::debug::Signature;
use crate::flow::{Callee, Site};
use crate::functions::FunctionId;
use crate::program::Program;
use crate::vectors::RESET;
use crate::{Evidence, names};

#[derive(Debug, Default)]
pub(crate) struct Candidates {
    pub functions: Vec<FunctionId>,
    pub evidence: Vec<Evidence>,
}

/// The functions whose address is held somewhere other than in a vtable.
pub(super) struct Pool(Vec<Taken>);

struct Taken {
    id: FunctionId,
    /// Empty if DWARF does not say.
    signatures: Vec<Signature>,
    /// The pointer types that C code keeps it in, by a cast if need be.
    held_as: Vec<Rc<Signature>>,
    /// Whether its type may not be the type that it is called with: the program has no pointer of
    /// its type, so it must be cast; or the compiler may have merged it with an equal function.
    is_retyped: bool,
    is_formatter: bool,
    is_plain: bool,
}

impl Pool {
    fn new(pointers: &Pointers<'_>) -> Self {
        let program = pointers.program;
        let pointer_types: FxHashSet<_> = program.debug.pointer_signatures().collect();
        let is_plain = without_indirect_calls(program);
        let taken = program.functions.iter().filter_map(|(id, function)| {
            let holders = pointers.references.to(id);
            let is_only_a_task = pointers.task_entries.contains(&id) && (holders.len() == 1 || !program.flow(id).summary.returns());
            // Where flash is at address 0, small numbers in data look like pointers to early code.
 let is_never_taken = function.is_outlined() || !program.vectors.range.is_empty() && program.vectors.handlers.first() == Some(&(RESET, id));
 let is_in_anonymous_data = |holder: &Holder| matches!(*holder, Holder::Data(at) if program.debug.statics_at(at).is_empty());
 let is_chance = function.address() <= 0xFFFF && program.debug.has_types() && program.vectors.handlers.iter().any(|handler| handler.1 == id) && holders.iter().all(is_in_anonymous_data);
 (!holders.is_empty() && !is_only_a_task && !is_never_taken && !is_chance).then_some(())?;
            let signatures = program.debug.signatures(function.address());
            // A table that only looks like a vtable may be a struct with function pointers.
            let is_vtable = |(vtable, _): (&Vtable, u32)| match vtable.owner {
                Owner::Trait(_) | Owner::Class(_) => true,
                Owner::UnnamedTrait => signatures.is_empty() || !vtable.method_traits.is_empty(),
                Owner::Waker => false,
            };
            let is_loose = |holder: &Holder| !matches!(*holder, Holder::Data(at) if pointers.vtables.holding(at).any(is_vtable));
            holders.iter().any(is_loose).then_some(())?;
            let may_be_merged = function.is_rust() && (function.names.len() > 1 || holders.len() > 1 && is_plain[id.index()]);
            let is_retyped = may_be_merged || !signatures.iter().any(|own| pointer_types.contains(own));
            let is_formatter = function.names.iter().all(|name| names::is_formatter(&name.demangled));
            let held_as = if signatures.iter().any(|own| !own.is_rust) { pointers.held_as(id) } else { Vec::new() };
            Some(Taken { id, signatures, held_as, is_retyped, is_formatter, is_plain: is_plain[id.index()] })
        });
        Self(taken.collect())
    }
}

/// For each function, whether it makes no indirect call, apart from formatting and panicking.
///
/// Link-time optimisation merges equal functions without a trace, so any function whose address
/// is taken twice may stand for a twin of another type. Only such plain ones are taken to: for the
/// others the guess would make cycles out of most programs.
fn without_indirect_calls(program: &Program<'_>) -> Vec<bool> {
    let mut is_plain = vec![false; program.functions.len()];
    for &id in &program.bottom_up {
        let flow = program.flow(id);
        let is_exempt = !flow.summary.returns() || program.functions[id].is_in_core_fmt();
        let calls_plain =
            |site: &Site| matches!(site.callee, Callee::Known(callee) if is_plain[callee.index()]);
        is_plain[id.index()] = is_exempt || flow.sites.iter().all(calls_plain);
    }
    is_plain
}

impl Taken {
    fn fits(&self, pointer: &Signature, is_closure: bool) -> bool {
        let takes_formatter = || {
            pointer
                .parameters
                .iter()
                .any(|parameter| parameter.type_name.contains("Formatter"))
        };
        let fits = |own: &Signature| {
            let same_result = own.result.size == pointer.result.size;
            // A closure's shim takes its arguments as one tuple, which packs them.
            let same_size =
                own.words() == pointer.words() || is_closure && own.words() <= pointer.words();
            let is_foreign = own.is_rust != pointer.is_rust;
            let is_open = own.is_open || pointer.is_open;
            own == pointer
                || !own.is_rust
                    && (self.is_plain || pointer.is_open)
                    && is_compatible_in_c(own, pointer)
                || (self.is_retyped || is_foreign)
                    && (same_size || is_open)
                    && (same_result || !own.is_rust)
        };
        (!self.is_formatter || takes_formatter())
            && (self.signatures.is_empty()
                || self.signatures.iter().any(fits)
                || self.held_as.iter().any(|own| **own == *pointer))
    }
}

/// C code casts freely between `void *` and other pointers, and `void f()` takes anything.
fn is_compatible_in_c(function: &Signature, pointer: &Signature) -> bool {
    let is_alike = |a: &str, b: &str| {
        a == b
            || [(a, b), (b, a)]
                .iter()
                .any(|(a, b)| *a == "void*" && b.ends_with('*'))
    };
    let pairs = function.parameters.iter().zip(&pointer.parameters);
    let same_count = function.parameters.len() == pointer.parameters.len() || pointer.is_open;
    same_count
        && pairs
            .into_iter()
            .all(|(a, b)| is_alike(&a.type_name, &b.type_name))
        && (pointer.result.size == 0
            || is_alike(&function.result.type_name, &pointer.result.type_name))
}

impl Pointers<'_> {
    fn pool(&self) -> &[Taken] {
        &self.pool.get_or_init(|| Pool::new(self)).0
    }

    pub(crate) fn candidates(&self, unknown: &Unknown) -> Candidates {
        let mut found = Candidates::default();
        for hint in &unknown.hints {
            let (functions, evidence) = match hint {
                Hint::Method { of, slot } => (
                    self.methods(of, *slot, unknown.hints_are_from_callee),
                    Evidence::Trait,
                ),
                Hint::Virtual { of, slot } => (self.virtual_methods(of, *slot), Evidence::Trait),
                Hint::Waker { slot } => (
                    self.slots(*slot, |vtable| vtable.owner == Owner::Waker),
                    Evidence::Trait,
                ),
                Hint::Signature(signature) => (self.with_signature(signature), Evidence::Signature),
                Hint::Formatter => (self.formatters(), Evidence::Signature),
            };
            found.functions.extend(functions);
            found.evidence.push(evidence);
        }
        if unknown.hints.is_empty() {
            found.functions.extend(match unknown.slot {
                Slot::None => Vec::new(),
                Slot::At(slot) => self.slots(slot, |_| true),
                Slot::Any => {
                    let classes = self
                        .vtables
                        .iter()
                        .filter(|vtable| matches!(vtable.owner, Owner::Class(_)));
                    classes
                        .flat_map(|vtable| vtable.slots.iter().flatten().copied())
                        .collect()
                }
            });
            found.functions.extend(
                self.pool()
                    .iter()
                    .filter(|taken| !taken.is_formatter)
                    .map(|taken| taken.id),
            );
            found.evidence.push(Evidence::AddressTaken);
        }
        if !unknown.may_be_formatter {
            // Only `core::fmt` makes this adapter, and it keeps it inside a `Formatter`.
            let is_adapter = |name: &str| name.contains("core::fmt::builders::PadAdapter");
            let adapters = self.vtables.iter().filter(|vtable| {
                vtable
                    .slot(3)
                    .is_some_and(|id| self.program.functions[id].any_name(is_adapter))
            });
            let methods: Vec<_> = adapters
                .flat_map(|vtable| vtable.slots.iter().flatten())
                .collect();
            found
                .functions
                .retain(|function| !methods.contains(&function));
        }
        found.functions.sort_unstable();
        found.functions.dedup();
        found
    }

    fn slots(&self, slot: u32, is_wanted: impl Fn(&Vtable) -> bool) -> Vec<FunctionId> {
        self.vtables
            .iter()
            .filter(|vtable| is_wanted(vtable))
            .filter_map(|vtable| vtable.slot(slot))
            .collect()
    }

    fn methods(&self, name: &str, slot: u32, may_be_twin: bool) -> Vec<FunctionId> {
        let (key, base) = (trait_key(name), base_name(name));
        let has_key =
            |vtable: &Vtable| matches!(&vtable.owner, Owner::Trait(own) if trait_key(own) == key);
        let is_spelled_alike = self.vtables.iter().any(has_key);
        let is_own = |vtable: &Vtable| match &vtable.owner {
            Owner::Trait(own) if base_name(own) == base => !is_spelled_alike || has_key(vtable),
            // The vtable of a subtrait starts like its supertrait's, and an upcast reuses it.
            Owner::Trait(own) => {
                let is_of_base = |name: &str| {
                    names::trait_method(name).is_some_and(|method| method.trait_path == base)
                };
                let is_inherited = slot == 0
                    || base == "core::fmt::Write"
                    || vtable
                        .slot(slot)
                        .is_some_and(|id| self.program.functions[id].any_name(is_of_base));
                is_inherited
                    && vtable.method_traits.iter().any(|own| own == base)
                    && !is_closure_trait(own)
            }
            Owner::UnnamedTrait => {
                vtable.method_traits.iter().any(|own| own == base)
                    || !vtable.is_formatting() && !base.starts_with("core::fmt::")
            }
            Owner::Class(_) | Owner::Waker => false,
        };
        let mut found = self.slots(slot, is_own);
        if may_be_twin && !base.starts_with("core::fmt::") {
            let shape = |&id: &FunctionId| {
                let signatures = self
                    .program
                    .debug
                    .signatures(self.program.functions[id].address());
                signatures
                    .first()
                    .map(|own| (own.words(), own.result.size.div_ceil(4)))
            };
            let shapes: Vec<_> = found.iter().map(shape).collect();
            let others = self.slots(slot, |vtable| {
                matches!(vtable.owner, Owner::Trait(_)) && !vtable.is_formatting()
            });
            found.extend(
                others
                    .into_iter()
                    .filter(|other| shapes.is_empty() || shapes.contains(&shape(other))),
            );
        }
        found
    }

    /// A class that DWARF does not show to be unrelated to `class` may derive from it.
    fn virtual_methods(&self, class: &str, slot: u32) -> Vec<FunctionId> {
        let edges: Vec<_> = self
            .program
            .debug
            .inheritance()
            .iter()
            .map(|(own, base)| (names::plain(own), names::plain(base)))
            .collect();
        let mut family = vec![names::plain(class)];
        while let Some((derived, _)) = edges
            .iter()
            .find(|(derived, base)| family.contains(base) && !family.contains(derived))
        {
            family.push(derived.clone());
        }
        let is_described = |name: &String| {
            edges
                .iter()
                .any(|(derived, base)| derived == name || base == name)
        };
        self.slots(slot, |vtable| matches!(&vtable.owner, Owner::Class(own) if family.contains(own) || !is_described(own)))
    }

    fn with_signature(&self, pointer: &Signature) -> Vec<FunctionId> {
        let is_closure = |taken: &Taken| {
            self.program.functions[taken.id].any_name(|name| name.contains("::call_once"))
        };
        self.pool()
            .iter()
            .filter(|taken| taken.fits(pointer, is_closure(taken)))
            .map(|taken| taken.id)
            .collect()
    }

    fn formatters(&self) -> Vec<FunctionId> {
        let is_formatter = |taken: &&Taken| self.program.functions[taken.id].is_formatter();
        self.pool()
            .iter()
            .filter(is_formatter)
            .map(|taken| taken.id)
            .collect()
    }
}

fn base_name(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

fn is_closure_trait(name: &str) -> bool {
    name.starts_with("core::ops::function::Fn")
}

/// A trait's name without its associated types, which only the `dyn` type spells out.
fn trait_key(name: &str) -> String {
    let Some(mut rest) = name.get(base_name(name).len() + 1..name.len().saturating_sub(1)) else {
        return name.to_owned();
    };
    let mut key = base_name(name).to_owned();
    while !rest.is_empty() {
        let (argument, after) = names::split_at_depth_zero(rest, ", ").unwrap_or((rest, ""));
        if names::split_at_depth_zero(argument, "=").is_none() {
            key = key + " " + argument;
        }
        rest = after;
    }
    key
}
