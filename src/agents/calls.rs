//! Which events the result of each call is about.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

/// A long session has many thousands of calls, so none has an allocation of its own.
pub struct CallIndex<T> {
    places: HashMap<u64, Range<usize>>,
    events: Vec<T>,
}

/// Stands for an id. Among a million, two are the same by chance once in forty million sessions.
pub fn digest(id: &str) -> u64 {
    FixedState::default().hash_one(id)
}

impl<T> CallIndex<T> {
    pub fn new() -> Self {
        Self { places: HashMap::default(), events: Vec::new() }
    }

    pub fn insert(&mut self, id: &str, events: impl IntoIterator<Item = T>) {
        let start = self.events.len();
        self.events.extend(events);
        self.places.insert(digest(id), start..self.events.len());
    }

    pub fn get(&self, id: &str) -> Option<&[T]> {
        self.events.get(self.places.get(&digest(id))?.clone())
    }
}
