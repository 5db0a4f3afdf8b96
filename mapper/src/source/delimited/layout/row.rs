//! The first records of a file, kept so that they can be looked at in any order.

use bstr::ByteSlice;

use crate::source::delimited::scan::{Dialect, Flaw, Scanner};

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Trimmed.
    pub cells: Vec<Vec<u8>>,
    pub raw: Vec<u8>,
    pub line: u64,
    pub is_flawed: bool,
}

impl Row {
    /// The first record of a text, with all its fields.
    pub fn of(text: &[u8], dialect: &Dialect) -> Option<Self> {
        rows(text, dialect, 1).pop()
    }

    pub fn cell(&self, index: usize) -> &[u8] {
        self.cells.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().map(Vec::as_slice).filter(|cell| !cell.is_empty())
    }

    /// The cells as names of columns: in lower case, without the empty ones at the end.
    pub fn names(&self) -> Vec<Vec<u8>> {
        let len = self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        self.cells[..len].iter().map(|cell| cell.to_lowercase()).collect()
    }
}

/// The first `limit` records of a text, but not one that the end of the text cut in two.
pub fn rows(text: &[u8], dialect: &Dialect, limit: usize) -> Vec<Row> {
    let mut scanner = Scanner::new(text.into(), dialect, None);
    let mut rows = Vec::new();
    while rows.len() < limit
        && scanner.advance()
        && !matches!(scanner.last.flaw, Some((Flaw::OpenAtTextEnd, _)))
    {
        if matches!(scanner.last.flaw, Some((Flaw::Declaration, _))) {
            continue;
        }
        rows.push(Row {
            cells: scanner.fields().map(|field| field.trim_ascii().to_vec()).collect(),
            raw: text[scanner.last.extent.range()].to_vec(),
            line: scanner.last.line.into(),
            is_flawed: scanner.last.flaw.is_some(),
        });
    }
    rows
}

/// The most common of some numbers, and how common it is. Of equally common ones, the smallest.
pub fn mode(numbers: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut numbers: Vec<_> = numbers.collect();
    numbers.sort_unstable();
    numbers
        .chunk_by(|a, b| a == b)
        .map(|equal| (equal[0], equal.len()))
        .rev()
        .max_by_key(|&(_, count)| count)
}
