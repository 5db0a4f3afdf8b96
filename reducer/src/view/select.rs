//! Keeps the largest rows of each level, in bounded memory, whatever their order.
//!
//! Going by level keeps a parent whose children cancel out, or whose mean is below theirs.

use std::cmp::Ordering;

use super::source::Batch;

/// The rows that a level keeps for each measure, unless they outgrow [`MEMORY`].
const ROWS: usize = 10_000;
const MEMORY: usize = 40 << 20;

pub struct Kept {
    pub key: Vec<u8>,
    pub cells: Vec<u8>,
    pub old_cells: Vec<u8>,
    weights: Vec<f64>,
}

impl Kept {
    fn bytes(&self) -> usize {
        2 * size_of::<Self>()
            + self.key.len()
            + self.cells.len()
            + self.old_cells.len()
            + 8 * self.weights.len()
    }
}

/// The heavier row comes first, and of equal ones that with the earlier key.
fn order((weight, key): (f64, &[u8]), (other, other_key): (f64, &[u8])) -> Ordering {
    other.total_cmp(&weight).then_with(|| key.cmp(other_key))
}

#[derive(Default)]
pub struct Level {
    pub rows: Vec<Kept>,
    /// For each measure, the first row that was dropped. Empty while none was.
    bars: Vec<(f64, Vec<u8>)>,
}

impl Level {
    pub fn is_whole(&self) -> bool {
        self.bars.is_empty()
    }

    fn clears(bars: &[(f64, Vec<u8>)], key: &[u8], weights: &[f64]) -> bool {
        bars.is_empty()
            || bars
                .iter()
                .zip(weights)
                .any(|(bar, &weight)| order((weight, key), (bar.0, &bar.1)).is_lt())
    }

    fn prune(&mut self, wanted: usize) {
        let Some(measures) = self.rows.get(wanted).map(|row| row.weights.len()) else { return };
        let bar = |measure: usize| {
            let by_weight = |a: &Kept, b: &Kept| {
                order((a.weights[measure], &a.key), (b.weights[measure], &b.key))
            };
            let (_, first_dropped, _) = self.rows.select_nth_unstable_by(wanted, by_weight);
            (first_dropped.weights[measure], first_dropped.key.clone())
        };
        self.bars = (0..measures).map(bar).collect();
        self.rows.retain(|row| Self::clears(&self.bars, &row.key, &row.weights));
    }
}

pub struct Selection {
    measures: usize,
    depth: usize,
    wanted: usize,
    bytes: usize,
    levels: Vec<Level>,
    /// The level of the topmost rows so far.
    top: usize,
    /// How many rows were offered, at any depth.
    pub offered: u64,
}

impl Selection {
    pub fn new(measures: usize, depth: Option<usize>) -> Self {
        let (depth, wanted) = (depth.unwrap_or(usize::MAX), ROWS / measures.min(4));
        Self { measures, depth, wanted, bytes: 0, levels: Vec::new(), top: usize::MAX, offered: 0 }
    }

    pub fn offer(&mut self, batch: &Batch) {
        self.offered += batch.keys.len() as u64;
        for (row, (&number, weights)) in
            batch.levels.iter().zip(batch.weights.chunks(self.measures)).enumerate()
        {
            self.top = self.top.min(number);
            self.levels.resize_with(self.levels.len().max(number + 1), Level::default);
            let (level, key) = (&mut self.levels[number], batch.keys.get(row));
            if number - self.top > self.depth || !Level::clears(&level.bars, key, weights) {
                continue;
            }
            let old_cells = if batch.old_cells.is_empty() { &[] } else { batch.old_cells.get(row) };
            let kept = Kept {
                key: key.into(),
                cells: batch.cells.get(row).into(),
                old_cells: old_cells.into(),
                weights: weights.into(),
            };
            self.bytes += level.rows.push_mut(kept).bytes();
            if level.rows.len() > 2 * self.wanted * self.measures || self.bytes > MEMORY {
                self.prune();
            }
        }
    }

    fn prune(&mut self) {
        loop {
            self.levels.iter_mut().for_each(|level| level.prune(self.wanted));
            self.bytes = self.levels.iter().flat_map(|level| &level.rows).map(Kept::bytes).sum();
            if self.bytes < MEMORY / 4 * 3 || self.wanted == 1 {
                return;
            }
            self.wanted /= 2;
        }
    }

    /// The levels from the top down.
    pub fn finish(&mut self) -> Vec<Level> {
        self.prune();
        self.levels.drain(..).skip(self.top).take(self.depth.saturating_add(1)).collect()
    }
}
