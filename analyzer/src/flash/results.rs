//! What the accounting finds. Sizes are bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Cause;

/// Where the flash and the static RAM of one image go.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Footprint {
    /// Every byte that is programmed, once.
    pub flash: Vec<Share>,
    /// Every byte of RAM that the linker has handed out, once.
    pub ram: Vec<Share>,
    /// Where those bytes lie, by address. A section with initial values is in both memories.
    pub extents: Vec<Extent>,
    /// The main stack pointer after a reset.
    pub initial_sp: Option<u32>,
    /// The functions and named data in flash, by address.
    pub symbols: Vec<Symbol>,
    /// The generic functions with several copies, dearest first.
    pub generics: Vec<Generic>,
}

/// The bytes that are alike in every view.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Share {
    /// The section, or `(padding)` between two.
    pub section: Arc<str>,
    /// The symbol that they belong to or that uses them, without hashes and suffixes of copies.
    pub symbol: Arc<str>,
    /// Why they exist.
    pub cause: Cause,
    /// The crate that they were written in. For C, the library or the folder.
    pub crate_name: Arc<str>,
    /// The file that they were written in.
    pub file: Arc<str>,
    /// How many they are.
    pub bytes: u64,
}

/// A stretch of one memory that is in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extent {
    /// Its start.
    pub address: u32,
    /// Its length.
    pub bytes: u32,
    /// Whether it is programmed, or else RAM.
    pub is_flash: bool,
}

/// A function, or data with a name.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Symbol {
    /// As in [`Share::symbol`].
    pub name: Arc<str>,
    /// The names of the functions that were merged with it.
    pub aliases: Vec<String>,
    /// Its address at run time.
    pub address: u32,
    /// With its anonymous constants and its unwind tables.
    pub bytes: u64,
    /// Why it is in the image.
    pub reason: Reason,
}

/// The last link of a shortest chain of references from the vector table to a symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It is the vector table or the entry point.
    Root,
    /// The symbol with this index in [`Footprint::symbols`] calls it.
    CalledBy(usize),
    /// That symbol holds its address, in its code or in its constants.
    UsedBy(usize),
    /// No reference was found. A linker script may keep it.
    Unreferenced,
}

impl Reason {
    /// The index of the symbol that calls or uses it.
    pub fn keeper(self) -> Option<usize> {
        match self {
            Self::CalledBy(index) | Self::UsedBy(index) => Some(index),
            Self::Root | Self::Unreferenced => None,
        }
    }
}

/// The copies of one generic function. Those that were inlined are not among them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Generic {
    /// Without generic arguments.
    pub name: String,
    /// How many there are.
    pub copies: usize,
    /// Of all together.
    pub bytes: u64,
}

/// What unwinding and stack guards cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instrumentation {
    /// The runtimes, which an image has once.
    pub fixed: u64,
    /// The tables, landing pads and guards, which grow with the code.
    pub growing: u64,
}

impl Instrumentation {
    /// Both parts together.
    pub fn total(&self) -> u64 {
        self.fixed + self.growing
    }
}

impl Footprint {
    /// The bytes that are programmed.
    pub fn flash_used(&self) -> u64 {
        self.flash_where(|_| true)
    }

    /// The bytes of static RAM.
    pub fn ram_used(&self) -> u64 {
        self.ram.iter().map(|share| share.bytes).sum()
    }

    /// The bytes of flash whose share passes `test`.
    pub fn flash_where(&self, test: impl Fn(&Share) -> bool) -> u64 {
        let shares = self.flash.iter().filter(|share| test(share));
        shares.map(|share| share.bytes).sum()
    }

    /// What unwinding and stack guards cost.
    pub fn instrumentation(&self) -> Instrumentation {
        Instrumentation {
            fixed: self.flash_where(|share| share.cause.is_runtime()),
            growing: self
                .flash_where(|share| share.cause.is_instrumentation() && !share.cause.is_runtime()),
        }
    }
}

impl Share {
    /// Adds up the bytes of the shares that have the same key.
    pub fn totals<'a, K: Ord>(
        shares: impl IntoIterator<Item = &'a Self>,
        key: impl Fn(&'a Self) -> K,
    ) -> BTreeMap<K, u64> {
        let mut totals = BTreeMap::new();
        for share in shares {
            *totals.entry(key(share)).or_default() += share.bytes;
        }
        totals
    }
}
