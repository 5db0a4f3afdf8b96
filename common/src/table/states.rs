//! The keys and states of one thread.

use super::tree::{BATCH, KeyTree, UNKNOWN};
use crate::line::Schema;
use crate::measure::{Growth, StateColumn, Values};
use crate::path::PathRules;
use crate::rows::Rows;
use crate::simd::Padded;
use crate::strings::Strings;

/// The keys and states of one thread.
pub struct Table<'a> {
    pub(super) tree: KeyTree<'a>,
    /// For each measure, each node's states.
    pub(super) columns: Vec<Box<dyn StateColumn>>,
    /// The slots of a node in a column. In a hierarchy that is one, for self: descendants are
    /// worked out when the table is sealed.
    pub(super) slots: usize,
    pub(super) hierarchy: bool,
    /// For each measure, the heap that descendants would take if no two values were alike.
    inherited: Vec<usize>,
    growth: Vec<Growth>,
}

impl<'a> Table<'a> {
    pub(super) fn new(schema: &Schema, paths: Option<&'a PathRules>) -> Self {
        Self {
            tree: KeyTree::new(paths),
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
    pub(super) fn make_room(&mut self) {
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
    pub(super) fn memory(&self) -> usize {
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
