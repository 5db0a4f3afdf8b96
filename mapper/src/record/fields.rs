//! A batch of records, as the places of their fields in a text.

use std::ops::Range;

use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Unquoted. It may still have spaces around it, since most fields are never looked at.
    Plain,
    Quoted,
    /// Quoted, with doubled quotes or CRs within: the index of its true text among the copies.
    Copied(u32),
}

/// A field's place in the text, without its quotes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
    pub form: Form,
}

/// What can be wrong with a field's quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    TextAfterQuote,
    OpenAtLineEnd,
    OpenAtTextEnd,
}

/// Where a record is.
#[derive(Clone, Debug)]
pub(super) struct Head {
    pub spans: Range<u32>,
    /// In the text, without its line end.
    pub extent: Range<u32>,
    /// The number of lines before it.
    pub line: u32,
}

pub struct Records<'a> {
    pub(super) text: Padded<'a>,
    /// Whether a plain field may have spaces around it that are to be dropped.
    pub(super) trims: bool,
    pub(super) heads: Vec<Head>,
    pub(super) spans: Vec<Span>,
    pub(super) copies: Strings,
}

impl Records<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Record<'_> {
        Record { records: self, head: &self.heads[index] }
    }

    pub fn last(&self) -> Record<'_> {
        self.get(self.len() - 1)
    }

    pub fn clear(&mut self) {
        self.heads.clear();
        self.spans.clear();
        self.copies.truncate(0);
    }

    pub(super) fn pop(&mut self) {
        self.spans.truncate(self.heads.pop().map_or(0, |head| head.spans.start as usize));
    }

    /// In the last record, joins `surplus` fields to the one at `index`, as they are written.
    pub(super) fn absorb(&mut self, index: usize, surplus: usize) {
        let record = self.last();
        let [start, end] = [record.place(index).0.start, record.place(index + surplus).0.end]
            .map(|at| record.head.extent.start + at as u32);
        let first = record.head.spans.start as usize + index;
        self.spans.splice(first..=first + surplus, [Span { start, end, form: Form::Plain }]);
        self.heads.last_mut().into_iter().for_each(|head| head.spans.end -= surplus as u32);
    }

    /// Keeps the true text of a quoted field: doubled quotes once, and line ends as LF.
    pub(super) fn copy(&mut self, written: Range<usize>) -> Form {
        let mut bytes = self.text.bytes()[written].iter().peekable();
        while let Some(&byte) = bytes.next() {
            bytes.next_if(|&&next| matches!([byte, next], [b'"', b'"'] | [b'\r', b'\n']));
            self.copies.open().push(if byte == b'\r' { b'\n' } else { byte });
        }
        self.copies.close();
        Form::Copied(self.copies.len() as u32 - 1)
    }

    #[cold]
    fn trimmed(&self, span: Span) -> Range<usize> {
        let bytes = &self.text.bytes()[span.start as usize..span.end as usize];
        let is_padding = |byte: &&u8| self.trims && **byte == b' ';
        let before = bytes.iter().take_while(is_padding).count();
        let after = bytes[before..].iter().rev().take_while(is_padding).count();
        span.start as usize + before..span.end as usize - after
    }
}

/// One of the [`Records`].
#[derive(Clone, Copy)]
pub struct Record<'a> {
    records: &'a Records<'a>,
    head: &'a Head,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.head.spans.len()
    }

    /// The number of lines before it.
    pub fn line(self) -> u64 {
        self.head.line.into()
    }

    #[inline(always)]
    fn span(self, index: usize) -> Span {
        debug_assert!(index < self.len());
        self.records.spans[self.head.spans.start as usize + index]
    }

    #[inline(always)]
    pub fn field(self, index: usize) -> Padded<'a> {
        let (Records { text, trims, copies, .. }, span) = (self.records, self.span(index));
        let field = text.slice(span.start as usize, span.end as usize);
        if !trims && copies.is_empty() {
            return field;
        }
        match span.form {
            Form::Plain if matches!(field.bytes(), [b' ', ..] | [.., b' ']) => {
                let Range { start, end } = self.records.trimmed(span);
                text.slice(start, end)
            }
            Form::Plain | Form::Quoted => field,
            Form::Copied(copy) => copies.padded(copy as usize),
        }
    }

    /// The byte at which a field is written, be it padding or what follows an empty one.
    #[inline(always)]
    pub fn first_byte(self, index: usize) -> u8 {
        self.records.text.bytes().get(self.span(index).start as usize).copied().unwrap_or(0)
    }

    pub fn fields(self) -> impl Iterator<Item = &'a [u8]> + Clone {
        (0..self.len()).map(move |index| self.field(index).bytes())
    }

    /// The record as written.
    pub fn raw(self) -> &'a [u8] {
        &self.records.text.bytes()[self.head.extent.start as usize..self.head.extent.end as usize]
    }

    /// A field's place in [`Record::raw`], with its quotes, and whether it has some.
    pub fn place(self, index: usize) -> (Range<usize>, bool) {
        let (span, offset) = (self.span(index), self.head.extent.start as usize);
        let Range { start, end } = match span.form {
            Form::Plain => self.records.trimmed(span),
            _ => span.start as usize - 1..span.end as usize + 1,
        };
        (start - offset..end - offset, span.form != Form::Plain)
    }
}
