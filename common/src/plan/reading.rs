//! What the user has said of the input's layout. Whatever is left open is inferred from it.

use crate::expression::ColumnName;
use crate::input::binary::InputFormat;

/// The delimiter of a file that has one column: a line end never falls within a line.
pub const NO_DELIMITER: u8 = b'\n';

/// The delimiters that have names.
pub const DELIMITERS: [(&str, u8); 6] = [
    ("tab", b'\t'),
    ("comma", b','),
    ("semicolon", b';'),
    ("pipe", b'|'),
    ("space", b' '),
    ("none", NO_DELIMITER),
];

/// A delimiter as `--delimiter` takes it.
pub fn delimiter_name(delimiter: u8) -> String {
    let named = DELIMITERS.iter().find(|(_, byte)| *byte == delimiter);
    named.map_or_else(|| crate::escape::to_text(&[delimiter]), |(name, _)| (*name).to_owned())
}

/// How bytes become records.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// How records are stored.
    pub format: Option<InputFormat>,
    /// Each line is a record whose columns are the named groups of this.
    pub regex: Option<regex::bytes::Regex>,
    /// How lines are cut into fields.
    pub fields: FieldOptions,
    /// Which lines are no records, and what the columns are called.
    pub heading: Heading,
    /// How numbers and times are written.
    pub notation: Notation,
    /// Bad records are counted and skipped, and do not end the job.
    pub skip_bad: bool,
    /// What a row that is labelled as a total is. If that is left open, it is a bad record.
    pub totals: Option<Totals>,
    /// The inputs are S3 Inventory manifests, which name the columns and the files.
    pub manifest: bool,
    /// A launcher has seen the first lines and filled in all of this, so nothing is inferred.
    pub pinned: bool,
}

/// What to do with a row that is labelled as a total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Totals {
    /// It sums up other rows, so it is dropped.
    Skip,
    /// It is a record like any other.
    Keep,
}

/// How lines are cut into fields.
#[derive(Clone, Debug, Default)]
pub struct FieldOptions {
    /// What stands between fields.
    pub delimiter: Option<u8>,
    /// How a field can hold a delimiter.
    pub quoting: Quoting,
    /// The user has named that quoting, so quotes are believed even around what looks like records.
    pub trusts_quotes: bool,
    /// NUL ends a record, and no line end does.
    pub null_ends: bool,
    /// A record is one line, even if a quote is open.
    pub one_line: bool,
    /// Lines that start with this are skipped.
    pub comment: Option<String>,
    /// The number of fields in a record.
    pub count: Option<usize>,
    /// What becomes of further fields.
    pub surplus: Surplus,
}

/// How a field can hold a delimiter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Quoting {
    /// In double quotes, within which a quote is doubled.
    #[default]
    Csv,
    /// In double quotes, within which a backslash protects a quote or a backslash.
    Backslash,
    /// It cannot: quotes are plain text.
    None,
}

/// What becomes of the fields that a record has too many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Surplus {
    /// They make the record bad.
    #[default]
    Refused,
    /// They are part of the path, which may thus hold the delimiter unquoted.
    InPath,
    /// Whatever follows the last column used is ignored.
    Ignored,
}

/// The lines above the records.
#[derive(Clone, Debug, Default)]
pub struct Heading {
    /// Whether the input has a header.
    pub has_header: Option<bool>,
    /// The header of a pinned layout, as it is written; or the names of a format that has its own,
    /// with [`crate::escape::JOIN`] between them.
    pub header_line: Option<Vec<u8>>,
    /// Names for the columns, as they are written.
    pub columns: Option<Vec<String>>,
    /// Lines to skip.
    pub titles: Vec<Vec<u8>>,
}

impl Heading {
    /// Names the columns from a list with commas between the names.
    pub fn name_columns(&mut self, list: &str) {
        self.columns = Some(list.split(',').map(|name| name.trim().to_owned()).collect());
    }
}

/// How numbers and times are written.
#[derive(Clone, Debug, Default)]
pub struct Notation {
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The signs that numbers may carry, each in one column or in all.
    pub currencies: Vec<(Option<ColumnName>, Vec<u8>)>,
    /// The form of times, as for `strptime`.
    pub date_format: Option<String>,
}

/// What stands before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
    /// A point, but `1,250` could be either, and is an error.
    Presumed,
    /// Each number has to show its own, and one that does not is an error.
    Unproved,
}
