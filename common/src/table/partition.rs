//! The tables that all threads share, each for one range of keys.
//!
//! A partition combines records soon after they come, while keys repeat and memory lasts. Otherwise
//! it puts them off to the threads' backlogs, and adds them when its rows are due. Its table then
//! stays in the cache from its first record to its last row, and few tables take memory at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::backlog::Backlog;
use super::merge::SortedRun;
use super::packed::Packed;
use super::router::Router;
use super::runs::{Overflow, Runs};
use super::spill::Spill;
use super::states::Table;
use super::tree::UNKNOWN;
use crate::error::Result;
use crate::measure::Values;
use crate::parallel::lock;
use crate::temp_file::Extent;

/// Combining pays if at least one in so many records repeats a key.
const REPEATS: usize = 10;

/// When it does not, so many times as many bytes as have come so far are put off.
const BACK_OFF: usize = 15;

/// Some records that are put off: the id of a backlog, and their place in it.
type Deferred = (usize, Extent);

struct Partition<'a> {
    table: Table<'a>,
    spills: Vec<Spill>,
    /// Packed records that are soon to be combined. Many at once miss the cache less often.
    gathered: Vec<u8>,
    deferred: Vec<Deferred>,
    /// The bytes of all records so far.
    received: usize,
    /// Records are put off until so many bytes have come.
    defers_until: usize,
    trial: Trial,
}

/// The latest records that were combined, which show whether that pays.
#[derive(Default)]
struct Trial {
    bytes: usize,
    records: usize,
    new_keys: usize,
}

pub struct Partitions<'a> {
    pub router: Router<'a>,
    runs: Arc<Runs<'a>>,
    partitions: Vec<Mutex<Option<Partition<'a>>>>,
    /// The memory of the tables with their gathered records, of the backlogs, and of the lists of
    /// what is in those.
    in_tables: AtomicUsize,
    in_backlogs: AtomicUsize,
    in_lists: AtomicUsize,
}

impl<'a> Partitions<'a> {
    pub fn new(router: Router<'a>, runs: Arc<Runs<'a>>) -> Self {
        let partition = |_| {
            let (spills, gathered, deferred, received, defers_until, trial) = Default::default();
            let table = runs.table();
            Mutex::new(Some(Partition {
                table,
                spills,
                gathered,
                deferred,
                received,
                defers_until,
                trial,
            }))
        };
        let partitions: Vec<_> = (0..router.partition_count()).map(partition).collect();
        let in_tables = (partitions.len() * runs.table().memory()).into();
        Self { router, runs, partitions, in_tables, in_backlogs: 0.into(), in_lists: 0.into() }
    }

    /// The memory that the partitions hold.
    pub fn memory(&self) -> usize {
        let counts = [&self.in_tables, &self.in_backlogs, &self.in_lists];
        counts.iter().map(|count| count.load(Ordering::Relaxed)).sum()
    }

    /// Gives packed records to a partition.
    pub fn receive(&self, index: usize, records: &[u8], backlog: &mut Backlog) -> Result<()> {
        let (budget, mut locked) = (self.runs.budget, lock(&self.partitions[index]));
        let partition = locked.as_mut().expect("records come before any partition is built");
        partition.received += records.len();
        let lacks_room = self.runs.overflow == Overflow::Spill && self.memory() > budget.backlogs();
        if (lacks_room || partition.received <= partition.defers_until)
            && self.in_lists.load(Ordering::Relaxed) < budget.backlog_lists()
        {
            drop(locked);
            return self.defer(index, records, backlog);
        }

        let capacity = partition.gathered.capacity();
        partition.gathered.extend_from_slice(records);
        if partition.gathered.len() >= self.enough_for(&partition.table) {
            self.combine_gathered(index, partition)?;
        }
        self.recount(capacity, partition.gathered.capacity());
        Ok(())
    }

    /// The bytes of records that are worth loading a table into the cache for.
    fn enough_for(&self, table: &Table) -> usize {
        (table.memory() / 4 * 3).min(self.runs.budget.gathered(self.partitions.len()))
    }

    fn combine_gathered(&self, index: usize, partition: &mut Partition<'a>) -> Result<()> {
        let Partition { table, spills, gathered, trial, .. } = partition;
        let (budget, mut counted) = (self.runs.budget, table.memory());
        let flush_if_full = |table: &mut Table<'a>| {
            let now = table.memory();
            let all = self.recount(counted, now);
            // While the tables are too large together, the larger ones have to go.
            let is_large = now >= all / self.partitions.len() / 4;
            if now > budget.table(0) || (is_large && self.memory() > budget.partitions()) {
                spills.extend(self.runs.empty(table, &self.router.spanning(index))?);
                self.recount(now, table.memory());
            }
            counted = table.memory();
            Ok(())
        };
        let (count, new_keys) = self.combine(gathered, table, flush_if_full)?;
        trial.bytes += gathered.len();
        trial.records += count;
        trial.new_keys += new_keys;
        gathered.clear();
        gathered.shrink_to(2 * self.enough_for(table));

        if trial.bytes >= budget.trial(self.partitions.len()) {
            let Trial { records, new_keys, .. } = std::mem::take(trial);
            // A backlog can end up on disk, which only a job that may spill should need.
            if (records - new_keys) * REPEATS < records && self.runs.overflow == Overflow::Spill {
                partition.defers_until = partition.received * (1 + BACK_OFF);
                *gathered = Vec::new();
            }
        }
        Ok(())
    }

    /// Notes that a table or its gathered records changed in size, and returns the memory of all.
    fn recount(&self, before: usize, now: usize) -> usize {
        let gain = now.wrapping_sub(before);
        self.in_tables.fetch_add(gain, Ordering::Relaxed).wrapping_add(gain)
    }

    fn defer(&self, index: usize, records: &[u8], backlog: &mut Backlog) -> Result<()> {
        let kept = backlog.kept();
        let extent = backlog.append(records, self.memory() < self.runs.budget.backlogs())?;
        self.in_backlogs.fetch_add(backlog.kept() - kept, Ordering::Relaxed);
        self.in_lists.fetch_add(2 * size_of::<Deferred>(), Ordering::Relaxed);
        let mut partition = lock(&self.partitions[index]);
        partition.as_mut().expect("it was there before").deferred.push((backlog.id, extent));
        Ok(())
    }

    /// Adds packed records to a table. Returns how many they were, and how many had a new key.
    fn combine(
        &self,
        records: &[u8],
        table: &mut Table<'a>,
        mut flush_if_full: impl FnMut(&mut Table<'a>) -> Result<()>,
    ) -> Result<(usize, usize)> {
        let mut values: Vec<_> =
            self.runs.schema.measures.iter().map(|_| Values::default()).collect();
        let (mut records, mut count, mut new_keys) = (Packed(records), 0, 0);
        while !records.0.is_empty() {
            let keys = records.unpack(&mut values);
            count += keys.len();
            new_keys +=
                table.add(&mut vec![UNKNOWN; keys.len()], &keys, &values, &mut flush_if_full)?;
        }
        Ok((count, new_keys))
    }

    /// Adds what a partition has put off, with `room` more bytes at most, and returns its runs.
    /// The backlogs are in the order of their ids.
    pub fn build(&self, index: usize, backlogs: &[Backlog], room: usize) -> Result<Vec<SortedRun>> {
        let Partition { mut table, mut spills, gathered, deferred, .. } =
            lock(&self.partitions[index]).take().expect("a partition is built once");
        let (limit, spanning) = (table.memory() + room, self.router.spanning(index));
        let mut flush_if_full = |table: &mut Table<'a>| {
            if table.memory() > limit.min(self.runs.budget.table(0)) {
                spills.extend(self.runs.empty(table, &spanning)?);
            }
            Ok(())
        };
        self.combine(&gathered, &mut table, &mut flush_if_full)?;
        let mut buffer = gathered;
        for (backlog, extent) in deferred {
            let records = backlogs[backlog].read(&extent, &mut buffer)?;
            self.combine(records, &mut table, &mut flush_if_full)?;
        }
        let mut runs = self.runs.read_back(spills, room, 1)?;
        runs.extend(self.runs.seal(table, &spanning)?);
        Ok(runs)
    }
}
