//! The engine's hash set, for keys that have no states.

use super::tree::{KeyTree, UNKNOWN};
use crate::simd::Padded;

/// Gives each key an id, counting from 0.
pub struct KeyIndex(KeyTree<'static>);

impl Default for KeyIndex {
    fn default() -> Self {
        Self(KeyTree::new(None))
    }
}

impl KeyIndex {
    /// The id of each of a batch of keys, which are added if they are new.
    pub fn add(&mut self, keys: &[Padded]) -> Vec<u32> {
        self.0.locate(keys).0
    }

    /// The id of a key, if it is here.
    pub fn find(&self, key: &[u8]) -> Option<u32> {
        self.0.find(key)
    }

    /// The same for a batch of keys, whose cache misses then overlap.
    pub fn find_all(&self, keys: &[Padded]) -> impl Iterator<Item = Option<u32>> {
        let mut ids = vec![UNKNOWN; keys.len()];
        self.0.recognize(keys, &mut ids);
        let confirm = |(id, key): (u32, &Padded)| {
            (id != UNKNOWN).then_some(id).or_else(|| self.find(key.bytes()))
        };
        ids.into_iter().zip(keys).map(confirm)
    }

    /// The bytes that it takes, or a little more.
    pub fn memory(&self) -> usize {
        self.0.memory(0)
    }
}
