//! Finds the delimiter that the first lines show.

use bstr::ByteSlice;
use pathroll_common::bail_data;
use pathroll_common::error::Result;
use pathroll_common::plan::{FieldOptions, NO_DELIMITER, PathColumn, delimiter_name};
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::ValueKind;
use pathroll_evaluator::value::number::is_number;

use super::row::{self, Row};
use crate::source::delimited::scan::Dialect;

const ROWS: usize = 100;

/// The lines, as one delimiter cuts them.
struct Fit {
    delimiter: u8,
    rows: Vec<Row>,
    /// How many rows have the usual number of fields.
    regular_rows: usize,
    /// The thousandths of their cells that are whole numbers, paths or names.
    whole_cells: usize,
}

/// The delimiter that gives the most regular rows, and then the most whole cells.
pub fn infer(text: &[u8], options: &FieldOptions, separator: &[u8], needs: &Needs) -> Result<u8> {
    let rows = |delimiter| {
        let dialect = Dialect::new(delimiter, options);
        // A quote that the first line never closes would leave no rows to go by.
        let rows = Some(row::rows(text, &dialect, ROWS)).filter(|rows| !rows.is_empty());
        rows.unwrap_or_else(|| row::rows(text, &Dialect { spans_lines: false, ..dialect }, ROWS))
    };
    let candidates = b"\x01\t;,|"
        .iter()
        .filter(|&&byte| text.contains(&byte) && separator.trim_ascii() != [byte]);
    let mut fits: Vec<_> = candidates
        .filter_map(|&delimiter| Fit::new(delimiter, rows(delimiter), separator, needs))
        .collect();
    let score = |fit: &Fit| (fit.regular_rows, fit.whole_cells);
    fits.sort_by_key(|fit| std::cmp::Reverse(score(fit)));
    let may_be_one_column = needs.width() == 1;
    match &fits[..] {
        [best, next, ..] if score(best) == score(next) && !best.explains(next.delimiter) => {
            let [best, next] = [best, next].map(|fit| delimiter_name(fit.delimiter));
            bail_data!(
                "the first lines could have either of two delimiters; give --delimiter {best} or --delimiter {next}"
            )
        }
        [best, ..] if may_be_one_column && best.is_chance(separator) => {
            one_column(&rows(NO_DELIMITER))
        }
        [best, ..]
            if may_be_one_column
                && needs.path == PathColumn::Inferred
                && best.is_prose(separator) =>
        {
            bail_data!(
                "the commas could be part of the paths; give --delimiter none if they are, or else --delimiter comma"
            )
        }
        [best, ..] => Ok(best.delimiter),
        [] => one_column(&rows(NO_DELIMITER)),
    }
}

/// `4 /usr/a b`, as `du` and `uniq -c` write, is hardly one path.
fn one_column(rows: &[Row]) -> Result<u8> {
    let is_counted =
        |row: &Row| row.cell(0).split_once_str(" ").is_some_and(|(count, _)| is_number(count));
    match rows {
        [] => Ok(b','),
        _ if rows.iter().all(is_counted) => bail_data!(
            "each line starts with a number and a space; give --delimiter space --greedy-path, or --delimiter none if that is part of the path"
        ),
        _ => Ok(NO_DELIMITER),
    }
}

impl Fit {
    fn new(delimiter: u8, rows: Vec<Row>, separator: &[u8], needs: &Needs) -> Option<Self> {
        let cut = || rows.iter().filter(|row| row.cells.len() > 1);
        // If the quotes of every row are wrong, the user has to hear of that, and not get one column.
        let (width, regular_rows) =
            row::mode(cut().filter(|row| !row.is_flawed).map(|row| row.cells.len()))
                .or_else(|| Some((cut().next()?.cells.len(), 1)))?;
        let cells = rows.iter().filter(|row| row.cells.len() == width).flat_map(|row| &row.cells);
        let whole = cells
            .filter(|cell| is_number(cell) || cell.starts_with(separator) || needs.is_name(cell))
            .count();
        Some(Self {
            delimiter,
            regular_rows,
            whole_cells: 1000 * whole / (regular_rows * width),
            rows,
        })
    }

    /// Whether another candidate is no rival: tabs and Hive's 0x01 are seldom text, and commas may be within numbers.
    fn explains(&self, other: u8) -> bool {
        let mut cells = self.rows.iter().flat_map(Row::filled);
        matches!(self.delimiter, 1 | b'\t')
            || cells.all(|cell| !cell.contains(&other) || is_number(cell))
    }

    fn starts_no_path(&self, separator: &[u8]) -> bool {
        !self.rows.iter().flat_map(|row| &row.cells[1..]).any(|cell| cell.starts_with(separator))
    }

    /// Whether this is a list of paths, of which some happen to hold the delimiter: `/a`, `/b,c`, `/d`.
    fn is_chance(&self, separator: &[u8]) -> bool {
        // Above the first row that is cut, a row of one cell may be a title.
        let below_titles = self
            .rows
            .iter()
            .skip_while(|row| row.cells.len() == 1 && !row.cell(0).contains_str(separator));
        2 * below_titles.filter(|row| row.cells.len() == 1).count() >= self.regular_rows
            && self.starts_no_path(separator)
    }

    /// Whether every comma has a space after it and text on both sides: `Austen, Jane/Emma`.
    fn is_prose(&self, separator: &[u8]) -> bool {
        let is_prose = |row: &Row| {
            row.raw.split_str(",").skip(1).all(|rest| rest.starts_with(b" "))
                && row.filled().all(|cell| {
                    ValueKind::of(cell) == ValueKind::Text && !cell.eq_ignore_ascii_case(b"path")
                })
        };
        self.delimiter == b',' && self.rows.iter().all(is_prose) && self.starts_no_path(separator)
    }
}
