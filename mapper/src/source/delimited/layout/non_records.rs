//! Tells headers and titles from records by their content, wherever they stand: on Hadoop and in
//! concatenated files, a line's position says nothing.

use bstr::ByteSlice;
use pathroll_common::data_error;
use pathroll_common::error::Error;
use pathroll_common::escape::quote;
use pathroll_common::input::LineFault;
use pathroll_common::plan::{Reading, Surplus};

use super::header::{Clues, SEARCHED, Verdict};
use super::row::{self, Row};
use crate::source::columns::Columns;
use crate::source::delimited::scan::Dialect;
use crate::source::needs::Needs;
use crate::value::number::is_number;

/// A line that is no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonRecord {
    Header,
    Title,
    /// A header that is not the job's.
    OtherHeader,
    /// A spreadsheet's sum of the records, with its label for a path.
    Totals,
}

const TOTAL_LABELS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];

/// The lines above the first record.
#[derive(Clone, Debug, Default)]
pub struct Head {
    pub titles: Vec<Row>,
    pub header: Option<Row>,
}

/// A filter that clears nearly every record by one look at its key cell: for each first byte, a bit
/// for each length that the cell of a line that is no record may have.
#[derive(Clone, Debug)]
pub struct Prefilter([u64; 256]);

impl Prefilter {
    fn new<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut filter = Self([0; 256]);
        for cell in cells {
            for spelling in [cell.to_vec(), cell.to_lowercase(), cell.to_uppercase()] {
                filter.0[usize::from(*spelling.first().unwrap_or(&0))] |=
                    1 << (spelling.len() % 64);
            }
        }
        filter
    }

    /// Whether a line with this key cell needs a closer look.
    #[inline(always)]
    pub fn may_match(&self, cell: &[u8]) -> bool {
        self.0[usize::from(*cell.first().unwrap_or(&0))] >> (cell.len() % 64) & 1 == 1
    }
}

/// All that it takes to tell records from other lines.
pub struct Recognizer<'a> {
    pub reading: &'a Reading,
    pub dialect: &'a Dialect,
    pub head: &'a Head,
    pub columns: &'a Columns,
    pub needs: &'a Needs,
    pub separator: &'a [u8],
    /// The fewest fields of a record.
    pub width: usize,
}

impl Recognizer<'_> {
    /// The column that holds the path, or else the first.
    pub fn key(&self) -> usize {
        self.columns.path.unwrap_or(0)
    }

    fn has_no_header(&self) -> bool {
        self.reading.heading.has_header == Some(false)
    }

    pub fn prefilter(&self) -> Prefilter {
        let lines =
            self.head.titles.iter().chain(&self.head.header).map(|row| row.cell(self.key()));
        let asked = self.needs.named().map(|column| column.as_str().as_bytes());
        let names = self.columns.names.iter().map(Vec::as_slice).chain(asked).chain([&b"path"[..]]);
        Prefilter::new(
            lines.chain(names.filter(|_| !self.has_no_header())).chain(self.total_labels()),
        )
    }

    /// The paths that mark a row of totals. Only a file with a header is taken for a spreadsheet's.
    fn total_labels<'a>(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let is_sheet =
            self.head.header.is_some() && self.columns.path.is_some() && !self.columns.are_escaped;
        TOTAL_LABELS.into_iter().filter(move |&label| is_sheet && label != "sum").map(str::as_bytes)
    }

    /// Whether a line has a cell that labels a spreadsheet's row of totals.
    #[cold]
    pub fn has_total_label(&self, line: &[u8]) -> bool {
        let is_label = |cell: &[u8]| {
            let word = cell.strip_suffix(b":").unwrap_or(cell);
            TOTAL_LABELS.iter().any(|label| word.eq_ignore_ascii_case(label.as_bytes()))
        };
        Row::of(line, self.dialect).is_some_and(|row| row.filled().any(is_label))
    }

    /// What a line is, if it is no record. Less proof is needed where it `is_bad` as a record.
    #[cold]
    pub fn recognize(&self, line: &[u8], is_bad: bool) -> Option<NonRecord> {
        let row = Row::of(line, self.dialect)?;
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
                    && (row.cells.len() != self.width || row.cell(self.key()).is_empty()))
        };
        if self.head.titles.iter().any(is_title) {
            return Some(NonRecord::Title);
        } else if self.has_no_header() {
            return None;
        } else if self.head.header.as_ref().is_some_and(|header| header.names() == names)
            || names == self.columns.names
        {
            return Some(NonRecord::Header);
        } else if self.total_labels().any(|label| row.cell(self.key()).eq_ignore_ascii_case(label))
        {
            return Some(NonRecord::Totals);
        }
        let is_known = |name: &Vec<u8>| {
            !name.is_empty() && (self.columns.names.contains(name) || self.needs.is_name(name))
        };
        let is_data = |name: &Vec<u8>| is_number(name) || name.starts_with(self.separator);
        let names_key = names.get(self.key()).is_some_and(|name| {
            self.needs.is_name(name) || self.columns.names.get(self.key()) == Some(name)
        });
        let is_named =
            names_key || names.iter().all(is_known) || (is_bad && names.iter().any(is_known));
        (self.width > 1 && names.len() > 1 && is_named && !names.iter().any(is_data))
            .then_some(NonRecord::OtherHeader)
    }

    pub fn other_header(&self, line: &[u8]) -> Error {
        match &self.head.header {
            Some(header) => data_error!(
                "the header {} differs from the first one, {}; a job has one layout",
                quote(line),
                quote(&header.raw)
            ),
            None => data_error!(
                "{} looks like a header, but the first lines had none; give --columns, or --no-header if it is a record",
                quote(line)
            ),
        }
    }

    /// Checks that the text which starts a later file has the job's layout, and returns the number
    /// of its titles.
    pub fn check_head(&self, text: &[u8]) -> Result<usize, LineFault> {
        let rows = row::rows(text, self.dialect, 1);
        let fits = |row: &Row| {
            row.cells.len() == self.width
                || (row.cells.len() > self.width && self.reading.fields.surplus != Surplus::Refused)
        };
        let is_ours = |row: &Row| {
            self.head.header.as_ref().is_some_and(|header| header.names() == row.names())
                || row.names() == self.columns.names
        };
        if rows.first().is_none_or(|row| {
            is_ours(row) || (fits(row) && row.cell(self.key()).starts_with(self.separator))
        }) {
            return Ok(0);
        }
        let rows = row::rows(text, self.dialect, 2 * SEARCHED);
        let fault = |row: &Row, error| Err(LineFault { lines_before: row.line, error });
        // `--header` speaks of the first file only: later ones may be the rest of one that was split.
        let Self { needs, separator, .. } = *self;
        let clues = Clues {
            heading: &self.reading.heading,
            forced: false,
            needs,
            separator,
            key: self.key(),
        };
        match clues.judge(&rows) {
            Verdict::Header(index) if is_ours(&rows[index]) => Ok(index),
            Verdict::Header(index) => fault(&rows[index], self.other_header(&rows[index].raw)),
            _ if rows.iter().any(fits) || (rows.len() == 1 && self.reading.skip_bad) => Ok(0),
            _ => fault(
                &rows[0],
                data_error!(
                    "this file's delimiter or columns differ from the first file's, which has {} fields; a job has one layout",
                    self.width
                ),
            ),
        }
    }
}
