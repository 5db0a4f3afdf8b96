//! Cuts a text into records and fields, without copying them.

use std::ops::Range;

use pathroll_common::input::BYTE_ORDER_MARK;
use pathroll_common::job::Quoting;
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;

use super::dialect::{Dialect, NO_DELIMITER};
use super::marks::Marks;

/// A record with more fields is cut off there, and so has the wrong number of them.
const MAX_FIELDS: usize = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Plain,
    Quoted,
    /// Quoted, with doubled quotes or CRs within: the index of its true text among the copies.
    Copied(u32),
}

/// A field's place in the text, without its quotes.
#[derive(Clone, Copy, Debug)]
struct Span {
    start: u32,
    end: u32,
    form: Form,
}

/// What can be wrong with a field's quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    TextAfterQuote,
    OpenAtLineEnd,
    OpenAtTextEnd,
}

/// The record that a [`Scanner`] is at.
pub struct Record<'a> {
    text: Padded<'a>,
    trims: bool,
    fields: Vec<Span>,
    copies: Strings,
    /// Its place in the text, without its line end.
    pub extent: Range<usize>,
    /// The number of lines before it.
    pub line: u64,
    /// Its first flaw, and the index of the field that has it.
    pub flaw: Option<(Flaw, usize)>,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    #[inline(always)]
    pub fn field(&self, index: usize) -> Padded<'_> {
        let Span { start, end, form } = self.fields[index];
        match form {
            Form::Copied(copy) => self.copies.padded(copy as usize),
            _ => self.text.slice(start as usize, end as usize),
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|index| self.field(index).bytes())
    }

    /// The record as written.
    pub fn raw(&self) -> &'a [u8] {
        &self.text.bytes()[self.extent.clone()]
    }

    /// A field's place in [`Record::raw`], with its quotes, and whether it has some.
    pub fn place(&self, index: usize) -> (Range<usize>, bool) {
        let Span { start, end, form } = self.fields[index];
        let quotes = usize::from(form != Form::Plain);
        (
            start as usize - quotes - self.extent.start..end as usize + quotes - self.extent.start,
            quotes == 1,
        )
    }

    /// Joins the `surplus` fields after the one at `index` to it, as they are written.
    pub fn absorb(&mut self, index: usize, surplus: usize) {
        let [start, end] = [self.place(index).0.start, self.place(index + surplus).0.end]
            .map(|at| (self.extent.start + at) as u32);
        self.fields.splice(index..=index + surplus, [Span { start, end, form: Form::Plain }]);
    }

    #[inline(always)]
    fn push_plain(&mut self, mut start: usize, mut end: usize) {
        let bytes = self.text.bytes();
        while self.trims && start < end && bytes[start] == b' ' {
            start += 1;
        }
        while self.trims && start < end && bytes[end - 1] == b' ' {
            end -= 1;
        }
        self.push(start, end, Form::Plain);
    }

    #[inline(always)]
    fn push(&mut self, start: usize, end: usize, form: Form) {
        if self.fields.len() < MAX_FIELDS {
            self.fields.push(Span { start: start as u32, end: end as u32, form });
        }
    }

    /// Keeps the true text of a quoted field: doubled quotes once, and line ends as LF.
    #[cold]
    fn copy(&mut self, written: &[u8]) -> Form {
        let mut bytes = written.iter().peekable();
        while let Some(&byte) = bytes.next() {
            bytes.next_if(|&&next| matches!([byte, next], [b'"', b'"'] | [b'\r', b'\n']));
            self.copies.open().push(if byte == b'\r' { b'\n' } else { byte });
        }
        self.copies.close();
        Form::Copied(self.copies.len() as u32 - 1)
    }
}

pub struct Scanner<'a> {
    dialect: &'a Dialect,
    bytes: &'a [u8],
    marks: Marks<'a>,
    position: usize,
    /// Fields after so many are not looked at.
    wanted: usize,
    /// The number of lines passed.
    pub lines: u64,
    pub record: Record<'a>,
}

impl<'a> Scanner<'a> {
    /// If `wanted` is given, later fields may be left out of records.
    pub fn new(text: Padded<'a>, dialect: &'a Dialect, wanted: Option<usize>) -> Self {
        Self {
            dialect,
            bytes: text.bytes(),
            marks: Marks::new(text, dialect.delimiter, dialect.quoting != Quoting::None),
            position: 0,
            wanted: wanted.filter(|_| !dialect.spans_lines).unwrap_or(usize::MAX),
            lines: 0,
            record: Record {
                text,
                trims: dialect.trims,
                fields: Vec::new(),
                copies: Strings::default(),
                extent: 0..0,
                line: 0,
                flaw: None,
            },
        }
    }

    /// Moves to the next record that is not empty and no comment, and says whether there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        while let Some(&first) = self.bytes.get(self.position) {
            if first == BYTE_ORDER_MARK[0]
                && self.bytes[self.position..].starts_with(BYTE_ORDER_MARK)
            {
                self.position += BYTE_ORDER_MARK.len();
            }
            let start = self.position;
            let is_comment = self
                .dialect
                .comment
                .as_ref()
                .is_some_and(|comment| self.bytes[start..].starts_with(comment));
            self.record.fields.clear();
            (self.record.line, self.record.flaw) = (self.lines, None);
            let end = if is_comment { self.skip_line() } else { self.scan_fields() };
            self.record.extent = start..end;
            self.position = end + 1;
            if self.bytes.get(end) == Some(&b'\r') && self.bytes.get(end + 1) == Some(&b'\n') {
                self.position = self.marks.next() + 1;
            }
            self.lines += 1;
            let is_filled =
                |field: &Span| field.start < field.end && self.bytes[field.start as usize] > b' ';
            if self.record.fields.first().is_some_and(is_filled) || !self.is_blank() {
                return true;
            }
        }
        false
    }

    /// A Ctrl-Z alone is how old Windows programs end a file.
    fn is_blank(&self) -> bool {
        self.record.flaw.is_none()
            && self.record.fields().all(|field| matches!(field.trim_ascii(), b"" | b"\x1a"))
    }

    /// The next mark, and its byte. The end of the text counts as a line end.
    #[inline(always)]
    fn next_mark(&mut self) -> (usize, u8) {
        let mark = self.marks.next();
        (mark, self.bytes.get(mark).copied().unwrap_or(b'\n'))
    }

    #[inline(always)]
    fn skip_line(&mut self) -> usize {
        loop {
            if let (mark, b'\n' | b'\r') = self.next_mark() {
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
            let (mut end, mut byte) = self.next_mark();
            if byte != b'"' {
                if keeps_empty || start < end {
                    self.record.push_plain(start, end);
                }
            } else if start == end
                || (self.dialect.trims && self.bytes[start..end].iter().all(|&byte| byte == b' '))
            {
                (end, byte) = self.scan_quoted(end);
            } else {
                (end, byte) = self.end_of_field();
                self.record.push_plain(start, end);
            }
            if byte == NO_DELIMITER || byte == b'\r' {
                return end;
            } else if self.record.len() == self.wanted {
                return self.skip_line();
            }
            start = end + 1;
        }
    }

    /// The next mark that is no quote.
    #[inline(always)]
    fn end_of_field(&mut self) -> (usize, u8) {
        loop {
            match self.next_mark() {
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
            match self.next_mark() {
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
                    self.record.push(opening, mark, Form::Plain);
                    return (mark, byte);
                }
                (mark, byte) => {
                    holds_marks = true;
                    needs_copy |= byte == b'\r';
                    self.lines += u64::from(
                        byte == b'\r' || (byte == b'\n' && self.bytes[mark - 1] != b'\r'),
                    );
                }
            }
        };
        let (end, byte) = self.end_of_field();
        if end == closing + 1 || self.bytes[closing + 1..end].iter().all(|&byte| byte == b' ') {
            let form = if needs_copy { self.copy(opening + 1..closing) } else { Form::Quoted };
            self.record.push(opening + 1, closing, form);
        } else {
            // Between tabs, a name such as `"Heroes" (1977)` is usually written as it is.
            if holds_marks || self.dialect.delimiter != b'\t' {
                self.note(Flaw::TextAfterQuote);
            }
            self.record.push(opening, end, Form::Plain);
        }
        (end, byte)
    }

    fn copy(&mut self, written: Range<usize>) -> Form {
        if !self.record.fields.iter().rev().any(|field| matches!(field.form, Form::Copied(_))) {
            self.record.copies.truncate(0);
        }
        self.record.copy(&self.bytes[written])
    }

    #[cold]
    fn note(&mut self, flaw: Flaw) {
        if self.record.flaw.is_none() || flaw == Flaw::OpenAtTextEnd {
            self.record.flaw = Some((flaw, self.record.len()));
        }
    }
}
