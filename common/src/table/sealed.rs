//! A finished table: rolled up, in order, and ready to be merged.

use std::ops::Range;

use super::key_set::Entries;
use super::order::{KeyLists, KeyOrder, MARK_BYTES};
use super::states::Table;
use super::tree::{Folder, KeyTree, NO_FOLDER};
use crate::measure::StateColumn;
use crate::rows::Rows;
use crate::simd::prefetch;
use crate::strings::Strings;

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
}

impl SealedTable {
    pub fn new(mut table: Table) -> Self {
        table.tree.link_folders(0);
        table.make_room();
        let Table { tree, columns: mut own, slots, hierarchy, .. } = table;
        let KeyTree { nodes, parents, folders, prefixes, .. } = { tree };
        let entries = nodes.into_entries();

        let mut below: Vec<_> = own.iter().map(|column| column.fresh()).collect();
        if hierarchy {
            roll_up(&mut own, &parents, &folders, &mut below);
        }

        let heap: usize = own.iter().chain(&below).map(|column| column.heap()).sum();
        let row_bytes = 32 * own.len() + heap / parents.len().max(1);
        let keys = KeyLists {
            entries: &entries,
            parents: &parents,
            folders: &folders,
            prefixes: &prefixes,
            hides: hierarchy,
        };
        let order = keys.order(row_bytes);

        let mut as_folder = if hierarchy { parents } else { Vec::new() };
        as_folder.fill(NO_FOLDER);
        for (folder, id) in folders.iter().zip(0..) {
            as_folder[folder.node as usize] = id;
        }
        Self { entries, prefixes, order, own, slots: slots as u32, below, as_folder }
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
                prefix.iter().chain(name).le(last)
            })
    }

    /// The keys of some rows, and their nodes.
    pub fn list(&self, rows: Range<usize>) -> (Strings, Vec<u32>) {
        const LOOKAHEAD: usize = 32;
        let offsets = &self.order.rows[rows];
        let mut keys = Strings::with_capacity(offsets.len(), 128 * offsets.len());
        let mut nodes = Vec::with_capacity(offsets.len());
        for (index, &offset) in offsets.iter().enumerate() {
            if let Some(&far) = offsets.get(index + 2 * LOOKAHEAD) {
                self.entries.prefetch(far);
                let near = self.entries.get(offsets[index + LOOKAHEAD]);
                prefetch(&self.prefixes, near.prefix.start as usize);
                prefetch(&self.as_folder, near.id as usize);
            }
            let entry = self.entries.get(offset);
            keys.open().extend_from_slice(&self.prefixes[entry.prefix.range()]);
            keys.push(entry.name.bytes());
            nodes.push(entry.id);
        }
        (keys, nodes)
    }

    /// Merges the states of each node into its target among `rows`.
    pub fn merge_into(&self, nodes: &[u32], targets: &[u32], rows: &mut Rows) {
        let scopes = rows.schema.scopes() as u32;
        let (mut own, mut below) = (Vec::with_capacity(nodes.len()), Vec::new());
        for (&node, &row) in nodes.iter().zip(targets) {
            for scope in 0..self.slots {
                own.push((row * scopes + scope, node * self.slots + scope));
            }
            if let Some(&folder) =
                self.as_folder.get(node as usize).filter(|&&folder| folder != NO_FOLDER)
            {
                below.push((row * scopes + 1, folder));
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
    below: &mut [Box<dyn StateColumn>],
) {
    let mut levels: Vec<Vec<(u32, u32)>> = Vec::new();
    for (folder, id) in folders.iter().zip(0..) {
        levels.resize_with(levels.len().max(folder.level as usize + 1), Vec::new);
        levels[folder.level as usize].push((parents[folder.node as usize], id));
    }
    let has_parent = |&(folder, _): &(u32, u32)| folder != NO_FOLDER;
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
