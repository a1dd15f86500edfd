//! Many short lists, for the inputs of merged values.

use smallvec::SmallVec;

/// A list for each index. A function has thousands, and all functions' are kept, so they are packed
/// into one array once they are complete.
#[derive(Debug)]
pub(super) enum Lists<T> {
    Growing(Vec<SmallVec<[T; 4]>>),
    Packed { ends: Box<[u32]>, all: Box<[T]> },
}

impl<T: Copy + PartialEq> Lists<T> {
    pub(super) fn get(&self, index: usize) -> &[T] {
        match self {
            Self::Growing(lists) => lists.get(index).map_or(&[], |list| list),
            Self::Packed { ends, all } => {
                let start = index.checked_sub(1).and_then(|before| ends.get(before));
                let start = start.map_or(0, |&start| start as usize);
                ends.get(index)
                    .map_or(&[], |&end| &all[start..end as usize])
            }
        }
    }

    /// Returns whether `item` is new to that list.
    pub(super) fn insert(&mut self, index: usize, item: T) -> bool {
        let Self::Growing(lists) = self else {
            unreachable!("a finished flow is never changed");
        };
        if index >= lists.len() {
            lists.resize_with(index + 1, SmallVec::new);
        }
        let is_new = !lists[index].contains(&item);
        if is_new {
            lists[index].push(item);
        }
        is_new
    }

    pub(super) fn clear_where(&mut self, is_cleared: impl Fn(usize) -> bool) {
        if let Self::Growing(lists) = self {
            let lists = lists.iter_mut().enumerate();
            lists
                .filter(|(index, list)| !list.is_empty() && is_cleared(*index))
                .for_each(|(_, list)| list.clear());
        }
    }

    pub(super) fn pack(&mut self) {
        let Self::Growing(lists) = self else { return };
        let mut all = Vec::with_capacity(lists.iter().map(SmallVec::len).sum());
        let ends = lists.iter().map(|list| {
            list.iter().for_each(|&item| all.push(item));
            all.len() as u32
        });
        *self = Self::Packed {
            ends: ends.collect(),
            all: all.into(),
        };
    }
}
