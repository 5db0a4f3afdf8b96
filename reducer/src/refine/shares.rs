//! `--with share`: each row's totals over those of its parent.
//!
//! Rows are sorted so that a parent's sort key is the start of its children's. Then only the rows
//! whose keys are the start of the current one have to be remembered.

use std::path::Path;

use pathroll_common::bail_usage;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::measure::{Answer, Cell};
use pathroll_common::path::{PathRules, path_start};
use pathroll_common::result::{DESCENDANTS, MeasureInfo, ResultRows, SELF, Shape, TOTAL, change};

use crate::sorter::Sorter;

pub struct Shares<'a> {
    /// The measures that get a share.
    pub measures: Vec<usize>,
    /// That of the rows that come in.
    shape: Shape,
    /// For each of those measures, whether no row has shown that it does not add up.
    add_up: Vec<bool>,
    sorter: Sorter<'a>,
}

impl<'a> Shares<'a> {
    /// Adds a measure for each share to the shape. Only its total will be filled.
    pub fn new(shape: &mut Shape, temp_dir: &'a Path) -> Result<Self> {
        let may_add_up = |&index: &usize| {
            matches!(shape.measures[index].answer, Answer::Additive | Answer::Unknown)
        };
        let (measures, plain): (Vec<_>, _) =
            ((0..shape.measures.len()).filter(may_add_up).collect(), shape.clone());
        if measures.is_empty() {
            bail_usage!("--with share needs a measure that adds up, such as --count or --sum");
        }
        shape.measures.extend(measures.iter().map(|&index| MeasureInfo {
            name: format!("{}_share", plain.measures[index].name),
            answer: Answer::Number,
            unit: None,
        }));
        Ok(Self {
            add_up: vec![true; measures.len()],
            measures,
            shape: plain,
            sorter: Sorter::new(temp_dir),
        })
    }

    pub fn push(&mut self, rows: &ResultRows) -> Result<()> {
        let mut key = Vec::new();
        for row in 0..rows.len() {
            for (&measure, adds_up) in self.measures.iter().zip(&mut self.add_up) {
                let [own, below, total] =
                    [SELF, DESCENDANTS, TOTAL].map(|cell| rows.cells(row, measure)[cell].number());
                *adds_up &= own.is_some() && below == Some(&change(own, total));
            }
            write_sort_key(rows.keys.get(row), &self.shape.paths, &mut key);
            self.sorter.push(&key, rows, row)?;
        }
        Ok(())
    }

    /// Gives `take` all rows with their shares, in no useful order.
    pub fn finish(self, mut take: impl FnMut(ResultRows) -> Result<()>) -> Result<()> {
        let Self { measures, shape, add_up, sorter } = self;
        // The length of each sort key that starts the last one, and the totals of its row.
        let mut above: Vec<(usize, Vec<Option<Decimal>>)> = Vec::new();
        let (mut last, mut key, mut scratch, mut of_parent) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        sorter.finish(&shape, &vec![true; shape.measures.len()], |mut rows| {
            let mut shares = vec![Vec::new(); measures.len()];
            for row in 0..rows.len() {
                write_sort_key(rows.keys.get(row), &shape.paths, &mut key);
                let shared = key.iter().zip(&last).take_while(|(a, b)| a == b).count();
                while above.pop_if(|(len, _)| *len > shared).is_some() {}
                let parent =
                    shape.paths.parent(rows.keys.get(row), &mut scratch).and_then(|parent| {
                        write_sort_key(parent.key, &shape.paths, &mut of_parent);
                        above.iter().rfind(|(len, _)| *len == of_parent.len())
                    });
                let totals: Vec<_> = measures
                    .iter()
                    .map(|&it| rows.cells(row, it)[TOTAL].number().cloned())
                    .collect();
                for (index, cells) in shares.iter_mut().enumerate() {
                    let whole = parent
                        .filter(|_| add_up[index])
                        .and_then(|(_, totals)| totals[index].as_ref());
                    let share = whole.and_then(|whole| totals[index].as_ref()?.divide(whole));
                    cells.extend([Cell::Missing, Cell::Missing, share.into()]);
                }
                above.push((key.len(), totals));
                std::mem::swap(&mut key, &mut last);
            }
            rows.columns.extend(shares);
            take(rows)
        })
    }
}

/// Replaces `out` with a key's groups, and its path from the root on.
fn write_sort_key(key: &[u8], paths: &PathRules, out: &mut Vec<u8>) {
    let start = path_start(key);
    key[..if key[start..] == *paths.root() { start } else { key.len() }].clone_into(out);
    if paths.options().reverse {
        out[start..].reverse();
    }
}
