//! Sends the records of one thread on to their partitions, a few hundred at a time.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use super::backlog::Backlog;
use super::collector::Collector;
use super::packed::pack;
use super::partition::Partitions;
use super::router::Route;
use super::states::Table;
use super::tree::UNKNOWN;
use crate::error::Result;
use crate::measure::{NO_SLOT, Values};
use crate::simd::{Padded, prefetch};

/// After a batch that stayed, as those of sorted input do, so many more stay unexamined.
const SKIPPED_BATCHES: u32 = 15;

/// What becomes of the records in one range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Destination {
    Stays,
    /// They also count on this slot of the thread's own table, or on [`NO_SLOT`].
    Leaves(u32),
}

pub struct Routing<'c, 'a> {
    partitions: &'c Partitions<'a>,
    /// For each range, once a key has fallen in it.
    destinations: Vec<Option<Destination>>,
    /// For spanning nodes, the slot of a hidden child that takes what left from below them.
    slots: HashMap<&'c [u8], u32>,
    /// For each partition, the packed records that it has yet to get.
    staged: Vec<Vec<u8>>,
    /// They are handed over when they have so many bytes.
    chunk_bytes: usize,
    backlog: Backlog,
    batches_to_skip: u32,
}

impl<'c, 'a> Routing<'c, 'a> {
    pub fn new(collector: &Collector, partitions: &'c Partitions<'a>) -> Self {
        let (router, runs) = (&partitions.router, &collector.runs);
        let id = collector.backlog_count.fetch_add(1, Ordering::Relaxed);
        Self {
            partitions,
            destinations: vec![None; router.range_count()],
            slots: HashMap::new(),
            staged: vec![Vec::new(); router.partition_count()],
            chunk_bytes: runs.budget.chunk(router.partition_count()),
            backlog: Backlog::new(id, &runs.context.temp_dir),
            batches_to_skip: 0,
        }
    }

    /// To be called when the thread's own table is emptied.
    pub fn forget_slots(&mut self) {
        self.destinations.fill(None);
        self.slots.clear();
    }

    /// Sends off records whose id is [`UNKNOWN`], and gives them the id that they also count on in
    /// the thread's own table. Returns the keys of those that stay.
    pub fn route<'k>(
        &mut self,
        table: &mut Table,
        ids: &mut [u32],
        keys: Vec<Padded<'k>>,
        values: &[Values],
    ) -> Result<Vec<Padded<'k>>> {
        if let Some(fewer) = self.batches_to_skip.checked_sub(1) {
            self.batches_to_skip = fewer;
            return Ok(keys);
        }
        let router = &self.partitions.router;
        let ranges = router.ranges(&keys);
        // Threads would queue for a partition that gets many of the records, so those stay.
        let mut counts = vec![0_u16; router.partition_count()];
        for partition in ranges.iter().map(|&range| router.partition(range)) {
            // There are too many lists for the processor to see where each will be written next.
            let (count, unused) =
                (&mut counts[partition], self.staged[partition].spare_capacity_mut());
            prefetch(unused, 128 * usize::from(*count) + 63);
            prefetch(unused, 128 * usize::from(*count) + 127);
            *count += 1;
        }
        let crowd = (keys.len() / 4).max(16) as u16;

        let mut staying = Vec::new();
        let records = ids.iter_mut().enumerate().filter(|(_, id)| **id == UNKNOWN);
        for ((record, id), (&key, range)) in records.zip(keys.iter().zip(ranges)) {
            let partition = router.partition(range);
            if counts[partition] <= crowd
                && let Destination::Leaves(slot) = self.destination(table, key.bytes(), range)
            {
                *id = slot;
                self.stage(partition, key.bytes(), values, record)?;
            } else {
                staying.push(key);
            }
        }
        if staying.len() > keys.len() / 8 * 7 + 16 {
            self.batches_to_skip = SKIPPED_BATCHES;
        }
        Ok(staying)
    }

    #[inline]
    fn destination(&mut self, table: &mut Table, key: &[u8], range: usize) -> Destination {
        let Some(destination) = self.destinations[range] else {
            let found = self.find_destination(table, key);
            return *self.destinations[range].insert(found);
        };
        debug_assert_eq!(destination, self.find_destination(table, key), "one for each range");
        destination
    }

    #[cold]
    fn find_destination(&mut self, table: &mut Table, key: &[u8]) -> Destination {
        match self.partitions.router.route(key) {
            Route::Stays => Destination::Stays,
            Route::Leaves { ancestor: None } => Destination::Leaves(NO_SLOT),
            Route::Leaves { ancestor: Some(node) } => Destination::Leaves(
                *self.slots.entry(node).or_insert_with(|| table.add_hidden_child(node)),
            ),
        }
    }

    #[inline]
    fn stage(
        &mut self,
        partition: usize,
        key: &[u8],
        values: &[Values],
        record: usize,
    ) -> Result<()> {
        let staged = &mut self.staged[partition];
        if staged.capacity() == 0 {
            staged.reserve(self.chunk_bytes + self.chunk_bytes / 8);
        }
        pack(key, values, record, staged);
        if staged.len() >= self.chunk_bytes {
            self.partitions.receive(partition, staged, &mut self.backlog)?;
            staged.clear();
            // One long record must not keep its memory.
            staged.shrink_to(self.chunk_bytes + self.chunk_bytes / 8);
        }
        Ok(())
    }

    /// Hands over the last records, and returns those that were put off.
    pub fn finish(mut self) -> Result<Backlog> {
        for (partition, staged) in self.staged.into_iter().enumerate() {
            if !staged.is_empty() {
                self.partitions.receive(partition, &staged, &mut self.backlog)?;
            }
        }
        Ok(self.backlog)
    }
}
