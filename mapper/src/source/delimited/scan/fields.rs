//! A batch of records, as the places of their fields in a text, column by column.

use std::ops::Range;

use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;

/// Set in the end of a quoted field that has doubled quotes or CRs, whose true text is a copy.
const COPIED: u32 = 1 << 31;

/// A place in the text. That of a field is without its quotes or padding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.end & !COPIED) as usize
    }

    /// Without the spaces at both ends.
    #[inline(always)]
    pub fn trimmed(self, text: &[u8]) -> Self {
        let (mut bytes, mut start) = (&text[self.range()], self.start as usize);
        while let [b' ', rest @ ..] = bytes {
            (bytes, start) = (rest, start + 1);
        }
        while let [rest @ .., b' '] = bytes {
            bytes = rest;
        }
        Self::new(start, start + bytes.len())
    }

    /// A field with its quotes, and whether it has some: nothing else has a quote just before it.
    pub fn as_written(self, text: &[u8]) -> (Range<usize>, bool) {
        let (Range { start, end }, is_quoted) =
            (self.range(), text[..self.start as usize].ends_with(b"\""));
        (start - usize::from(is_quoted)..end + usize::from(is_quoted), is_quoted)
    }
}

pub struct Records<'a> {
    pub text: Padded<'a>,
    /// Each record, without its line end.
    pub extents: Vec<Span>,
    /// Whether the text has backslashes, and its dialect makes them escapes.
    pub has_backslashes: bool,
    /// Only those that the job uses are filled.
    pub(super) columns: Vec<Vec<Span>>,
    copies: Strings,
    /// Where the field of each copy starts.
    copied: Vec<u32>,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: Padded<'a>, has_backslashes: bool) -> Self {
        Self {
            text,
            has_backslashes,
            extents: Vec::new(),
            columns: Vec::new(),
            copies: Strings::default(),
            copied: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.extents.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Record<'_> {
        Record { records: self, index }
    }

    /// Gives a column's field in any record.
    #[inline(always)]
    pub fn column<'s>(&'s self, column: usize) -> impl Fn(usize) -> Padded<'s> + Copy {
        let (text, spans) = (self.text, &self.columns[column][..]);
        #[inline(always)]
        move |index| self.field_in(text, spans[index])
    }

    /// Some records, as they are written.
    pub fn raw(&self, records: Range<usize>) -> &[u8] {
        let extents = &self.extents[records];
        let ends = extents.first().zip(extents.last());
        ends.map_or(&[], |(first, last)| {
            &self.text.bytes()[first.start as usize..last.end as usize]
        })
    }

    /// Takes the text from its caller, who can keep it in registers.
    #[inline(always)]
    pub(super) fn field_in<'s>(&'s self, text: Padded<'s>, span: Span) -> Padded<'s> {
        if span.end & COPIED == 0 {
            text.slice(span.start as usize, span.end as usize)
        } else {
            self.copy_of(span).into()
        }
    }

    #[cold]
    fn copy_of(&self, span: Span) -> &[u8] {
        self.copies.get(self.copied.partition_point(|&start| start < span.start))
    }

    pub fn clear(&mut self) {
        self.extents.clear();
        self.columns.iter_mut().for_each(Vec::clear);
        self.copies.truncate(0);
        self.copied.clear();
    }

    /// Keeps the true text of a quoted field: doubled quotes once, and line ends as LF.
    pub(super) fn copy(&mut self, written: Span) -> Span {
        let mut bytes = self.text.bytes()[written.range()].iter().peekable();
        while let Some(&byte) = bytes.next() {
            bytes.next_if(|&&next| matches!([byte, next], [b'"', b'"'] | [b'\r', b'\n']));
            self.copies.open().push(if byte == b'\r' { b'\n' } else { byte });
        }
        self.copies.close();
        self.copied.push(written.start);
        Span { end: written.end | COPIED, ..written }
    }
}

/// One of the [`Records`].
#[derive(Clone, Copy)]
pub struct Record<'a> {
    records: &'a Records<'a>,
    index: usize,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn field(self, column: usize) -> Padded<'a> {
        self.records.column(column)(self.index)
    }

    /// The record as written.
    pub fn raw(self) -> &'a [u8] {
        self.records.raw(self.index..self.index + 1)
    }

    /// A field's place in [`Record::raw`], with its quotes, and whether it has some.
    pub fn place(self, column: usize) -> (Range<usize>, bool) {
        let (place, is_quoted) =
            self.records.columns[column][self.index].as_written(self.records.text.bytes());
        let offset = self.records.extents[self.index].start as usize;
        (place.start - offset..place.end - offset, is_quoted)
    }
}
