//! A finished table: rolled up, in order, and ready to be merged.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::key_set::{Entries, Entry};
use super::order::{KeyLists, KeyOrder, MARK_BYTES};
use super::states::Table;
use super::tree::{Folder, KeyTree, NO_FOLDER};
use crate::error::Result;
use crate::measure::{RowLists, StateColumn};
use crate::rows::Rows;
use crate::simd::prefetch;
use crate::stages::steps;
use crate::strings::Strings;
use crate::temp_file::TempFile;

/// The rows that each stage of a listing takes at once.
const GROUP: usize = 16;

pub struct SealedTable {
    entries: Entries,
    prefixes: Vec<u8>,
    order: KeyOrder,
    /// For each measure, the states of the nodes themselves.
    own: Vec<Box<dyn StateColumn>>,
    /// How many of those states each node has.
    slots: u32,
    /// For each measure, each folder's descendants.
    below: Vec<Box<dyn StateColumn>>,
    /// For each node, its id as a folder. Empty without a hierarchy.
    as_folder: Vec<u32>,
    /// For some nodes, the states that are on disk.
    long_lists: BTreeMap<u32, RowLists>,
}

/// Where the states of a row are: its own, and those of its descendants if it is a folder.
#[derive(Clone, Copy)]
pub struct Node {
    id: u32,
    folder: u32,
}

impl SealedTable {
    /// Nodes with the keys `omitted` get no rows, and nothing passes up through them.
    pub fn new(mut table: Table, omitted: &[&[u8]]) -> Self {
        table.complete();
        let mut omitted: Vec<_> = omitted.iter().filter_map(|key| table.tree.find(key)).collect();
        omitted.sort_unstable();
        omitted.dedup();
        let Table { tree, columns: mut own, slots, hierarchy, .. } = table;
        let KeyTree { nodes, parents, folders, prefixes, .. } = { tree };
        let entries = nodes.into_entries();

        let mut below: Vec<_> = own.iter().map(|column| column.fresh()).collect();
        if hierarchy {
            roll_up(&mut own, &parents, &folders, &omitted, &mut below);
        }

        let mut heaps = Vec::new();
        let mut weigh = |node: usize, bytes: usize| {
            heaps.resize(parents.len(), 0_u32);
            heaps[node] = heaps[node].saturating_add(bytes.try_into().unwrap_or(u32::MAX));
        };
        for (own, below) in own.iter().zip(&below) {
            own.each_heap(&mut |slot, bytes| weigh(slot / slots, bytes));
            below.each_heap(&mut |folder, bytes| weigh(folders[folder].node as usize, bytes));
        }
        let keys = KeyLists {
            entries: &entries,
            parents: &parents,
            folders: &folders,
            prefixes: &prefixes,
            hides: hierarchy,
            omitted: &omitted,
            heaps: &heaps,
        };
        let order = keys.order(own.iter().map(|column| (2 * column.state_size().0).max(32)).sum());

        let mut as_folder = if hierarchy { parents } else { Vec::new() };
        as_folder.fill(NO_FOLDER);
        for (folder, id) in folders.iter().zip(0..) {
            as_folder[folder.node as usize] = id;
        }
        let long_lists = BTreeMap::new();
        Self { entries, prefixes, order, own, slots: slots as u32, below, as_folder, long_lists }
    }

    /// Moves to disk the lists of over `limit` bytes, which would be too long to merge and print in
    /// memory. A row has so many `scopes`.
    pub fn evict(&mut self, scopes: usize, limit: usize, file: &Arc<TempFile>) -> Result<()> {
        let (slots, limit) = (self.slots as usize, limit / self.own.len().max(1));
        for (measure, (own, below)) in self.own.iter_mut().zip(&mut self.below).enumerate() {
            let mut add = |node: usize, scope, list: &_| {
                self.long_lists.entry(node as u32).or_default().add(measure * scopes + scope, list);
            };
            for (slot, list) in own.evict(0..own.slots(), limit, file)? {
                add(slot / slots, slot % slots, &list);
            }
            let of_folders: BTreeMap<_, _> =
                below.evict(0..below.slots(), limit, file)?.into_iter().collect();
            for (node, &folder) in
                self.as_folder.iter().enumerate().take_while(|_| !of_folders.is_empty())
            {
                of_folders.get(&(folder as usize)).inspect(|list| add(node, 1, list));
            }
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.order.rows.len()
    }

    fn key_parts(&self, offset: u32) -> (&[u8], &[u8]) {
        let entry = self.entries.get(offset);
        (&self.prefixes[entry.prefix.range()], entry.name.bytes())
    }

    pub fn key(&self, row: usize) -> Vec<u8> {
        <[&[u8]; 2]>::from(self.key_parts(self.order.rows[row])).concat()
    }

    /// Where a stretch of about `bytes` that starts at row `start` ends.
    pub fn stretch_end(&self, start: usize, bytes: usize) -> usize {
        let next = self.order.marks.partition_point(|&mark| mark as usize <= start);
        self.order.marks.get(next + bytes / MARK_BYTES).map_or(self.len(), |&mark| mark as usize)
    }

    /// The end of those of `rows` whose keys are not above `last`.
    pub fn end_through(&self, rows: Range<usize>, last: &[u8]) -> usize {
        rows.start
            + self.order.rows[rows].partition_point(|&offset| {
                let (prefix, name) = self.key_parts(offset);
                let (start, rest) = last.split_at(prefix.len().min(last.len()));
                (prefix, name) <= (start, rest)
            })
    }

    /// The keys of some rows, and their nodes.
    pub fn list(&self, rows: Range<usize>) -> (Strings, Vec<Node>) {
        let offsets = &self.order.rows[rows];
        let mut keys = Strings::with_capacity(offsets.len(), 128 * offsets.len());
        let mut nodes = Vec::with_capacity(offsets.len());
        for stages in steps(offsets.len(), GROUP) {
            let [to_load, to_follow, to_copy] = stages.map(|range| &offsets[range]);
            to_load.iter().for_each(|&offset| self.entries.prefetch(offset));
            for Entry { id, prefix, name } in to_copy.iter().map(|&it| self.entries.get(it)) {
                keys.open().extend_from_slice(&self.prefixes[prefix.range()]);
                keys.push(name.bytes());
                nodes.push(Node {
                    id,
                    folder: *self.as_folder.get(id as usize).unwrap_or(&NO_FOLDER),
                });
            }
            for Entry { id, prefix, .. } in to_follow.iter().map(|&it| self.entries.get(it)) {
                prefix.prefetch(&self.prefixes);
                prefetch(&self.as_folder, id as usize);
            }
        }
        (keys, nodes)
    }

    /// Merges the states of each node into its target among `rows`.
    pub fn merge_into(&self, nodes: &[Node], targets: &[u32], rows: &mut Rows) {
        let scopes = rows.schema.scopes() as u32;
        let (mut own, mut below) = (Vec::with_capacity(nodes.len()), Vec::new());
        for (&Node { id: node, folder }, &row) in nodes.iter().zip(targets) {
            for scope in 0..self.slots {
                own.push((row * scopes + scope, node * self.slots + scope));
            }
            if folder != NO_FOLDER {
                below.push((row * scopes + 1, folder));
            }
            if let Some(lists) = self.long_lists.get(&node) {
                rows.long_lists.entry(row as usize).or_default().join(lists);
            }
        }
        for (index, column) in rows.columns.iter_mut().enumerate() {
            column.merge(&*self.own[index], &own);
            column.merge(&*self.below[index], &below);
        }
    }
}

/// Merges each node's states into those `below` its folder, and those into the folders above.
fn roll_up(
    own: &mut [Box<dyn StateColumn>],
    parents: &[u32],
    folders: &[Folder],
    omitted: &[u32],
    below: &mut [Box<dyn StateColumn>],
) {
    let mut levels: Vec<Vec<(u32, u32)>> = Vec::new();
    for (folder, id) in folders.iter().zip(0..) {
        levels.resize_with(levels.len().max(folder.level as usize + 1), Vec::new);
        levels[folder.level as usize].push((parents[folder.node as usize], id));
    }
    let has_row: Vec<_> =
        folders.iter().map(|it| omitted.binary_search(&it.node).is_err()).collect();
    let has_parent = |&(folder, _): &(u32, u32)| has_row.get(folder as usize) == Some(&true);
    for (below, own) in below.iter_mut().zip(own) {
        below.resize(folders.len());
        own.compact_all();
        let nodes = parents.iter().copied().zip(0..);
        in_batches(nodes.filter(has_parent), |pairs| below.merge(&**own, pairs));
        // The deepest first, so that a folder is complete before it joins its parent.
        let upwards = levels.iter().rev().flatten().copied();
        in_batches(upwards.filter(has_parent), |pairs| below.merge_within(pairs));
    }
}

fn in_batches(mut pairs: impl Iterator<Item = (u32, u32)>, mut merge: impl FnMut(&[(u32, u32)])) {
    let mut batch = Vec::new();
    loop {
        batch.clear();
        batch.extend(pairs.by_ref().take(4096));
        if batch.is_empty() {
            return;
        }
        merge(&batch);
    }
}
