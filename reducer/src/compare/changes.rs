//! One measure of a comparison as a list, the largest change first.

use std::path::Path;

use pathroll_common::error::Result;
use pathroll_common::measure::score::write_score;
use pathroll_common::result::{OLD, ResultKind, ResultRows, Shape, TOTAL, change};

use crate::sorter::Sorter;

pub struct Changes<'a> {
    pub shape: Shape,
    /// Which measure of the comparison is listed.
    pub measure: usize,
    sorter: Sorter<'a>,
}

impl<'a> Changes<'a> {
    pub fn new(compared: &Shape, measure: usize, temp_dir: &'a Path) -> Self {
        let measures = vec![compared.measures[measure].clone()];
        let shape = Shape { kind: ResultKind::Changes, measures, ..compared.clone() };
        Self { shape, measure, sorter: Sorter::new(temp_dir) }
    }

    /// Takes rows of the comparison. They come in key order, which equal changes keep.
    pub fn push(&mut self, compared: ResultRows) -> Result<()> {
        let mut rows = ResultRows::new(&self.shape);
        for row in 0..compared.len() {
            let (old, new) = (
                compared.number(row, self.measure, OLD + TOTAL)?,
                compared.number(row, self.measure, TOTAL)?,
            );
            rows.columns[0]
                .extend([old.cloned(), new.cloned(), Some(change(old, new))].map(Into::into));
        }
        rows.keys = compared.keys;
        let mut score = Vec::new();
        for row in 0..rows.len() {
            score.clear();
            rows.cells(row, 0)[2]
                .number()
                .inspect(|change| write_score(&change.abs(), false, &mut score));
            self.sorter.push(&score, &rows, row)?;
        }
        Ok(())
    }

    pub fn finish(self, take: impl FnMut(ResultRows) -> Result<()>) -> Result<()> {
        self.sorter.finish(&self.shape, &[true], take)
    }
}
