//! Keeps the largest rows of each level, in bounded memory, whatever their order.
//!
//! Going by level keeps a parent whose children cancel out, or whose mean is below theirs.

use std::cmp::Ordering;
use std::sync::Mutex;

use pathroll_common::error::Result;
use pathroll_common::escape::shown;
use pathroll_common::measure::Cell;
use pathroll_common::parallel::lock;
use pathroll_common::path::path_start;
use pathroll_common::result::{Presence, ResultRows, Shape, TOTAL};

use crate::amount::Amount;

/// The rows that a level keeps for each measure, unless they outgrow [`MEMORY`].
const ROWS: usize = 10_000;
const MEMORY: usize = 40 << 20;

/// So many characters of a text are shown.
const TEXT: usize = 60;

/// The largest rows of a result. Any thread may offer it rows.
pub struct Selection {
    pub(crate) shape: Shape,
    /// The measures to show. The first is the chosen one.
    pub(crate) measures: Vec<usize>,
    /// The measures with text that are shown beside those.
    pub(crate) texts: Vec<usize>,
    /// So many levels below the top are wanted.
    depth: usize,
    levels: Mutex<Levels>,
}

pub(crate) struct KeptRow {
    pub key: Vec<u8>,
    pub presence: Presence,
    /// One for each measure to show.
    pub amounts: Vec<Amount>,
    /// The start of each text measure's total.
    pub texts: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Level {
    pub rows: Vec<KeptRow>,
    /// For each measure, the size and key of the largest row that was dropped. A new row has to
    /// beat one of them. The list is empty while no row was dropped.
    thresholds: Vec<(f64, Vec<u8>)>,
}

#[derive(Default)]
pub(crate) struct Levels {
    /// From the top down.
    pub list: Vec<Level>,
    /// The sum of all rows of the top level, dropped ones too.
    pub top_sum: Vec<Amount>,
    /// How many rows were offered, at any depth.
    pub offered: u64,
    /// The level of the topmost rows so far.
    top: usize,
    /// The rows that a level keeps for each measure.
    quota: usize,
    bytes: usize,
}

impl Selection {
    /// Keeps rows that are large in any of some `measures`, down to a `depth` below the top.
    pub fn new(
        shape: &Shape,
        measures: Vec<usize>,
        texts: Vec<usize>,
        depth: Option<usize>,
    ) -> Self {
        let levels =
            Levels { top: usize::MAX, quota: ROWS / measures.len().min(4), ..Levels::default() };
        Self {
            shape: shape.clone(),
            measures,
            texts,
            depth: depth.unwrap_or(usize::MAX),
            levels: levels.into(),
        }
    }

    /// Whether it reads the cells of a measure.
    pub fn reads(&self, measure: usize) -> bool {
        self.measures.contains(&measure) || self.texts.contains(&measure)
    }

    /// Keeps those of the rows that are among the largest so far.
    pub fn offer(&self, rows: &ResultRows) -> Result<()> {
        // All that can be done without the lock comes first.
        let depth = |key: &[u8]| self.shape.paths.depth(&key[path_start(key)..]).unwrap_or(0);
        let depths: Vec<_> = rows.keys.iter().map(depth).collect();
        let mut sizes = Vec::with_capacity(rows.len() * self.measures.len());
        for row in 0..rows.len() {
            for &measure in &self.measures {
                sizes.push(Amount::size_of(rows, row, measure)?);
            }
        }

        let levels = &mut *lock(&self.levels);
        levels.offered += rows.len() as u64;
        for (row, (&depth, sizes)) in
            depths.iter().zip(sizes.chunks(self.measures.len())).enumerate()
        {
            let amounts = || {
                self.measures
                    .iter()
                    .map(|&measure| Amount::of(rows, row, measure))
                    .collect::<Result<Vec<_>>>()
            };
            if depth <= levels.top {
                levels.add_to_top(depth, &amounts()?);
            }
            levels.list.resize_with(levels.list.len().max(depth + 1), Level::default);
            let key = rows.keys.get(row);
            if depth - levels.top <= self.depth
                && beats(&levels.list[depth].thresholds, key, sizes.iter().copied())
            {
                let presence = rows.presence.get(row).copied().unwrap_or(Presence::Both);
                let text = |&measure: &usize| match &rows.cells(row, measure)[TOTAL] {
                    Cell::Text(text) => shown(text).chars().take(TEXT).collect(),
                    _ => String::new(),
                };
                let texts = self.texts.iter().map(text).collect();
                levels
                    .keep(depth, KeptRow { key: key.into(), presence, amounts: amounts()?, texts });
            }
        }
        Ok(())
    }

    /// Takes all that was kept.
    pub(crate) fn finish(&self) -> Levels {
        let mut levels = std::mem::take(&mut *lock(&self.levels));
        levels.prune();
        levels.list =
            levels.list.drain(..).skip(levels.top).take(self.depth.saturating_add(1)).collect();
        levels
    }
}

impl Levels {
    fn add_to_top(&mut self, depth: usize, amounts: &[Amount]) {
        if depth < self.top {
            (self.top, self.top_sum) = (depth, vec![Amount::default(); amounts.len()]);
        }
        self.top_sum.iter_mut().zip(amounts).for_each(|(sum, amount)| sum.add(amount));
    }

    fn keep(&mut self, depth: usize, row: KeptRow) {
        let (rows, limit) = (&mut self.list[depth].rows, 2 * self.quota * row.amounts.len());
        self.bytes += rows.push_mut(row).bytes();
        if rows.len() > limit || self.bytes > MEMORY {
            self.prune();
        }
    }

    fn prune(&mut self) {
        loop {
            self.list.iter_mut().for_each(|level| level.prune(self.quota));
            self.bytes = self.list.iter().flat_map(|level| &level.rows).map(KeptRow::bytes).sum();
            if self.bytes < MEMORY / 4 * 3 || self.quota == 1 {
                return;
            }
            self.quota /= 2;
        }
    }
}

impl Level {
    pub fn is_whole(&self) -> bool {
        self.thresholds.is_empty()
    }

    fn prune(&mut self, quota: usize) {
        let Some(measures) = self.rows.get(quota).map(|row| row.amounts.len()) else { return };
        let threshold = |measure: usize| {
            let by_size = |a: &KeptRow, b: &KeptRow| {
                order((a.amounts[measure].size(), &a.key), (b.amounts[measure].size(), &b.key))
            };
            let (_, first_dropped, _) = self.rows.select_nth_unstable_by(quota, by_size);
            (first_dropped.amounts[measure].size(), first_dropped.key.clone())
        };
        self.thresholds = (0..measures).map(threshold).collect();
        self.rows
            .retain(|row| beats(&self.thresholds, &row.key, row.amounts.iter().map(Amount::size)));
    }
}

impl KeptRow {
    fn bytes(&self) -> usize {
        let texts: usize = self.texts.iter().map(|text| 48 + text.len()).sum();
        2 * size_of::<Self>() + self.key.len() + texts + size_of_val(&self.amounts[..])
    }
}

/// The larger row comes first, and of equal ones that with the earlier key.
fn order((size, key): (f64, &[u8]), (other, other_key): (f64, &[u8])) -> Ordering {
    other.total_cmp(&size).then_with(|| key.cmp(other_key))
}

fn beats(thresholds: &[(f64, Vec<u8>)], key: &[u8], sizes: impl Iterator<Item = f64>) -> bool {
    thresholds.is_empty()
        || thresholds
            .iter()
            .zip(sizes)
            .any(|(other, size)| order((size, key), (other.0, &other.1)).is_lt())
}
