//! Cuts a text into records and fields, without copying them.

use pathroll_common::input::BYTE_ORDER_MARK;
use pathroll_common::job::Quoting;
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;

use super::dialect::{Dialect, NO_DELIMITER};
use super::fields::{Flaw, Form, Head, Records, Span};
use super::marks::Marks;

/// A record with more fields is cut off there, and so has the wrong number of them.
const MAX_FIELDS: usize = 1 << 18;

pub struct Scanner<'a> {
    dialect: &'a Dialect,
    bytes: &'a [u8],
    marks: Marks<'a>,
    position: usize,
    /// Fields after so many are not looked at.
    wanted: usize,
    /// Where the spans of the record being read start.
    first_span: usize,
    /// The number of lines passed.
    pub lines: u32,
    pub records: Records<'a>,
    /// The first flaw of the record that [`Scanner::advance`] added, and its field's index.
    pub flaw: Option<(Flaw, usize)>,
}

impl<'a> Scanner<'a> {
    /// If `wanted` is given, later fields may be left out of records.
    pub fn new(text: Padded<'a>, dialect: &'a Dialect, wanted: Option<usize>) -> Self {
        let trims = dialect.trims
            && dialect.delimiter != b' '
            && memchr::memchr(b' ', text.bytes()).is_some();
        Self {
            dialect,
            bytes: text.bytes(),
            marks: Marks::new(text, dialect.delimiter, dialect.quoting != Quoting::None),
            position: 0,
            wanted: wanted.filter(|_| !dialect.spans_lines).unwrap_or(usize::MAX),
            first_span: 0,
            lines: 0,
            records: Records {
                text,
                trims,
                heads: Vec::new(),
                spans: Vec::new(),
                copies: Strings::default(),
            },
            flaw: None,
        }
    }

    /// The fast way: adds records, until there are `limit`, while they have `width` fields, no
    /// quotes, and a first byte that cannot start an empty row, a comment or a byte-order mark.
    #[inline(never)]
    pub fn add_plain(&mut self, width: usize, limit: usize) {
        let (bytes, delimiter) = (self.bytes, self.dialect.delimiter);
        if delimiter == b' ' || (delimiter == NO_DELIMITER && width > 1) {
            return;
        }
        let comment = self.dialect.comment.as_ref().map_or(0, |comment| comment[0]);
        let Records { heads, spans, .. } = &mut self.records;
        let (mut start, mut line) = (self.position as u32, self.lines);
        let (all, room) = (self.marks.ahead(), limit.saturating_sub(heads.len()));
        let mut ahead = all;
        for _ in 0..room {
            let Some((ends @ [inner @ .., end], rest)) = ahead.split_at_checked(width) else {
                break;
            };
            let is = |at: u32, byte: u8| bytes.get(at as usize) == Some(&byte);
            let first = bytes.get(start as usize).copied().unwrap_or(0);
            let is_ordinary =
                first > b' ' && ![delimiter, comment, BYTE_ORDER_MARK[0]].contains(&first);
            if !is_ordinary || !inner.iter().all(|&end| is(end, delimiter)) {
                break;
            }
            let next = match rest {
                _ if is(*end, b'\n') => (end + 1, rest),
                [feed, rest @ ..] if is(*end, b'\r') && is(end + 1, b'\n') => (feed + 1, rest),
                _ => break,
            };
            heads.push(Head {
                spans: spans.len() as u32..(spans.len() + width) as u32,
                extent: start..*end,
                line,
            });
            spans.extend(ends.iter().map(move |&end| Span {
                start: std::mem::replace(&mut start, end + 1),
                end,
                form: Form::Plain,
            }));
            (start, ahead) = next;
            line += 1;
        }
        let passed = all.len() - ahead.len();
        self.marks.skip(passed);
        (self.position, self.lines) = (start as usize, line);
    }

    /// Adds the next record that is not empty and no comment, and says whether there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        while let Some(&first) = self.bytes.get(self.position) {
            if first == BYTE_ORDER_MARK[0]
                && self.bytes[self.position..].starts_with(BYTE_ORDER_MARK)
            {
                self.position += BYTE_ORDER_MARK.len();
            }
            let (start, line) = (self.position, self.lines);
            let is_comment = self
                .dialect
                .comment
                .as_ref()
                .is_some_and(|comment| self.bytes[start..].starts_with(comment));
            (self.first_span, self.flaw) = (self.records.spans.len(), None);
            let end = if is_comment { self.skip_line() } else { self.scan_fields() };
            let spans = self.first_span as u32..self.records.spans.len() as u32;
            self.records.heads.push(Head { spans, extent: start as u32..end as u32, line });
            self.position = end + 1;
            if self.bytes.get(end) == Some(&b'\r') && self.bytes.get(end + 1) == Some(&b'\n') {
                self.position = self.marks.next() + 1;
            }
            self.lines += 1;
            // A Ctrl-Z alone is how old Windows programs end a file.
            let is_filled = |field: &[u8]| !matches!(field.trim_ascii(), b"" | b"\x1a");
            if self.flaw.is_some() || self.records.last().fields().any(is_filled) {
                return true;
            }
            self.records.pop();
        }
        false
    }

    /// The number of fields so far in the record being read.
    #[inline(always)]
    fn fields(&self) -> usize {
        self.records.spans.len() - self.first_span
    }

    #[inline(always)]
    fn push(&mut self, start: usize, end: usize, form: Form) {
        if self.fields() < MAX_FIELDS {
            self.records.spans.push(Span { start: start as u32, end: end as u32, form });
        }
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
                    self.push(start, end, Form::Plain);
                }
            } else if start == end
                || (self.dialect.trims && self.bytes[start..end].iter().all(|&byte| byte == b' '))
            {
                (end, byte) = self.scan_quoted(end);
            } else {
                (end, byte) = self.end_of_field();
                self.push(start, end, Form::Plain);
            }
            if byte == NO_DELIMITER || byte == b'\r' {
                return end;
            } else if self.fields() == self.wanted {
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
                    self.push(opening, mark, Form::Plain);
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
            let form =
                if needs_copy { self.records.copy(opening + 1..closing) } else { Form::Quoted };
            self.push(opening + 1, closing, form);
        } else {
            // Between tabs, a name such as `"Heroes" (1977)` is usually written as it is.
            if holds_marks || self.dialect.delimiter != b'\t' {
                self.note(Flaw::TextAfterQuote);
            }
            self.push(opening, end, Form::Plain);
        }
        (end, byte)
    }

    #[cold]
    fn note(&mut self, flaw: Flaw) {
        if self.flaw.is_none() || flaw == Flaw::OpenAtTextEnd {
            self.flaw = Some((flaw, self.fields()));
        }
    }
}
