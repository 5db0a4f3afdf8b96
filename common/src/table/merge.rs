//! Merges sorted runs on all cores.
//!
//! Each round looks a little ahead in every run and takes all keys up to the nearest horizon. No
//! key is in two rounds, so threads merge and format rounds side by side, and write them in turn.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use super::queue::Queue;
use super::sealed::{Node, SealedTable};
use super::sink::Sink;
use super::spill::{SpillReader, SpilledRows};
use crate::bail_data;
use crate::budget::Budget;
use crate::error::Result;
use crate::line::Schema;
use crate::parallel::{self, Spool};
use crate::rows::Rows;
use crate::strings::Strings;
use crate::temp_file::TempFile;

/// A sorted run, and how far it has been taken.
pub enum SortedRun {
    /// The range is the rows in sight.
    Memory(Arc<SealedTable>, Range<usize>),
    Disk(Box<SpillReader>),
}

/// One run's share of a round.
enum Share {
    Memory(Arc<SealedTable>, Range<usize>),
    Disk(SpilledRows),
}

impl SortedRun {
    pub fn rows_in_memory(&self) -> usize {
        if let Self::Memory(table, _) = self { table.len() } else { 0 }
    }

    /// Leaves the memory to the end of the process, which frees it faster.
    pub fn never_free(&self) {
        if let Self::Memory(table, _) = self {
            std::mem::forget(table.clone());
        }
    }

    /// The last key within about `bytes`, unless the run is used up.
    fn look_ahead(&mut self, bytes: usize) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Memory(table, rows) => {
                rows.end = table.stretch_end(rows.start, bytes);
                Ok((rows.start < rows.end).then(|| table.key(rows.end - 1)))
            }
            Self::Disk(reader) => reader.look_ahead(bytes),
        }
    }

    fn take_through(&mut self, last: &[u8]) -> Share {
        match self {
            Self::Memory(table, rows) => {
                let end = table.end_through(rows.clone(), last);
                Share::Memory(table.clone(), std::mem::replace(&mut rows.start, end)..end)
            }
            Self::Disk(reader) => Share::Disk(reader.take_through(last)),
        }
    }
}

/// The least that is read ahead in each run.
pub const MIN_LOOK_AHEAD: usize = 8 << 10;

/// The runs of one partition after another. Each has only keys above those of the one before.
pub type PartitionRuns<'a> = Queue<'a, Result<Vec<SortedRun>>>;

/// How runs are merged.
pub struct Merge<'a> {
    pub schema: &'a Schema,
    pub budget: Budget,
    /// Takes the lists that grow too long.
    pub file: &'a Arc<TempFile>,
    pub threads: usize,
}

impl Merge<'_> {
    /// Merges some runs, and those of the partitions, into a sink.
    pub fn run(
        &self,
        mut runs: Vec<SortedRun>,
        partitions: Option<&PartitionRuns>,
        sink: &dyn Sink,
    ) -> Result<()> {
        let mut partition = Vec::new();
        let next_round = || {
            let mut horizon = self.horizon(&mut partition)?;
            while horizon.is_none()
                && let Some(next) = partitions.and_then(Queue::take)
            {
                partition = next?;
                horizon = self.horizon(&mut partition)?;
            }
            let nearest = horizon.into_iter().chain(self.horizon(&mut runs)?).min();
            let all = runs.iter_mut().chain(&mut partition);
            Ok(nearest.map(|last| all.map(|run| run.take_through(&last)).collect()))
        };
        let worker = || {
            let mut rows = Rows::new(self.schema);
            move |shares: Vec<Share>, out: &mut Spool| {
                self.merge_round(shares, &mut rows)?;
                if sink.is_sequential() && !out.await_turn() {
                    return Ok(());
                }
                let count = rows.keys.len();
                sink.format(&mut rows, count, out)
            }
        };
        let prepare = || partitions.into_iter().for_each(Queue::prepare);
        parallel::in_order(self.threads, prepare, next_round, worker, |bytes| sink.write(bytes))
    }

    /// The last key up to which some runs have about one round of rows, unless all are used up.
    fn horizon(&self, runs: &mut [SortedRun]) -> Result<Option<Vec<u8>>> {
        let bytes = (self.budget.round() / runs.len().max(1)).max(MIN_LOOK_AHEAD);
        let horizons = runs.iter_mut().map(|run| run.look_ahead(bytes));
        Ok(horizons.collect::<Result<Vec<_>>>()?.into_iter().flatten().min())
    }

    fn merge_round(&self, shares: Vec<Share>, rows: &mut Rows) -> Result<()> {
        let list = |share| match share {
            Share::Memory(table, rows) => {
                let (keys, nodes) = table.list(rows);
                (keys, ShareStates::Nodes(table, nodes))
            }
            Share::Disk(SpilledRows { keys, cells }) => (keys, ShareStates::Cells(cells)),
        };
        let (keys, states): (Vec<_>, Vec<_>) =
            shares.into_iter().map(list).filter(|(keys, _)| !keys.is_empty()).unzip();
        let (keys, targets) = unite(keys);
        rows.reset(keys);
        let mut rest = &targets[..];
        let mut next = |len| rest.split_off(..len).unwrap_or_default();
        for states in states {
            match states {
                ShareStates::Nodes(table, nodes) => {
                    table.merge_into(&nodes, next(nodes.len()), rows)
                }
                ShareStates::Cells(cells) => {
                    for (&row, cells) in next(cells.len()).iter().zip(cells.iter()) {
                        if !rows.decode_spilled(row as usize, cells, self.file) {
                            bail_data!("a temporary file was damaged");
                        }
                    }
                }
            }
            rows.evict_if_over(self.budget.list(), self.file)?;
        }
        Ok(())
    }
}

/// Where the states of a share's keys are.
enum ShareStates {
    Nodes(Arc<SealedTable>, Vec<Node>),
    Cells(Strings),
}

/// The different keys of some sorted lists, in order, and where each key of each list stands there.
fn unite(mut lists: Vec<Strings>) -> (Strings, Vec<u32>) {
    let mut targets: Vec<_> = (0..lists.iter().map(Strings::len).sum::<usize>() as u32).collect();
    if let [only] = &mut lists[..] {
        return (std::mem::take(only), targets);
    }
    let mut united = Strings::with_capacity(targets.len(), lists.iter().map(Strings::size).sum());
    let mut indexes = 0..;
    let mut lists: Vec<Vec<_>> =
        lists.iter().map(|keys| keys.iter().zip(&mut indexes).collect()).collect();
    // The shortest first, so that one long list among short ones is gone through once.
    lists.sort_by_key(|list| Reverse(list.len()));
    while let [.., longer, shorter] = &lists[..] {
        let merged = merge_two(longer, shorter);
        lists.truncate(lists.len() - 2);
        lists.insert(lists.partition_point(|list| list.len() > merged.len()), merged);
    }
    let mut previous = None;
    for (key, index) in lists.pop().unwrap_or_default() {
        if previous.replace(key) != Some(key) {
            united.push(key);
        }
        targets[index as usize] = united.len() as u32 - 1;
    }
    (united, targets)
}

/// Picks without a branch, since which list has the next key cannot be predicted.
fn merge_two<'k>(left: &[(&'k [u8], u32)], right: &[(&'k [u8], u32)]) -> Vec<(&'k [u8], u32)> {
    let mut merged = Vec::with_capacity(left.len() + right.len());
    let (mut in_left, mut in_right) = (0, 0);
    while let (Some(a), Some(b)) = (left.get(in_left), right.get(in_right)) {
        let takes_left = a.0 <= b.0;
        merged.push(*std::hint::select_unpredictable(takes_left, a, b));
        in_left += usize::from(takes_left);
        in_right += usize::from(!takes_left);
    }
    merged.extend_from_slice(&left[in_left..]);
    merged.extend_from_slice(&right[in_right..]);
    merged
}
