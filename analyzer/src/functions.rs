//! The functions of an image. A function is an address: all symbols there are its names.

use std::ops::{Index, Range};

use rustc_hash::FxHashMap;

use crate::image::{Image, Symbol, SymbolKind};
use crate::names::{self, Pattern};
use crate::parallel;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionId(u32);

impl FunctionId {
    pub(crate) fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(crate) struct Name {
    pub symbol: String,
    pub demangled: String,
}

#[derive(Debug)]
pub(crate) struct Function {
    /// For a symbol without a size, up to the next function.
    pub range: Range<u32>,
    pub has_size: bool,
    /// Never empty. The first is the one to show.
    pub names: Vec<Name>,
    // What its names say. These are asked too often to parse the names each time.
    is_rust: bool,
    is_formatter: bool,
    is_in_core_fmt: bool,
    is_writer: bool,
    is_drop: bool,
}

impl Function {
    fn new(range: Range<u32>, has_size: bool, names: Vec<Name>) -> Self {
        let any = |test: fn(&str) -> bool| names.iter().any(|name| test(&name.demangled));
        Self {
            range,
            has_size,
            is_rust: names.iter().any(|name| names::is_rust(&name.symbol)),
            is_formatter: any(names::is_formatter),
            is_in_core_fmt: any(names::is_in_core_fmt),
            is_writer: any(names::is_writer),
            is_drop: any(|name| names::dropped_type(name).is_some()),
            names,
        }
    }

    /// The function that the `symbols` of one address declare. The next starts at `next`.
    fn declared(image: &Image<'_>, symbols: &[&Symbol<'_>], next: u32) -> Self {
        let start = symbols[0].address;
        let size = symbols.iter().map(|symbol| symbol.size).max().unwrap_or(0);
        let end = if size > 0 {
            start.saturating_add(size)
        } else {
            next
        };
        let mut symbols = symbols.to_vec();
        // The linker script's aliases have no size, and a weak name is only a stand-in.
        symbols.sort_by_key(|own| (own.weak, own.size == 0, !own.name.starts_with("Default")));
        let names = symbols.iter().map(|symbol| name(symbol.name)).collect();
        Self::new(
            start..end.min(end_of_section(image, start)),
            size > 0,
            names,
        )
    }

    pub(crate) fn address(&self) -> u32 {
        self.range.start
    }

    pub(crate) fn name(&self) -> &str {
        &self.names[0].demangled
    }

    pub(crate) fn any_name(&self, test: impl Fn(&str) -> bool) -> bool {
        self.names.iter().any(|name| test(&name.demangled))
    }

    /// Whether it, or the function that it is a copy of, has one of these names.
    pub(crate) fn is_one_of(&self, wanted: &[&str]) -> bool {
        let is = |name: &str, wanted: &str| {
            name.starts_with(wanted) && names::without_clone_suffix(name) == wanted
        };
        self.any_name(|name| wanted.iter().any(|wanted| is(name, wanted)))
    }

    pub(crate) fn matches(&self, pattern: &Pattern) -> bool {
        self.any_name(|name| pattern.matches(name))
    }

    pub(crate) fn is_rust(&self) -> bool {
        self.is_rust
    }

    /// See [`names::is_formatter`].
    pub(crate) fn is_formatter(&self) -> bool {
        self.is_formatter
    }

    pub(crate) fn is_in_core_fmt(&self) -> bool {
        self.is_in_core_fmt
    }

    /// See [`names::is_formatting`].
    pub(crate) fn is_formatting(&self) -> bool {
        self.is_formatter || self.is_in_core_fmt
    }

    /// See [`names::is_writer`].
    pub(crate) fn is_writer(&self) -> bool {
        self.is_writer
    }

    /// Whether it is drop glue or a `Drop::drop`.
    pub(crate) fn is_drop(&self) -> bool {
        self.is_drop
    }

    /// Whether it is a fragment that LLVM cut out of several functions. It follows no ABI.
    pub(crate) fn is_outlined(&self) -> bool {
        self.name().starts_with("OUTLINED_FUNCTION")
    }

    pub(crate) fn is_embassy_task(&self) -> bool {
        self.any_name(|name| name.contains("TaskStorage"))
            && self.matches(&Pattern::new("embassy_executor::raw::TaskStorage::poll"))
    }

    /// Whether the linker made it, to reach a function that is too far away for a branch.
    pub(crate) fn is_thunk(&self) -> bool {
        self.name().starts_with("__")
            && (self.name().contains("Thunk_") || self.name().ends_with("_veneer"))
    }
}

#[derive(Debug)]
pub(crate) struct Functions {
    /// Those with a function symbol by address, then the others in order of discovery.
    list: Vec<Function>,
    with_symbol: usize,
    by_address: FxHashMap<u32, FunctionId>,
}

impl Functions {
    pub(crate) fn from_symbols(image: &Image<'_>) -> Self {
        let symbols: Vec<_> = image.symbols.of_kind(SymbolKind::Function).collect();
        let groups = symbols.chunk_by(|a, b| a.address == b.address);
        let following = groups.clone().skip(1).map(|next| next[0].address);
        let groups: Vec<_> = groups.zip(following.chain([u32::MAX])).collect();
        let list = parallel::map(&groups, |&(own, next)| Function::declared(image, own, next));
        let ids = (0..).map(FunctionId);
        let by_address = list.iter().map(Function::address).zip(ids).collect();
        Self {
            with_symbol: list.len(),
            list,
            by_address,
        }
    }

    /// Makes the address of a guard stand for the function that `pointer` leads to.
    pub(crate) fn add_guard(&mut self, address: u32, pointer: u32) {
        let function = self.pointed_to(pointer);
        self.by_address.extend(function.map(|id| (address, id)));
    }

    /// The function at `address`, which is added if no symbol declares one.
    pub(crate) fn discover(&mut self, image: &Image<'_>, address: u32) -> FunctionId {
        if let Some(known) = self.at(address) {
            return known;
        }
        let next = self.list[..self.with_symbol].partition_point(|f| f.address() < address);
        let end = self.list[next..self.with_symbol]
            .first()
            .map_or(u32::MAX, Function::address);
        let label = image
            .symbols
            .at(address)
            .chain(image.symbols.at(address | 1))
            .next();
        let label = label.map_or_else(|| format!("{address:#010x}"), |label| label.name.to_owned());
        let id = FunctionId(self.list.len() as u32);
        let range = address..end.min(end_of_section(image, address));
        self.list
            .push(Function::new(range, false, vec![name(&label)]));
        self.by_address.insert(address, id);
        id
    }

    pub(crate) fn at(&self, address: u32) -> Option<FunctionId> {
        self.by_address.get(&address).copied()
    }

    /// Every address at which a function is entered, in no particular order.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (u32, &Function)> {
        self.by_address
            .iter()
            .map(|(&address, &id)| (address, &self[id]))
    }

    /// The function that a word points to. Thumb function pointers are odd.
    pub(crate) fn pointed_to(&self, word: u32) -> Option<FunctionId> {
        (word & 1 == 1).then(|| self.at(word - 1)).flatten()
    }

    /// Whether a function symbol starts at `address`.
    pub(crate) fn is_declared(&self, address: u32) -> bool {
        self.at(address)
            .is_some_and(|id| id.index() < self.with_symbol)
    }

    /// Whether another function symbol starts within the function's code.
    pub(crate) fn has_others_inside(&self, id: FunctionId) -> bool {
        // One without a symbol ends at the next symbol.
        let next = self.list[..self.with_symbol].get(id.index() + 1);
        next.is_some_and(|next| self[id].range.contains(&next.address()))
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.list.len()).map(FunctionId::from_index)
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        (0..).map(FunctionId).zip(&self.list)
    }

    /// The functions that pass `test`.
    pub(crate) fn select(&self, test: impl Fn(&Function) -> bool) -> Vec<FunctionId> {
        self.iter()
            .filter(|(_, function)| test(function))
            .map(|(id, _)| id)
            .collect()
    }
}

impl Index<FunctionId> for Functions {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.list[id.index()]
    }
}

fn name(symbol: &str) -> Name {
    Name {
        symbol: symbol.to_owned(),
        demangled: names::demangle(symbol),
    }
}

fn end_of_section(image: &Image<'_>, address: u32) -> u32 {
    address + image.bytes_at(address).len() as u32
}
