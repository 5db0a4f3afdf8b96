//! Keys with their states, while records are added.

use std::sync::atomic::{AtomicU64, Ordering};

use super::gathered::Gathered;
use super::tally::Tally;
use super::tree::{BATCH, KeyTree, UNKNOWN};
use crate::budget::list_size;
use crate::error::Result;
use crate::escape::ITEM_END;
use crate::line::Schema;
use crate::measure::{Growth, NO_SLOT, StateColumn, Values};
use crate::path::{MAX_LEVELS, PathRules};
use crate::rows::Rows;
use crate::simd::Padded;

/// A ranking of more groups than this gathers its entries.
const FEW_GROUPS: usize = 8 << 10;

/// Keys with their states.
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
    /// In a ranking, entries that the states have yet to get.
    gathered: Gathered,
    /// The most that the table should gain before its owner has looked at it.
    step: usize,
    /// About what a new folder takes.
    folder_bytes: usize,
    /// The most that the folders which are not linked yet can add.
    unlinked_weight: usize,
    serial: u64,
}

impl<'a> Table<'a> {
    pub(super) fn new(schema: &Schema, paths: Option<&'a PathRules>, step: usize) -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(0);
        let columns = schema.columns();
        let states = columns.iter().map(|column| 2 * column.state_size().0 + 64);
        Self {
            tree: KeyTree::new(paths),
            folder_bytes: 128 + states.sum::<usize>(),
            columns,
            slots: if paths.is_some() { 1 } else { schema.scopes() },
            hierarchy: paths.is_some(),
            inherited: vec![0; schema.measures.len()],
            growth: Vec::new(),
            gathered: Gathered::default(),
            step,
            unlinked_weight: 0,
            serial: TABLES.fetch_add(1, Ordering::Relaxed),
        }
    }

    /// A number that no other table has. While it stays the same, so do the ids.
    pub fn serial(&self) -> u64 {
        self.serial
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

    /// For each id in a ranking, the start of the worst entry that is kept. That spares the caller
    /// from writing entries that have no chance.
    pub fn bars(&self, ids: &[u32]) -> Vec<u64> {
        self.columns[0].bars(ids)
    }

    /// Adds a batch of records: the id of each, the keys of those whose id is [`UNKNOWN`], and the
    /// values for each measure. Returns how many keys were new.
    ///
    /// A few deep paths can make very many nodes. So this works in steps, and after each it calls
    /// `flush_if_full`, which may empty the table.
    pub(super) fn add(
        &mut self,
        ids: &mut [u32],
        mut keys: &[Padded],
        values: &[Values],
        mut flush_if_full: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<usize> {
        let mut new_keys = 0;
        loop {
            if !keys.is_empty() {
                let (found, new) = self.locate_some(&mut keys);
                let unknown = ids.iter_mut().filter(|id| **id == UNKNOWN);
                found.into_iter().zip(unknown).for_each(|(found, id)| *id = found);
                new_keys += new;
            }
            self.add_values(ids, values);
            flush_if_full(self)?;
            if keys.is_empty() {
                return Ok(new_keys);
            }
            ids.iter_mut().filter(|id| **id != UNKNOWN).for_each(|id| *id = NO_SLOT);
        }
    }

    /// Merges what tallies hold for as many of the first keys as one step allows, and takes those off
    /// the list. `slots` has one for each key.
    pub(super) fn add_tallied(&mut self, keys: &mut &[Padded], slots: &[usize], tallies: &[Tally]) {
        let ids = self.locate_some(keys).0.into_iter();
        let pairs: Vec<_> = ids.zip(slots).map(|(id, &slot)| (id, slot as u32)).collect();
        for tally in tallies {
            for (column, tallied) in self.columns.iter_mut().zip(&tally.columns) {
                column.merge(&**tallied, &pairs);
            }
        }
    }

    /// Locates as many of the first keys as one step allows, and takes them off the list.
    fn locate_some(&mut self, keys: &mut &[Padded]) -> (Vec<u32>, usize) {
        // No key has more levels than bytes, which most often spares counting them.
        let mut weight: usize = keys.iter().map(|key| self.weight(*key, |_| key.len())).sum();
        let mut count = keys.len();
        if weight > self.step {
            (weight, count) = (0, 0);
            while let Some(key) = keys.get(count).filter(|_| weight < self.step) {
                weight += self.weight(*key, |paths| paths.level(key.bytes()));
                count += 1;
            }
        }
        let located = self.tree.locate(keys.split_off(..count).unwrap_or_default());
        self.unlinked_weight += weight;
        if self.unlinked_weight >= self.step {
            self.unlinked_weight = 0;
            self.tree.link_folders(0);
        }
        self.make_room();
        located
    }

    /// The most that a new key and its ancestors take. Those of a reversed path share no bytes.
    #[inline(always)]
    fn weight(&self, key: Padded, levels: impl FnOnce(&PathRules) -> usize) -> usize {
        let Some(paths) = self.tree.paths else { return self.folder_bytes };
        let own_key = if paths.options().reverse { key.len() } else { 0 };
        (1 + levels(paths).min(MAX_LEVELS)) * (self.folder_bytes + own_key)
    }

    fn add_values(&mut self, ids: &[u32], values: &[Values]) {
        let groups = self.tree.nodes.len();
        // Only a ranking has no hierarchy. The entries of a bag come as a list already.
        if !self.hierarchy && groups > FEW_GROUPS && !values[0].texts.holds(ITEM_END) {
            return self.gathered.add(ids, &values[0].texts, &mut *self.columns[0]);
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

    /// Adds what has been put off: the last folders, and the gathered entries.
    pub(super) fn complete(&mut self) {
        self.tree.link_folders(0);
        self.make_room();
        std::mem::take(&mut self.gathered).finish(&mut *self.columns[0]);
    }

    /// Adds a child that gets no row, and returns its id.
    pub(super) fn add_hidden_child(&mut self, parent: &[u8]) -> u32 {
        let id = self.tree.add_hidden_child(parent);
        self.make_room();
        id
    }

    /// Merges rows that already have all their states, into a table without hierarchy.
    pub(super) fn absorb(&mut self, rows: &Rows) {
        let ((ids, _), slots) = (self.tree.locate(&rows.keys.all_padded()), self.slots as u32);
        self.make_room();
        let pairs: Vec<_> = (ids.into_iter().zip(0..))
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
        let (mut states, mut to_compact) = (0, 0);
        for (column, &inherited) in self.columns.iter().zip(&self.inherited) {
            let ((size, max_heap), heap) = (column.state_size(), column.heap());
            states += list_size(size * nodes * self.slots) + list_size(size * folders);
            states += heap + inherited.min(folders.saturating_mul(max_heap));
            // Compacting a state copies it, and that of a root can hold all values.
            let in_root = if self.hierarchy { heap.min(max_heap) } else { 0 };
            to_compact = in_root.max(2 * column.largest_heap()).max(to_compact);
        }
        self.tree.memory(4 * BATCH) + states + self.gathered.memory() + to_compact
    }
}
