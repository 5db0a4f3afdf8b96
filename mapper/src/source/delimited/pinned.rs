//! A layout written down, so that tasks which see other lines read them alike.

use bstr::ByteSlice;
use pathroll_common::error::Result;
use pathroll_common::input::Sample;
use pathroll_evaluator::columns::Columns;

use super::layout::Layout;
use crate::source::traits::Request;

/// All that was inferred from the first lines of an input.
#[derive(Clone, Debug)]
pub struct PinnedLayout {
    /// What stands between fields.
    pub delimiter: u8,
    /// The names in a `#Fields:` line, unless the options give the same.
    pub declared: Option<Vec<String>>,
    /// The titles, as they are written.
    pub titles: Vec<Vec<u8>>,
    /// The header, as it is written.
    pub header: Option<Vec<u8>>,
    /// Whether a record spans lines, so that Hadoop must not split files.
    pub has_long_records: bool,
}

/// Infers the layout of an input from its first lines.
pub fn pin(request: &Request, sample: &Sample) -> Result<(Columns, PinnedLayout)> {
    let Layout { reading, dialect, head, columns, records, .. } =
        Layout::infer(&sample.text, request)?;
    let mut rows = head.titles.iter().chain(&head.header).chain(&records);
    let layout = PinnedLayout {
        has_long_records: rows.any(|row| row.raw.find_byteset(b"\r\n").is_some()),
        delimiter: dialect.delimiter,
        declared: reading
            .heading
            .columns
            .filter(|names| Some(names) != request.reading.heading.columns.as_ref()),
        titles: head.titles.into_iter().map(|title| title.raw).collect(),
        header: head.header.map(|header| header.raw),
    };
    Ok((columns, layout))
}
