//! Matches many patterns against all functions, without trying each pair.

use memchr::memmem;

use crate::Pattern;
use crate::functions::{FunctionId, Functions};

pub(super) struct NameSearch<'a> {
    functions: &'a Functions,
    /// All names, one after the other.
    text: String,
    /// Where the names of each function end.
    ends: Vec<usize>,
}

impl<'a> NameSearch<'a> {
    pub(super) fn new(functions: &'a Functions) -> Self {
        let (mut text, mut ends) = (String::new(), Vec::new());
        for (_, function) in functions.iter() {
            text.extend(
                function
                    .names
                    .iter()
                    .flat_map(|name| [&name.demangled, "\n"]),
            );
            ends.push(text.len());
        }
        Self {
            functions,
            text,
            ends,
        }
    }

    /// The functions that one of the patterns matches with no leading module left out.
    pub(super) fn matching_in_full(&self, patterns: &[&str]) -> Vec<FunctionId> {
        let mut found = Vec::new();
        for pattern in patterns.iter().map(|&text| Pattern::new(text)) {
            let word = pattern
                .words()
                .max_by_key(|word| word.len())
                .unwrap_or_default();
            let places = memmem::find_iter(self.text.as_bytes(), word);
            let mut owners: Vec<_> = places
                .map(|at| self.ends.partition_point(|&end| end <= at))
                .collect();
            owners.dedup();
            let owners = owners.into_iter().filter(|&index| index < self.ends.len());
            found.extend(
                owners.map(FunctionId::from_index).filter(|&id| {
                    self.functions[id].any_name(|name| pattern.matches_in_full(name))
                }),
            );
        }
        found
    }
}
