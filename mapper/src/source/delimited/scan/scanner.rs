//! Cuts a text into records and fields, without copying them.

use pathroll_common::plan::{NO_DELIMITER, Quoting};
use pathroll_common::simd::Padded;

use super::dialect::{DECLARATION, Dialect};
use super::fields::{Records, Span};
use super::marks::Marks;
use super::pattern::Pattern;

/// A record with more fields is cut off there, and so has the wrong number of them.
const MAX_FIELDS: usize = 1 << 18;

/// Why a line may be no good record. Most are faults of a field's quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    TextAfterQuote,
    OpenAtLineEnd,
    OpenAtTextEnd,
    /// It is the comment that names the columns, which has to be checked.
    Declaration,
}

/// The record that [`Scanner::advance`] found.
#[derive(Default)]
pub struct Scanned {
    pub fields: Vec<Span>,
    pub extent: Span,
    /// The number of lines before it.
    pub line: u32,
    /// Its first flaw, and that field's index.
    pub flaw: Option<(Flaw, usize)>,
}

pub struct Scanner<'a> {
    dialect: &'a Dialect,
    bytes: &'a [u8],
    marks: Marks<'a>,
    position: usize,
    /// Fields after so many are not looked at.
    wanted: usize,
    /// Whether a plain field may have spaces around it that are to be dropped.
    trims: bool,
    pattern: Option<Pattern>,
    /// The records since the last that matched the pattern. A new pattern is tried whenever this
    /// doubles, so a file without any costs little.
    misses: u32,
    /// The number of lines passed.
    pub lines: u32,
    pub last: Scanned,
    pub records: Records<'a>,
}

impl<'a> Scanner<'a> {
    /// If `wanted` is given, later fields may be left out of records.
    pub fn new(text: Padded<'a>, dialect: &'a Dialect, wanted: Option<usize>) -> Self {
        let bytes = text.bytes();
        Self {
            dialect,
            bytes,
            marks: Marks::new(bytes, dialect.delimiter, dialect.quoting != Quoting::None),
            position: 0,
            wanted: wanted.filter(|_| !dialect.spans_lines).unwrap_or(usize::MAX),
            trims: dialect.trims
                && dialect.delimiter != b' '
                && memchr::memchr(b' ', bytes).is_some(),
            pattern: None,
            misses: 0,
            lines: 0,
            last: Scanned::default(),
            records: Records::new(
                text,
                dialect.quoting == Quoting::Backslash && memchr::memchr(b'\\', bytes).is_some(),
            ),
        }
    }

    /// Adds the `used` fields of the next records while they are like earlier ones, up to `limit`.
    pub fn add_alike(&mut self, used: &[usize], limit: usize) {
        let (Some(pattern), before) = (&mut self.pattern, self.records.len()) else { return };
        while let room @ 1.. = limit.saturating_sub(self.records.len())
            && pattern.scan(
                &mut self.marks,
                &mut self.position,
                room,
                (used, self.trims),
                &mut self.records,
            )
            && self.marks.search()
        {}
        self.lines += (self.records.len() - before) as u32;
        self.misses *= u32::from(self.records.len() == before);
    }

    /// Adds the `used` fields of the last record, and expects more like it if there have been some.
    pub fn add_last(&mut self, used: &[usize]) {
        let (Scanned { fields, extent, flaw, .. }, records) = (&self.last, &mut self.records);
        records.columns.resize_with(
            records.columns.len().max(used.last().map_or(0, |last| last + 1)),
            Vec::new,
        );
        records.extents.push(*extent);
        used.iter().for_each(|&column| records.columns[column].push(fields[column]));
        self.misses += 1;
        if self.misses.is_power_of_two()
            && (self.misses >= 8 || self.pattern.is_none())
            && flaw.is_none()
        {
            let pattern =
                Pattern::of(self.bytes, *extent, fields, self.dialect, fields.len() == self.wanted);
            self.pattern = pattern.or(self.pattern.take());
        }
    }

    /// In the last record, joins `surplus` fields to the one at `index`, as they are written.
    pub fn absorb(&mut self, index: usize, surplus: usize) {
        let [first, last] =
            [index, index + surplus].map(|index| self.last.fields[index].as_written(self.bytes).0);
        self.last.fields.splice(index..=index + surplus, [Span::new(first.start, last.end)]);
    }

    /// Puts an empty field before those of the last record.
    pub fn prepend_empty(&mut self) {
        let start = self.last.extent.start as usize;
        self.last.fields.insert(0, Span::new(start, start));
    }

    /// The fields of the last record.
    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        self.last.fields.iter().map(|&span| self.records.field_in(self.records.text, span).bytes())
    }

    /// Finds the next record that is not empty and no comment, and says whether there is one.
    pub fn advance(&mut self) -> bool {
        while let Some(rest @ [_, ..]) = self.bytes.get(self.position..) {
            let is_comment =
                self.dialect.comment.as_ref().is_some_and(|comment| rest.starts_with(comment));
            self.last.fields.clear();
            (self.last.line, self.last.flaw) = (self.lines, None);
            if rest.starts_with(DECLARATION) {
                self.note(Flaw::Declaration);
            }
            let end = if is_comment || self.last.flaw.is_some() {
                self.skip_line()
            } else {
                self.scan_fields()
            };
            self.last.extent = Span::new(self.position, end);
            self.position =
                1 + if self.bytes[end..].starts_with(b"\r\n") { self.marks.next().0 } else { end };
            self.lines += 1;
            // A Ctrl-Z alone is how old Windows programs end a file.
            let is_filled = |field: &[u8]| !matches!(field.trim_ascii(), b"" | b"\x1a");
            if self.last.flaw.is_some() || self.fields().any(is_filled) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn push(&mut self, span: Span) {
        if self.last.fields.len() < MAX_FIELDS {
            self.last.fields.push(span);
        }
    }

    #[inline(always)]
    fn push_plain(&mut self, start: usize, end: usize) {
        let span = Span::new(start, end);
        self.push(if self.trims { span.trimmed(self.bytes) } else { span });
    }

    #[inline(always)]
    fn skip_line(&mut self) -> usize {
        loop {
            if let (mark, b'\n' | b'\r') = self.marks.next() {
                return mark;
            }
        }
    }

    /// Reads the fields of a record, and returns where it ends.
    #[inline(always)]
    fn scan_fields(&mut self) -> usize {
        let mut start = self.position;
        // Any run of spaces is one delimiter.
        let keeps_empty = self.dialect.delimiter != b' ';
        loop {
            let (mut end, mut byte) = self.marks.next();
            if byte != b'"' {
                // Behind proxies, the client is a list: `192.0.2.7, 192.0.2.8`.
                let is_client =
                    self.dialect.is_access_log && self.last.fields.is_empty() && byte == b' ';
                if is_client && self.bytes[start..end].ends_with(b",") {
                    continue;
                } else if keeps_empty || start < end {
                    self.push_plain(start, end);
                }
            } else if start == end
                || (self.dialect.trims && self.bytes[start..end].iter().all(|&byte| byte == b' '))
            {
                (end, byte) = self.scan_quoted(end);
            } else {
                (end, byte) = self.end_of_field();
                self.push_plain(start, end);
            }
            if byte == NO_DELIMITER || byte == b'\r' {
                return end;
            } else if self.last.fields.len() == self.wanted {
                return self.skip_line();
            }
            start = end + 1;
        }
    }

    /// The next mark that is no quote.
    #[inline(always)]
    fn end_of_field(&mut self) -> (usize, u8) {
        loop {
            match self.marks.next() {
                (_, b'"') => {}
                end => return end,
            }
        }
    }

    /// Reads a field whose quote opens at `opening`, and returns the mark that ends it.
    #[inline(always)]
    fn scan_quoted(&mut self, opening: usize) -> (usize, u8) {
        let (mut needs_copy, mut holds_marks) = (false, false);
        let closing = loop {
            match self.marks.next() {
                (mark, b'"') if self.dialect.quoting == Quoting::Backslash => {
                    if self.bytes[..mark].iter().rev().take_while(|&&byte| byte == b'\\').count()
                        % 2
                        == 0
                    {
                        break mark;
                    }
                }
                (mark, b'"') if self.bytes.get(mark + 1) == Some(&b'"') => {
                    self.marks.next();
                    needs_copy = true;
                }
                (mark, b'"') => break mark,
                (mark, byte @ (b'\n' | b'\r'))
                    if mark == self.bytes.len() || !self.dialect.spans_lines =>
                {
                    self.note(if self.dialect.spans_lines {
                        Flaw::OpenAtTextEnd
                    } else {
                        Flaw::OpenAtLineEnd
                    });
                    self.push_plain(opening, mark);
                    return (mark, byte);
                }
                (mark, byte) => {
                    holds_marks = true;
                    needs_copy |= byte == b'\r';
                    self.lines += u32::from(
                        byte == b'\r' || (byte == b'\n' && self.bytes[mark - 1] != b'\r'),
                    );
                }
            }
        };
        let (end, byte) = self.end_of_field();
        if end == closing + 1 || self.bytes[closing + 1..end].iter().all(|&byte| byte == b' ') {
            let span = Span::new(opening + 1, closing);
            let span = if needs_copy { self.records.copy(span) } else { span };
            self.push(span);
        } else {
            // Between tabs, a name such as `"Heroes" (1977)` is usually written as it is.
            if holds_marks || self.dialect.delimiter != b'\t' || self.bytes[closing - 1] == b'\\' {
                self.note(Flaw::TextAfterQuote);
            }
            self.push_plain(opening, end);
        }
        (end, byte)
    }

    #[cold]
    fn note(&mut self, flaw: Flaw) {
        if self.last.flaw.is_none() || flaw == Flaw::OpenAtTextEnd {
            self.last.flaw = Some((flaw, self.last.fields.len()));
        }
    }
}
