//! Combines states by key within a limit on memory, and hands them on in key order.
//!
//! Each thread fills a [`Table`] of its own. A table that is full, or finished, is sealed into a
//! sorted run; the [`Collector`] merges the runs.

mod collector;
mod key_set;
mod merge;
mod order;
mod sealed;
mod spill;
mod tree;

pub use collector::{Collector, Overflow};
pub use merge::Sink;

use crate::line::Schema;
use crate::measure::{Column, Growth, Values};
use crate::path::Paths;
use crate::rows::Rows;
use crate::simd::Padded;
use crate::strings::Strings;
use tree::Tree;

/// The number of records to add at once: enough for their cache misses to overlap, and few enough
/// to stay in the fastest cache.
pub const BATCH: usize = 256;

/// In place of the id of a key that the table has not recognized.
pub const UNKNOWN: u32 = u32::MAX;

/// The keys and states of one thread.
pub struct Table<'a> {
    tree: Tree<'a>,
    /// For each measure, each node's states.
    columns: Vec<Box<dyn Column>>,
    /// The slots of a node in a column. In a hierarchy that is one, for self: descendants are
    /// worked out when the table is sealed.
    slots: usize,
    hierarchy: bool,
    /// For each measure, the heap that descendants would take if no two values were alike.
    inherited: Vec<usize>,
    growth: Vec<Growth>,
}

impl<'a> Table<'a> {
    fn new(schema: &Schema, paths: Option<&'a Paths>) -> Self {
        Self {
            tree: Tree::new(paths),
            columns: schema.columns(),
            slots: if paths.is_some() { 1 } else { schema.scopes() },
            hierarchy: paths.is_some(),
            inherited: vec![0; schema.measures.len()],
            growth: Vec::new(),
        }
    }

    fn locate(&mut self, keys: &Strings) -> Vec<u32> {
        let ids = self.tree.locate(keys);
        self.make_room();
        ids
    }

    /// Gives new nodes their states.
    fn make_room(&mut self) {
        let slots = self.tree.nodes.len() * self.slots;
        self.columns.iter_mut().for_each(|column| column.resize(slots));
    }

    /// Sets the ids of most keys that the table has, which spares the caller from copying those.
    pub fn recognize(&self, keys: &[Padded], ids: &mut [u32]) {
        self.tree.recognize(keys, ids);
    }

    /// Adds a batch of records: the id of each, the keys of those whose id is [`UNKNOWN`], and the
    /// values for each measure.
    pub fn add(&mut self, ids: &mut [u32], keys: &Strings, values: &[Values]) {
        if !keys.is_empty() {
            let unknown = ids.iter_mut().filter(|id| **id == UNKNOWN);
            unknown.zip(self.locate(keys)).for_each(|(id, found)| *id = found);
        }
        for ((column, values), inherited) in
            self.columns.iter_mut().zip(values).zip(&mut self.inherited)
        {
            column.add(ids, values, &mut self.growth);
            for (node, bytes) in self.growth.drain(..) {
                *inherited =
                    inherited.saturating_add_signed(bytes * self.tree.depth(node) as isize);
            }
        }
    }

    /// Merges rows that already have all their states, into a table without hierarchy.
    pub fn absorb(&mut self, rows: &Rows) {
        let slots = self.slots as u32;
        let pairs: Vec<_> = (self.locate(&rows.keys).into_iter().zip(0..))
            .flat_map(|(id, row)| {
                (0..slots).map(move |scope| (id * slots + scope, row * slots + scope))
            })
            .collect();
        for (column, other) in self.columns.iter_mut().zip(&rows.columns) {
            column.merge(&**other, &pairs);
        }
    }

    /// The most bytes that the table takes until the next batch is added, or while it is sealed.
    fn memory(&self) -> usize {
        let (nodes, folders) = (self.tree.nodes.len(), self.tree.folders.len());
        let states = self.columns.iter().zip(&self.inherited).map(|(column, &inherited)| {
            let (size, max_heap) = column.state_size();
            size * (nodes * self.slots + folders)
                + column.heap()
                + inherited.min(folders.saturating_mul(max_heap))
        });
        self.tree.memory(4 * BATCH) + states.sum::<usize>()
    }
}
