//! Merges sorted runs on all cores.
//!
//! Each round looks a little ahead in every run and takes all keys up to the nearest horizon. No
//! key is in two rounds, so threads merge and format rounds side by side, and write them in turn.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::sealed::Sealed;
use super::spill::SpillReader;
use crate::input::lines;
use crate::line::Schema;
use crate::rows::Rows;
use crate::strings::Strings;
use crate::system::parallel;

/// Where merged rows go.
pub trait Sink: Sync {
    /// Turns the first `count` rows into bytes. Threads call this side by side.
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Vec<u8>) -> Result<()>;
    /// Takes those bytes, in key order.
    fn write(&self, bytes: &[u8]) -> Result<()>;
}

/// A sorted run, and how far it has been taken.
pub enum Run<'a> {
    /// The range is the rows in sight.
    Memory(&'a Sealed, Range<usize>),
    Disk(SpillReader<'a>),
}

/// One run's share of a round.
enum Share<'a> {
    Memory(&'a Sealed, Range<usize>),
    Lines(Vec<u8>),
}

impl<'a> Run<'a> {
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
            Self::Disk(reader) => Share::Lines(reader.take_through(last)),
        }
    }
}

/// The least that is read ahead in each run.
pub const MIN_LOOK_AHEAD: usize = 8 << 10;

/// A round of this size stays in a core's own cache.
const ROUND_BYTES: usize = 512 << 10;

/// Merges `runs` into `sink`. No key's states may outgrow `memory`.
pub fn merge(
    mut runs: Vec<Run>,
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
        let mut round = Round { rows: Rows::new(schema), keys: Strings::default() };
        move |shares: Vec<Share>, out: &mut Vec<u8>| {
            round.merge(&shares)?;
            round.rows.check_size(memory)?;
            let count = round.rows.keys.len();
            sink.format(&mut round.rows, count, out)
        }
    };
    parallel::in_order(threads, next_round, worker, |bytes| sink.write(bytes))
}

struct Round<'a> {
    rows: Rows<'a>,
    /// The keys of all shares, one share after the other.
    keys: Strings,
}

impl Round<'_> {
    fn merge(&mut self, shares: &[Share]) -> Result<()> {
        self.rows.clear();
        self.keys.truncate(0);
        let (mut nodes, mut cells, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for share in shares {
            match share {
                Share::Memory(table, rows) => table.list(rows.clone(), &mut self.keys, &mut nodes),
                Share::Lines(text) => {
                    for line in lines(text) {
                        let (key, line_cells) = self.rows.schema.split(line)?;
                        self.keys.push(key);
                        cells.push(line_cells);
                    }
                }
            }
            ends.push(self.keys.len());
        }

        let targets = self.make_rows(&ends);
        let (mut nodes, mut cells, mut start) = (&nodes[..], cells.into_iter(), 0);
        for (share, end) in shares.iter().zip(ends) {
            let targets = &targets[std::mem::replace(&mut start, end)..end];
            match share {
                Share::Memory(table, _) => {
                    table.merge_into(
                        nodes.split_off(..targets.len()).unwrap_or_default(),
                        targets,
                        &mut self.rows,
                    );
                }
                Share::Lines(_) => {
                    for (&row, cells) in targets.iter().zip(&mut cells) {
                        ensure!(
                            self.rows.decode(row as usize, cells),
                            "a temporary file was damaged"
                        );
                    }
                }
            }
        }
        Ok(())
    }

    /// Makes a row for each different key, in order, and returns the row of every key.
    fn make_rows(&mut self, ends: &[usize]) -> Vec<u32> {
        let mut start = 0;
        let mut lists: Vec<Vec<(&[u8], u32)>> = (ends.iter())
            .map(|&end| {
                (std::mem::replace(&mut start, end)..end)
                    .map(|index| (self.keys.get(index), index as u32))
                    .collect()
            })
            .collect();
        lists.retain(|list| !list.is_empty());
        while lists.len() > 1 {
            let mut pairs = lists.into_iter();
            lists = std::iter::from_fn(|| {
                Some(merge_two(pairs.next()?, &pairs.next().unwrap_or_default()))
            })
            .collect();
        }
        let mut targets = vec![0; self.keys.len()];
        let mut previous = None;
        for (key, index) in lists.pop().unwrap_or_default() {
            if previous.replace(key) != Some(key) {
                self.rows.push(key);
            }
            targets[index as usize] = self.rows.keys.len() as u32 - 1;
        }
        targets
    }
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
