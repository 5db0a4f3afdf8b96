//! Finds the delimiter that the first lines show.

use bstr::ByteSlice;
use pathroll_common::bail_data;
use pathroll_common::error::Result;
use pathroll_common::plan::{FieldOptions, NO_DELIMITER, delimiter_name};

use super::row::{self, Row};
use crate::source::delimited::scan::Dialect;
use crate::source::needs::Needs;
use crate::value::number::is_number;

const ROWS: usize = 100;

/// How well a delimiter explains the lines.
struct Fit {
    delimiter: u8,
    rows: Vec<Row>,
    /// The rows that have the usual number of fields, then the thousandths of their cells that are
    /// whole numbers, paths or names.
    score: (usize, usize),
}

pub fn infer(text: &[u8], options: &FieldOptions, separator: &[u8], needs: &Needs) -> Result<u8> {
    let rows = |delimiter| row::rows(text, &Dialect::new(delimiter, options), ROWS);
    let candidates = b"\t;,|"
        .iter()
        .filter(|&&byte| text.find_byte(byte).is_some() && separator.trim_ascii() != [byte]);
    let mut fits: Vec<_> = candidates
        .filter_map(|&delimiter| Fit::new(delimiter, rows(delimiter), separator, needs))
        .collect();
    fits.sort_by_key(|fit| std::cmp::Reverse(fit.score));
    match &fits[..] {
        [best, next, ..] if best.score == next.score && !best.explains(next.delimiter) => {
            let [best, next] = [best, next].map(|fit| delimiter_name(fit.delimiter));
            bail_data!(
                "the first lines could have either of two delimiters; give --delimiter {best} or --delimiter {next}"
            )
        }
        [best, ..] if needs.width() > 1 || !best.is_chance(separator) => Ok(best.delimiter),
        _ => {
            let rows = rows(NO_DELIMITER);
            let is_counted = |row: &Row| {
                row.cell(0).split_once_str(" ").is_some_and(|(count, _)| is_number(count))
            };
            if !rows.is_empty() && rows.iter().all(is_counted) {
                bail_data!(
                    "each line starts with a number and a space; give --delimiter space --greedy-path, or --delimiter none if that is part of the path"
                );
            }
            Ok(if rows.is_empty() { b',' } else { NO_DELIMITER })
        }
    }
}

impl Fit {
    fn new(delimiter: u8, rows: Vec<Row>, separator: &[u8], needs: &Needs) -> Option<Self> {
        let (width, count) = row::mode(
            rows.iter()
                .filter(|row| !row.is_flawed)
                .map(|row| row.cells.len())
                .filter(|&len| len > 1),
        )?;
        let cells = rows.iter().filter(|row| row.cells.len() == width).flat_map(|row| &row.cells);
        let whole = cells
            .filter(|cell| is_number(cell) || cell.starts_with(separator) || needs.is_name(cell))
            .count();
        Some(Self { delimiter, score: (count, 1000 * whole / (count * width)), rows })
    }

    /// Whether another candidate is no rival: tabs are seldom text, and commas may be within numbers.
    fn explains(&self, other: u8) -> bool {
        self.delimiter == b'\t'
            || self
                .rows
                .iter()
                .flat_map(Row::filled)
                .all(|cell| !cell.contains(&other) || is_number(cell))
    }

    /// Whether this is a list of paths, of which some happen to hold the delimiter.
    fn is_chance(&self, separator: &[u8]) -> bool {
        let is_list = |row: &Row| !row.cells[1..].iter().any(|cell| cell.starts_with(separator));
        let last_ones =
            &self.rows[self.rows.iter().position(|row| row.cells.len() > 1).unwrap_or(0)..];
        let whole_paths = self
            .rows
            .iter()
            .filter(|row| row.cells.len() == 1 && row.cell(0).contains_str(separator))
            .count();
        let single = last_ones.iter().filter(|row| row.cells.len() == 1).count().max(whole_paths);
        2 * single >= self.score.0 && self.rows.iter().all(is_list)
    }
}
