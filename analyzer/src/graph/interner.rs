//! Numbers for values that are large, and that are compared and hashed often.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// Equal values have the same id.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Id<T>(u32, PhantomData<T>);

impl<T> Copy for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

pub(super) struct Interner<T> {
    values: Vec<Rc<T>>,
    ids: FxHashMap<Rc<T>, Id<T>>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            ids: FxHashMap::default(),
        }
    }
}

impl<T: Eq + Hash> Interner<T> {
    pub(super) fn id(&mut self, value: T) -> Id<T> {
        if let Some(&known) = self.ids.get(&value) {
            return known;
        }
        let (id, value) = (Id(self.values.len() as u32, PhantomData), Rc::new(value));
        self.values.push(value.clone());
        self.ids.insert(value, id);
        id
    }
}

impl<T> Index<Id<T>> for Interner<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.values[id.0 as usize]
    }
}
