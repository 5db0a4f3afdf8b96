//! Tells headers and titles from records by their content, wherever they stand: on Hadoop and in
//! concatenated files, a line's position says nothing.

use std::ops::Range;

use bstr::ByteSlice;
use pathroll_common::escape::quote;
use pathroll_common::input::{Block, Fault};

use super::Layout;
use super::header::{SEARCHED, Verdict};
use super::sample::{self, Row};
use crate::record::Records;
use crate::record::number::is_number;

/// A line that is no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Furniture {
    Header,
    Title,
    /// A header that is not the job's.
    OtherHeader,
    /// A spreadsheet's sum of the records, with its label for a path.
    Totals,
}

const TOTAL_LABELS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];

/// For each first byte, the lengths of the cells that may mark a line as furniture. Nearly every
/// record is cleared by this one look.
#[derive(Clone, Debug)]
pub struct Suspects([u64; 256]);

impl Suspects {
    pub fn new<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut suspects = Self([0; 256]);
        for cell in cells {
            for spelling in [cell.to_vec(), cell.to_lowercase(), cell.to_uppercase()] {
                suspects.0[usize::from(*spelling.first().unwrap_or(&0))] |=
                    1 << (spelling.len() % 64);
            }
        }
        suspects
    }
}

impl Layout {
    /// Whether some of these lines, which have the fields of records, are none.
    pub fn has_furniture(&self, records: &Records, mut range: Range<usize>) -> bool {
        let key = records.column(self.key);
        range.any(|index| {
            let cell = key(index).bytes();
            self.suspects.0[usize::from(*cell.first().unwrap_or(&0))] >> (cell.len() % 64) & 1 == 1
                && self.recognize(records.get(index).raw(), false).is_some()
        })
    }

    /// The paths that mark a row of totals. Only a file with a header is taken for a spreadsheet's.
    pub(super) fn total_labels<'a>(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let is_sheet = self.header.is_some() && self.path.is_some() && !self.flags.escaped;
        TOTAL_LABELS.into_iter().filter(move |&label| is_sheet && label != "sum").map(str::as_bytes)
    }

    /// Whether a line has a cell that labels a spreadsheet's row of totals.
    #[cold]
    pub fn has_total_label(&self, line: &[u8]) -> bool {
        let is_label = |cell: &[u8]| {
            let word = cell.strip_suffix(b":").unwrap_or(cell);
            TOTAL_LABELS.iter().any(|label| word.eq_ignore_ascii_case(label.as_bytes()))
        };
        Row::of(line, &self.dialect).is_some_and(|row| row.filled().any(is_label))
    }

    /// What a line is, if it is no record. Less proof is needed where it `is_bad` as a record.
    #[cold]
    pub fn recognize(&self, line: &[u8], is_bad: bool) -> Option<Furniture> {
        let row = Row::of(line, &self.dialect)?;
        let names = row.names();
        let is_title = |title: &Row| {
            // Each day's report has its own date in its title.
            let first_word =
                |row: &Row| row.cell(0).split_once_str(" ").map(|(word, _)| word.to_vec());
            let is_alike = first_word(title).is_some()
                && first_word(title) == first_word(&row)
                && title.filled().count() == row.filled().count();
            title.names() == names
                || (is_bad
                    && is_alike
                    && (row.cells.len() != self.width || row.cell(self.key).is_empty()))
        };
        if self.titles.iter().any(is_title) {
            return Some(Furniture::Title);
        } else if self.flags.no_header {
            return None;
        } else if self.header.as_ref().is_some_and(|header| header.names() == names)
            || names == self.names
        {
            return Some(Furniture::Header);
        } else if self.total_labels().any(|label| row.cell(self.key).eq_ignore_ascii_case(label)) {
            return Some(Furniture::Totals);
        }
        let is_known = |name: &Vec<u8>| {
            !name.is_empty() && (self.names.contains(name) || self.needs.is_name(name))
        };
        let is_data = |name: &Vec<u8>| is_number(name) || name.starts_with(&self.separator);
        let names_key = names
            .get(self.key)
            .is_some_and(|name| self.needs.is_name(name) || self.names.get(self.key) == Some(name));
        let is_named =
            names_key || names.iter().all(is_known) || (is_bad && names.iter().any(is_known));
        (self.width > 1 && names.len() > 1 && is_named && !names.iter().any(is_data))
            .then_some(Furniture::OtherHeader)
    }

    pub fn other_header(&self, line: &[u8]) -> String {
        match &self.header {
            Some(header) => format!(
                "the header {} differs from the first one, {}; a job has one layout",
                quote(line),
                quote(&header.raw)
            ),
            None => format!(
                "{} looks like a header, but the first lines had none; give --columns, or --no-header if it is a record",
                quote(line)
            ),
        }
    }

    /// If a block starts a later file, checks that this has the job's layout, and returns the
    /// number of its titles.
    pub fn check_head(&self, block: &Block) -> Result<usize, Fault> {
        if block.number > 0 || block.file == self.file {
            return Ok(0);
        }
        let rows = sample::rows(block.text().bytes(), &self.dialect, 1);
        let fits = |row: &Row| {
            row.cells.len() == self.width
                || (row.cells.len() > self.width
                    && (self.flags.ignore_rest || self.flags.greedy_path))
        };
        let is_ours = |row: &Row| {
            self.header.as_ref().is_some_and(|header| header.names() == row.names())
                || row.names() == self.names
        };
        if rows.first().is_none_or(|row| {
            is_ours(row) || (fits(row) && row.cell(self.key).starts_with(&self.separator))
        }) {
            return Ok(0);
        }
        let rows = sample::rows(block.text().bytes(), &self.dialect, 2 * SEARCHED);
        let fault = |row: &Row, message| Err(Fault { line: row.line, message });
        match self.clues(false).judge(&rows) {
            Verdict::Header(index) if is_ours(&rows[index]) => Ok(index),
            Verdict::Header(index) => fault(&rows[index], self.other_header(&rows[index].raw)),
            _ if rows.iter().any(fits) || (rows.len() == 1 && self.flags.skip_bad) => Ok(0),
            _ => fault(
                &rows[0],
                format!(
                    "this file's delimiter or columns differ from the first file's, which has {} fields; a job has one layout",
                    self.width
                ),
            ),
        }
    }
}
