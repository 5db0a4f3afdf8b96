//! Merges sorted runs on all cores.
//!
//! Each round looks a little ahead in every run and takes all keys up to the nearest horizon. No
//! key is in two rounds, so threads merge and format rounds side by side, and write them in turn.

use std::ops::Range;

use super::sealed::SealedTable;
use super::sink::Sink;
use super::spill::{SpillReader, SpilledRows};
use crate::bail_data;
use crate::error::Result;
use crate::line::Schema;
use crate::parallel::{self, Spool};
use crate::rows::Rows;
use crate::strings::Strings;

/// A sorted run, and how far it has been taken.
pub enum SortedRun<'a> {
    /// The range is the rows in sight.
    Memory(&'a SealedTable, Range<usize>),
    Disk(SpillReader<'a>),
}

/// One run's share of a round.
enum Share<'a> {
    Memory(&'a SealedTable, Range<usize>),
    Disk(SpilledRows),
}

impl<'a> SortedRun<'a> {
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

    fn take_through(&mut self, last: &[u8]) -> Share<'a> {
        match self {
            Self::Memory(table, rows) => {
                let end = table.end_through(rows.clone(), last);
                Share::Memory(table, std::mem::replace(&mut rows.start, end)..end)
            }
            Self::Disk(reader) => Share::Disk(reader.take_through(last)),
        }
    }
}

/// The least that is read ahead in each run.
pub const MIN_LOOK_AHEAD: usize = 8 << 10;

/// A round of this size stays in a core's own cache.
const ROUND_BYTES: usize = 512 << 10;

/// Merges `runs` into `sink`. No key's states may outgrow `memory`.
pub fn merge(
    mut runs: Vec<SortedRun>,
    schema: &Schema,
    threads: usize,
    memory: usize,
    sink: &dyn Sink,
) -> Result<()> {
    let look_ahead = (ROUND_BYTES.min(memory / 16) / runs.len().max(1)).max(MIN_LOOK_AHEAD);
    let next_round = || {
        let horizons =
            runs.iter_mut().map(|run| run.look_ahead(look_ahead)).collect::<Result<Vec<_>>>()?;
        let nearest = horizons.into_iter().flatten().min();
        Ok(nearest
            .map(|last| runs.iter_mut().map(|run| run.take_through(&last)).collect::<Vec<_>>()))
    };
    let worker = || {
        let mut rows = Rows::new(schema);
        move |shares: Vec<Share>, out: &mut Spool| {
            merge_round(shares, &mut rows)?;
            rows.check_size(memory)?;
            let count = rows.keys.len();
            sink.format(&mut rows, count, &mut out.bytes)
        }
    };
    let threads = if sink.is_sequential() { 1 } else { threads };
    parallel::in_order(threads, next_round, worker, |bytes| sink.write(bytes))
}

/// Where the states of a share's keys are.
enum ShareStates<'a> {
    Nodes(&'a SealedTable, Vec<u32>),
    Cells(Strings),
}

fn merge_round(shares: Vec<Share>, rows: &mut Rows) -> Result<()> {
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
            ShareStates::Nodes(table, nodes) => table.merge_into(&nodes, next(nodes.len()), rows),
            ShareStates::Cells(cells) => {
                for (&row, cells) in next(cells.len()).iter().zip(cells.iter()) {
                    if !rows.decode(row as usize, cells) {
                        bail_data!("a temporary file was damaged");
                    }
                }
            }
        }
    }
    Ok(())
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
    while lists.len() > 1 {
        let mut pairs = lists.into_iter();
        let next = || Some(merge_two(pairs.next()?, &pairs.next().unwrap_or_default()));
        lists = std::iter::from_fn(next).collect();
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
fn merge_two<'k>(left: Vec<(&'k [u8], u32)>, right: &[(&'k [u8], u32)]) -> Vec<(&'k [u8], u32)> {
    if right.is_empty() {
        return left;
    }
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
