//! The crate and the file in which something was written.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Cause;
use crate::debug::{Die, Home, Homes};
use crate::functions::Function;
use crate::names;
use crate::program::Program;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Origin {
    pub crate_name: Option<Arc<str>>,
    pub file: Option<Arc<str>>,
}

impl Origin {
    /// Takes what it does not know from `other`.
    pub(super) fn complete(&mut self, other: &Self) {
        self.crate_name = self.crate_name.take().or_else(|| other.crate_name.clone());
        self.file = self.file.take().or_else(|| other.file.clone());
    }
}

/// What a function, inlined or not, passes on to its instructions.
pub(super) type Heritage = (Cause, Option<Arc<str>>);

pub(super) struct Origins<'a> {
    program: &'a Program<'a>,
    homes: Homes<'a>,
    pub has_rust: bool,
    texts: RefCell<FxHashSet<Arc<str>>>,
    inlined: RefCell<FxHashMap<Die, Heritage>>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(program: &'a Program<'a>) -> Self {
        Self {
            program,
            homes: Homes::new(&program.debug),
            has_rust: program.functions.iter().any(|(_, own)| own.is_rust()),
            texts: RefCell::default(),
            inlined: RefCell::default(),
        }
    }

    pub(super) fn intern(&self, text: &str) -> Arc<str> {
        let mut texts = self.texts.borrow_mut();
        texts.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            texts.insert(text.clone());
            text
        })
    }

    pub(super) fn of_function(&self, function: &Function) -> Heritage {
        let described = self.program.debug.subprograms(function.address()).first();
        let crate_name = described
            .and_then(|&die| self.crate_of(die))
            .or_else(|| self.crate_of_symbol(&function.names[0].symbol));
        // Merged functions have several names, and any ordinary one needs the code.
        let causes = function.names.iter().map(|name| &name.demangled);
        let cause = causes.map(|name| Cause::of_function(name)).min();
        match (cause.unwrap_or(Cause::Code), crate_name.as_deref()) {
            (Cause::Code, Some("compiler_builtins" | "libgcc")) => (Cause::Builtins, crate_name),
            (Cause::Builtins, None) => {
                let library = match (self.has_rust, function.name().starts_with("__")) {
                    (true, _) => "compiler_builtins",
                    (false, true) => "libgcc",
                    (false, false) => "libc",
                };
                (Cause::Builtins, Some(self.intern(library)))
            }
            (cause, _) => (cause, crate_name),
        }
    }

    pub(super) fn of_inlined(&self, die: Die) -> Heritage {
        let read = || {
            let name = self.program.debug.name(die);
            (Cause::of_function(&name), self.crate_of(die))
        };
        let mut known = self.inlined.borrow_mut();
        known.entry(die).or_insert_with(read).clone()
    }

    /// Of the variable or constant that starts at `address`.
    pub(super) fn of_data(&self, address: u32, symbol: &str) -> Origin {
        let statics = self.program.debug.statics();
        let first = statics.get(statics.partition_point(|own| own.address < address));
        let die = first
            .filter(|own| own.address == address)
            .map(|own| own.die);
        let file = die.and_then(|die| self.program.debug.declaring_file(die));
        Origin {
            crate_name: die
                .and_then(|die| self.crate_of(die))
                .or_else(|| self.crate_of_symbol(symbol)),
            file: file.map(|file| self.intern(&file)),
        }
    }

    fn crate_of(&self, die: Die) -> Option<Arc<str>> {
        Some(match self.homes.of(die)? {
            Home::Crate(name) => self.intern(name),
            Home::Unit(path) => self.intern(&library_of(&path)),
        })
    }

    fn crate_of_symbol(&self, symbol: &str) -> Option<Arc<str>> {
        names::is_rust(symbol).then_some(())?;
        let demangled = names::demangle(symbol);
        let name = crate_in_v0(symbol).or_else(|| names::crate_in_path(&demangled))?;
        Some(self.intern(name))
    }
}

/// C has no crates. Its code counts for the toolchain's library, or else for its folder.
fn library_of(path: &str) -> String {
    let mut folders = path.rsplit(['/', '\\']).skip(1);
    let library = folders
        .clone()
        .find(|name| matches!(*name, "libgcc" | "libstdc++-v3" | "libm" | "libc"));
    let nearest = folders.find(|name| !matches!(*name, "" | "." | ".."));
    library.map_or_else(|| format!("{}/", nearest.unwrap_or(".")), str::to_owned)
}

/// A v0 symbol starts with the path of its definition, or of its `impl` block.
fn crate_in_v0(symbol: &str) -> Option<&str> {
    fn undisambiguated(text: &str) -> Option<&str> {
        match text.strip_prefix('s') {
            Some(rest) => Some(rest.split_once('_')?.1),
            None => Some(text),
        }
    }
    let mut rest = symbol.strip_prefix("_R")?;
    loop {
        let (tag, after) = rest.split_at_checked(1)?;
        rest = match tag {
            "I" => after,
            "N" => after.get(1..)?,
            "M" | "X" => undisambiguated(after)?,
            "C" => break rest = undisambiguated(after)?,
            _ => return None,
        };
    }
    let (length, name) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let name = name.strip_prefix('_').unwrap_or(name);
    name.get(..length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_names_the_crate_of_its_impl() {
        let v0 = "_RNvXs_NtCs9aB_3app4uartNtNtCs1_8heapless3vec3VecNtB4_4Sink3put";
        assert_eq!(crate_in_v0(v0), Some("app"));
        assert_eq!(crate_in_v0("_RNvCs1_7___rustc5alloc"), Some("__rustc"));
        assert_eq!(crate_in_v0("_RNv"), None);
    }
}
