//! `--sort` and `--limit`.

use std::path::Path;
use std::sync::Mutex;

use pathroll_common::error::Result;
use pathroll_common::escape::hex;
use pathroll_common::measure::Cell;
use pathroll_common::measure::score::write_score;
use pathroll_common::parallel::lock;
use pathroll_common::plan::Sort;
use pathroll_common::result::{ResultRows, Shape};

use super::about;
use super::batch::{RowBatch, RowColumn, RowColumns};
use crate::sorter::Sorter;

/// Holds rows until all are there. They come out by one column, if there is one, and then by key.
pub struct Order<'a> {
    by: Option<RowColumn>,
    ascending: bool,
    sorter: Mutex<Sorter<'a>>,
}

impl<'a> Order<'a> {
    pub fn new(sort: Option<&Sort>, columns: &RowColumns, temp_dir: &'a Path) -> Result<Self> {
        let by = sort
            .map(|sort| columns.scope().index(&sort.by).map_err(about("sort", &sort.by)))
            .transpose()?;
        Ok(Self {
            by: by.map(|index| columns.meanings[index]),
            ascending: sort.is_some_and(|sort| sort.ascending),
            sorter: Sorter::new(temp_dir).with_limit(sort.and_then(|sort| sort.limit)).into(),
        })
    }

    /// Takes the `wanted` rows of a batch.
    pub fn push(&self, batch: &RowBatch, wanted: &[usize]) -> Result<()> {
        // With a limit, few rows get as far as the lock.
        let (threshold, mut key) = (lock(&self.sorter).threshold().map(<[u8]>::to_vec), Vec::new());
        for &row in wanted {
            key.clear();
            self.by.inspect(|&by| self.write_rank(&batch.cell(by, row), &mut key));
            key.extend_from_slice(batch.rows.keys.get(row));
            if threshold.as_ref().is_none_or(|threshold| key < *threshold) {
                lock(&self.sorter).push(&key, batch.rows, row)?;
            }
        }
        Ok(())
    }

    /// Appends text that sorts as a cell should, and ends by itself. Missing cells come last.
    fn write_rank(&self, cell: &Cell, out: &mut Vec<u8>) {
        match cell {
            Cell::Number(number) => write_score(number, self.ascending, out),
            Cell::Text(text) => {
                out.push(b'3');
                text.iter().for_each(|&byte| {
                    out.extend(&hex(if self.ascending { byte } else { !byte })[2..])
                });
                out.push(if self.ascending { b'!' } else { b'~' });
            }
            Cell::Missing => out.push(b'4'),
        }
    }

    pub fn finish(self, shape: &Shape, take: impl FnMut(ResultRows) -> Result<()>) -> Result<()> {
        self.sorter.into_inner().expect("no panic").finish(
            shape,
            &vec![true; shape.measures.len()],
            take,
        )
    }
}
