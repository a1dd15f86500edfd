//! Who wrote each function, and what a panic on entry to it would do.

use hopter_kernel_abi::guard::Reluctance;
use hopter_kernel_abi::{function, symbol};
use rustc_hash::FxHashSet;

use super::reach::is_failure;
use super::survey::{Author, Routine};
use crate::debug::{Die, Home, Homes, Passed};
use crate::ehabi::Index;
use crate::functions::FunctionId;
use crate::names::{self, crate_in_path};
use crate::program::Program;

pub(super) struct Routines<'a> {
    program: &'a Program<'a>,
    pub index: Index,
    homes: Homes<'a>,
    workspace: Option<&'a str>,
    /// The types that any code drops, by [`last_segment`].
    dropped: FxHashSet<&'a str>,
}

impl<'a> Routines<'a> {
    pub(super) fn new(program: &'a Program<'a>) -> Self {
        let glue = ["drop_in_place<", "drop_glue<"].into_iter();
        let dropped = glue.flat_map(|prefix| program.debug.names_after(prefix));
        Self {
            program,
            index: Index::read(program.image),
            homes: Homes::new(&program.debug),
            workspace: program.debug.workspace(),
            dropped: dropped.map(last_segment).collect(),
        }
    }

    pub(super) fn describe(&self, id: FunctionId, argument_bytes: u32) -> Routine {
        let own = &self.program.functions[id];
        let is_sealed = |name: &str| function::SEALED.iter().any(|start| name.starts_with(start));
        let reluctance = if !self.can_unwind(id) {
            Reluctance::Forbidden
        } else if own.is_drop() {
            Reluctance::LastResort
        } else if self.owns_arguments(id) {
            Reluctance::LeaksArguments
        } else {
            Reluctance::None
        };
        Routine {
            name: own.name().to_owned(),
            address: own.address(),
            author: self.author(id),
            reluctance,
            argument_bytes,
            is_failure: is_failure(own),
            is_sealed: own.any_name(is_sealed),
        }
    }

    /// Whether it is one of the two in assembly that come between a call and its function.
    pub(super) fn is_guard_frame(&self, id: FunctionId) -> bool {
        self.program.functions[id].is_one_of(&[symbol!(check_stack), symbol!(call_on_stacklet)])
    }

    /// Whether it has an unwind entry of its own that allows unwinding.
    pub(super) fn has_table(&self, id: FunctionId) -> bool {
        let address = self.program.functions[id].address();
        let entry = self.index.find(address);
        entry.is_some_and(|entry| entry.function == address && entry.table().is_some())
    }

    /// An `extern "C"` function has a table only to stop panics, and its callers expect none.
    fn can_unwind(&self, id: FunctionId) -> bool {
        let stops_panics = |callee: FunctionId| {
            self.program.functions[callee].is_one_of(&["core::panicking::panic_cannot_unwind"])
        };
        self.has_table(id) && !self.program.flow(id).known_callees().any(stops_panics)
    }

    fn owns_arguments(&self, id: FunctionId) -> bool {
        let needs_drop = |parameter: &Passed| {
            !parameter.type_name.starts_with(['&', '*'])
                && self.dropped.contains(last_segment(&parameter.type_name))
        };
        let address = self.program.functions[id].address();
        let signatures = self.program.debug.signatures(address);
        let mut parameters = signatures.iter().flat_map(|own| &own.parameters);
        signatures.is_empty() || parameters.any(needs_drop)
    }

    pub(super) fn author(&self, id: FunctionId) -> Author {
        let (own, debug) = (&self.program.functions[id], &self.program.debug);
        if own.any_name(|name| function::POLLS.contains(&names::without_clone_suffix(name))) {
            return match own.names.len() {
                1 => Author::KernelPoll,
                _ => Author::Kernel,
            };
        }
        // What `dyn FnOnce` and a closure's `fn` pointer call does nothing but run the closure.
        let inlined = debug.inlined(own.address());
        let is_shim = own.name().contains("core::ops::function::Fn");
        let closure = inlined
            .first()
            .filter(|_| is_shim)
            .map(|first| first.origin);
        let die = closure.or(debug.subprograms(own.address()).first().copied());
        let Some(die) = die else {
            return Author::Standard;
        };
        let described = debug.name(die);
        let aliases = own.names.iter().map(|name| name.demangled.as_str());
        let aliases = aliases.filter(|&name| name != &*described && !is_shim);
        let of_alias = |name| match crate_in_path(name) {
            Some(package) if Some(package) == crate_in_path(&described) => Author::Application,
            Some(package) => library(package).unwrap_or(Author::Dependency),
            None => Author::Application,
        };
        aliases.map(of_alias).fold(self.author_of(die), Author::max)
    }

    /// Of the function that an entry describes, which may have been inlined.
    pub(super) fn author_of(&self, die: Die) -> Author {
        let Some(Home::Crate(package)) = self.homes.of(die) else {
            return Author::Dependency;
        };
        let is_member = || {
            let file = self.program.debug.declaring_file(die);
            let both = file.as_deref().zip(self.workspace);
            both.is_some_and(|(file, workspace)| is_in_workspace(file, workspace))
        };
        let mark = format!("{}{package}", symbol!(panics_in));
        match library(package) {
            Some(author) => author,
            None if self.program.image.symbol_value(&mark).is_some() || is_member() => {
                Author::Application
            }
            None => Author::Dependency,
        }
    }
}

fn library(package: &str) -> Option<Author> {
    match package {
        "hopter" => Some(Author::Kernel),
        "core" | "alloc" | "compiler_builtins" | "__rustc" => Some(Author::Standard),
        _ => None,
    }
}

/// Dependencies may lie inside the workspace's folder too, vendored or in a cargo home of its own.
fn is_in_workspace(file: &str, workspace: &str) -> bool {
    let is_foreign = |folder| ["vendor", "registry", "checkouts"].contains(&folder);
    let inside = file.strip_prefix(workspace.trim_end_matches(['/', '\\']));
    inside.is_some_and(|rest| {
        rest.starts_with(['/', '\\']) && !rest.split(['/', '\\']).any(is_foreign)
    })
}

/// `Vec` of `alloc::vec::Vec<u8>`. Tuples, and arrays, are all one.
fn last_segment(type_name: &str) -> &str {
    if type_name.is_empty() || type_name.starts_with('[') {
        return "[";
    }
    let path = type_name.split(['<', '>', '(']).next().unwrap_or(type_name);
    path.rsplit("::").next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_workspaces_own_files_are_in_it() {
        for (file, workspace, expected) in [
            ("/p/app/src/main.rs", "/p/app", true),
            (r"C:\p\app\src\main.rs", r"C:\p\app", true),
            ("/p/app-hal/src/lib.rs", "/p/app", false),
            ("/p/app/vendor/heapless/src/lib.rs", "/p/app", false),
            (
                "/p/app/.cargo/registry/src/x/log-0.4.0/lib.rs",
                "/p/app",
                false,
            ),
        ] {
            assert_eq!(is_in_workspace(file, workspace), expected, "{file}");
        }
    }
}
