//! Tells headers, titles and totals from records by their content, wherever they stand: on Hadoop
//! and in files that were joined, a line's position says nothing.

use bstr::ByteSlice;
use pathroll_common::data_error;
use pathroll_common::error::Error;
use pathroll_common::escape::quote;
use pathroll_common::input::LineFault;
use pathroll_common::plan::{Reading, Surplus, Totals};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::levels::is_total_label;
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::ValueKind;

use super::header::{Clues, SEARCHED, Verdict};
use super::row::{self, Row};
use crate::source::delimited::scan::{Dialect, declared_fields};

/// A line that is no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonRecord {
    /// The header or a title, again. Only these are dropped without a word.
    Repeat,
    /// A header that is not the job's.
    OtherHeader,
    /// A spreadsheet's sum of other rows.
    Totals,
}

/// The lines above the first record.
#[derive(Clone, Debug, Default)]
pub struct Head {
    pub titles: Vec<Row>,
    pub header: Option<Row>,
}

/// Clears nearly every record by one look at its key cell.
#[derive(Clone, Debug)]
pub struct Prefilter {
    /// For each first byte, a bit for each length that the cell of a header or title may have.
    lengths: [u64; 256],
    /// The separator, if a path without one may be the label of a total.
    totals: Option<Vec<u8>>,
}

impl Prefilter {
    /// Whether a line with this key cell needs a closer look.
    #[inline(always)]
    pub fn may_match(&self, cell: &[u8]) -> bool {
        self.lengths[usize::from(*cell.first().unwrap_or(&0))] >> (cell.len() % 64) & 1 == 1
            || self.totals.as_ref().is_some_and(|separator| {
                cell.first() != separator.first() && is_total(cell, separator)
            })
    }
}

/// Whether a path is one segment that is the label of a total. `/cart/total` is none.
fn is_total(path: &[u8], separator: &[u8]) -> bool {
    let path = path.strip_suffix(separator).unwrap_or(path);
    !path.contains_str(separator) && is_total_label(path)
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

    /// Only a file with a header is taken for a spreadsheet's.
    fn may_have_totals(&self) -> bool {
        let is_sheet =
            self.head.header.is_some() && self.columns.path.is_some() && !self.columns.are_escaped;
        is_sheet && self.reading.totals != Some(Totals::Keep)
    }

    /// There is none if every line that is no record would be bad as one, and is found that way.
    pub fn prefilter(&self) -> Option<Prefilter> {
        let settled: Vec<_> = self
            .head
            .titles
            .iter()
            .chain(&self.head.header)
            .map(|row| row.cell(self.key()))
            .collect();
        let reads_numbers = !self.needs.amounts.is_empty()
            && self.needs.compared.is_empty()
            && self.needs.matched.is_empty();
        if settled.is_empty()
            && (self.has_no_header() || (reads_numbers && self.columns.names.is_empty()))
        {
            return None;
        }
        let names = self.columns.names.iter().map(Vec::as_slice).chain([&b"path"[..]]);
        let mut lengths = [0; 256];
        for cell in settled.into_iter().chain(names) {
            for spelling in [cell.to_vec(), cell.to_lowercase(), cell.to_uppercase()] {
                lengths[usize::from(*spelling.first().unwrap_or(&0))] |= 1 << (spelling.len() % 64);
            }
        }
        Some(Prefilter { lengths, totals: self.may_have_totals().then(|| self.separator.to_vec()) })
    }

    /// Whether a line that has no path is labelled as a total in some other cell.
    #[cold]
    pub fn has_total_label(&self, line: &[u8]) -> bool {
        let is_label = |cell: &[u8]| {
            is_total(cell, self.separator)
                || cell.trim_end_with(|end| end == ':').eq_ignore_ascii_case(b"sum")
        };
        self.reading.totals != Some(Totals::Keep)
            && Row::of(line, self.dialect).is_some_and(|row| row.filled().any(is_label))
    }

    fn is_our_header(&self, names: &[Vec<u8>]) -> bool {
        self.head.header.as_ref().is_some_and(|header| header.names() == names)
            || names == self.columns.names
    }

    /// What a line is, if it is no record. Less proof of another header is needed where the line
    /// `is_bad` as a record, since both end in an error.
    #[cold]
    pub fn recognize(&self, line: &[u8], is_bad: bool) -> Option<NonRecord> {
        if let Some(names) = declared_fields(line) {
            let mut pairs = (0..self.width.min(names.len() + 1))
                .map(|at| (names.get(at), self.columns.names.get(at)));
            let agrees = pairs.all(|(theirs, ours)| {
                theirs
                    .zip(ours)
                    .is_some_and(|(theirs, ours)| theirs.to_lowercase().as_bytes() == ours)
            });
            return Some(if agrees { NonRecord::Repeat } else { NonRecord::OtherHeader });
        }
        let row = Row::of(line, self.dialect)?;
        let (names, path) = (row.names(), row.cell(self.key()));
        if self.head.titles.iter().any(|title| title.names() == names)
            || (!self.has_no_header() && self.is_our_header(&names))
        {
            return Some(NonRecord::Repeat);
        } else if (self.may_have_totals() && is_total(path, self.separator))
            || (is_bad && path.is_empty() && self.has_total_label(line))
        {
            return Some(NonRecord::Totals);
        }
        // `id,size,path` after `id,path,size`; or `path,bytes` where records have numbers. But
        // `package,bob` below `package,owner` is a record.
        let is_known = |name: &Vec<u8>| {
            !name.is_empty() && (self.columns.names.contains(name) || self.needs.is_name(name))
        };
        let is_word =
            |name: &Vec<u8>| !ValueKind::of(name).is_value() && !name.starts_with(self.separator);
        let is_misplaced = |(at, name): (usize, &Vec<u8>)| {
            self.columns.kind(at).is_value() && ValueKind::of(name) == ValueKind::Text
        };
        let is_named = names.iter().all(is_known)
            || (names.iter().any(is_known)
                && (is_bad || names.iter().enumerate().any(is_misplaced)));
        (!self.has_no_header()
            && self.width > 1
            && names.len() > 1
            && is_named
            && names.iter().all(is_word))
        .then_some(NonRecord::OtherHeader)
    }

    pub fn other_header(&self, line: &[u8]) -> Error {
        match &self.head.header {
            _ if declared_fields(line).is_some() => {
                data_error!(
                    "{} names other columns than the job has; a job has one layout, which --columns gives to tasks",
                    quote(line)
                )
            }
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
    /// of its titles. Each day's report may have its own, so those above our header are settled here.
    pub fn check_head(&self, text: &[u8]) -> Result<usize, LineFault> {
        let fits = |row: &Row| {
            row.cells.len() == self.width
                || (row.cells.len() > self.width && self.reading.fields.surplus != Surplus::Refused)
        };
        let is_plain = |row: &Row| {
            self.is_our_header(&row.names())
                || (fits(row) && row.cell(self.key()).starts_with(self.separator))
        };
        if Row::of(text, self.dialect).as_ref().is_none_or(is_plain) {
            return Ok(0);
        }
        let rows = row::rows(text, self.dialect, 5 * SEARCHED);
        let fault = |index: usize, error| Err(LineFault { lines_before: rows[index].line, error });
        let clues =
            Clues { heading: &self.reading.heading, needs: self.needs, separator: self.separator };
        // `--header` speaks of the first file only: later ones may be the rest of one that was split.
        match if self.has_no_header() { Verdict::Records("") } else { clues.judge(&rows, false) } {
            Verdict::Header(index, _) | Verdict::Doubt(index)
                if self.is_our_header(&rows[index].names()) =>
            {
                Ok(index)
            }
            Verdict::Header(index, _) => fault(index, self.other_header(&rows[index].raw)),
            Verdict::Doubt(index) if self.head.header.is_some() => fault(
                index,
                self.other_header(&rows[index].raw)
                    .with_advice("if this is a record, join the files with cat"),
            ),
            _ if rows.iter().any(fits) || (rows.len() == 1 && self.reading.skip_bad) => Ok(0),
            _ => fault(
                0,
                data_error!(
                    "this file's delimiter or columns differ from the first file's, which has {} fields; a job has one layout",
                    self.width
                ),
            ),
        }
    }
}
