//! Finds the header among the first records, and the title lines above it.

use bstr::ByteSlice;
use pathroll_common::plan::Heading;

use super::row::{self, Row};
use crate::source::needs::Needs;
use crate::value::number::{is_missing, is_number};
use crate::value::time::is_time;

/// A header is among so many first records.
pub const SEARCHED: usize = 20;

/// Alone above paths, these are more likely a column's name than a path.
const COLUMN_WORDS: [&str; 12] = [
    "category",
    "name",
    "file",
    "filename",
    "url",
    "key",
    "account",
    "folder",
    "directory",
    "domain",
    "host",
    "prefix",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The index of the header. The rows above it are titles.
    Header(usize),
    NoHeader,
    /// The index of a row that could be a header or a record.
    Doubt(usize),
    /// The first row looks like a title, but no header follows.
    TitleAlone,
}

/// What tells a header from a record.
pub struct Clues<'a> {
    pub heading: &'a Heading,
    /// Whether the user said that there is a header.
    pub forced: bool,
    pub needs: &'a Needs,
    pub separator: &'a [u8],
    /// The column that holds the path or the group, if the file has more than one.
    pub key: usize,
}

/// The names that `--columns` gives, in lower case.
pub fn listed_names(heading: &Heading) -> Option<Vec<Vec<u8>>> {
    Some(heading.columns.as_ref()?.iter().map(|name| name.to_lowercase().into_bytes()).collect())
}

fn is_value(cell: &[u8]) -> bool {
    is_number(cell) || is_time(cell)
}

impl Clues<'_> {
    pub fn judge(&self, rows: &[Row]) -> Verdict {
        let widths = || rows.iter().map(|row| row.cells.len());
        let usual = row::mode(widths().filter(|&len| len >= self.needs.width()));
        let Some((width, _)) = usual.or_else(|| row::mode(widths())) else {
            return Verdict::NoHeader;
        };
        let width = rows.last().map_or(width, |last| width.max(last.cells.len().min(2)));
        let key = self.key.min(width - 1);
        let is_title = |row: &Row| {
            let is_sparse = row.cells.len() + 1 < width || (width > 1 && row.filled().count() == 1);
            (is_sparse || row.cells.len() != width && !self.names_columns(row, true))
                && !row.cell(key).starts_with(self.separator)
                && !(row.cells.len() == width && row.filled().all(is_value))
        };
        let is_record =
            |row: &Row| row.cells.len() == width && row.cell(key).starts_with(self.separator);
        let above_records = || {
            rows.iter()
                .take(SEARCHED)
                .take_while(|row| !is_record(row) || self.names_columns(row, false))
        };
        let sets = |row: &Row| row.filled().count() >= width.min(2) || rows.len() == 1;
        if self.heading.has_header == Some(false) {
            return Verdict::NoHeader;
        } else if let Some(index) =
            above_records().position(|row| self.names_columns(row, false) && sets(row))
            && rows[..index]
                .iter()
                .all(|row| is_title(row) || row.filled().count() < rows[index].filled().count())
        {
            return Verdict::Header(index);
        }
        let index = rows.iter().take(SEARCHED).position(|row| !is_title(row)).unwrap_or(0);
        let (candidate, others) = (&rows[index], &rows[index + 1..]);
        // A later copy of the candidate says nothing about it.
        let others: Vec<_> = others
            .iter()
            .filter(|row| row.cells != candidate.cells && row.cells.len() >= width)
            .collect();
        match self.is_header(candidate, &others, key) {
            _ if self.forced => Verdict::Header(index),
            Some(true) => Verdict::Header(index),
            None => Verdict::Doubt(index),
            Some(false)
                if index > 0
                    && rows[0].cells.len() == width
                    && self.above_values(&rows[0], &others).0 =>
            {
                Verdict::TitleAlone
            }
            Some(false) => Verdict::NoHeader,
        }
    }

    /// Whether a row names `path`, the columns asked for, or those of `--columns`. A `loose` match
    /// is any row of words.
    fn names_columns(&self, row: &Row, loose: bool) -> bool {
        let has_values = row.filled().any(is_value);
        let names = row.names();
        let mut asked = self.needs.named().peekable();
        let all_asked = asked.peek().is_some()
            && asked.all(|column| names.iter().any(|name| name == column.as_str().as_bytes()));
        // Other columns may be named by numbers, such as years.
        let is_enough = all_asked || names.iter().any(|name| name == b"path");
        let some_asked = row.filled().any(|cell| self.needs.is_name(cell));
        listed_names(self.heading) == Some(names)
            || (is_enough && !row.filled().any(|cell| cell.starts_with(self.separator)))
            || (!has_values && (loose || some_asked))
    }

    /// Whether the row has a word above some column of values, and whether it has a value above one.
    fn above_values(&self, row: &Row, others: &[&Row]) -> (bool, bool) {
        let (mut word, mut value) = (false, false);
        for (index, cell) in row.cells.iter().enumerate().filter(|(_, cell)| !is_missing(cell)) {
            let below =
                others.iter().take(100).map(|row| row.cell(index)).filter(|cell| !is_missing(cell));
            let (values, all) = below.fold((0, 0), |(values, all), cell| {
                (values + usize::from(is_value(cell)), all + 1)
            });
            if 2 * values > all {
                *(if is_value(cell) { &mut value } else { &mut word }) = true;
            }
        }
        (word, value)
    }

    /// `None` is doubt.
    fn is_header(&self, row: &Row, others: &[&Row], key: usize) -> Option<bool> {
        let path = row.cell(key);
        let paths = || others.iter().map(|row| row.cell(key)).filter(|path| !path.is_empty());
        let is_above = |other: &[u8]| {
            other
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(self.separator))
        };
        if path.starts_with(self.separator) || (!path.is_empty() && paths().any(is_above)) {
            return Some(false);
        }
        let is_nested = |path: &[u8]| path.contains_str(self.separator);
        let is_column_word = COLUMN_WORDS.map(str::as_bytes).contains(&&path.to_lowercase()[..]);
        let is_year = |cell: &[u8]| {
            matches!(cell, [b'1', b'9', _, _] | [b'2', b'0', _, _]) && is_number(cell)
        };
        let has_years =
            row.filled().any(is_year) && row.filled().filter(|cell| is_number(cell)).all(is_year);
        match self.above_values(row, others) {
            (true, false) if !is_nested(path) => Some(true),
            (true, true) if !is_nested(path) => None,
            (true, _) => {
                Some(false).filter(|_| !paths().all(|path| path.starts_with(self.separator)))
            }
            (false, true) => Some(false).filter(|_| {
                !has_years || is_nested(path) || !(is_column_word || paths().all(is_nested))
            }),
            _ if paths().next().is_none() => Some(false),
            _ if path.starts_with(b"#") && !paths().any(|path| path.starts_with(b"#")) => None,
            _ if is_nested(path) || path.is_empty() => Some(false),
            _ => Some(false).filter(|_| !paths().all(is_nested) && !is_column_word),
        }
    }
}
