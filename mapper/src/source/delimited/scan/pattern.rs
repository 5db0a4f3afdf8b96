//! The fast way to scan. Most records have the same marks in the same order as the last one that
//! was scanned in full, and then their fields end at the same marks.
//!
//! A *mark* is a delimiter, a quote or a line end. The record `7,"/a,b",x` gives this pattern:
//!
//! ```text
//! mark:      0    1    2    3    4    5
//! kinds:     ,    "    ,    "    ,    LF
//! fields:    the first ends at mark 0, the second at mark 3 (quoted), the third at mark 5
//! adjacent:  marks 1 and 4 must come right after the mark before them
//! ```
//!
//! `81,"/c,d/e",y` has the same six marks, which one vector comparison shows, so its fields are read
//! off the marks' positions. `7,x"/a,b",x` has them too, but its first quote is plain text;
//! `adjacent` turns it away. `7,"/a",x` has other marks.
//!
//! These always hold:
//!
//! - A record that matches gets exactly the fields that the full scanner would give it. Whatever
//!   could break that is left to the full scanner: doubled quotes, line ends within quotes, a
//!   backslash before a quote, and a first byte that could start a comment or an empty row.
//! - Matching stops before the first record that differs, and has then passed none of its marks.

use fearless_simd::{Simd, dispatch};
use pathroll_common::plan::Quoting;
use pathroll_common::simd::{Padded, STRIDE, level};

use super::dialect::Dialect;
use super::fields::{Records, Span};
use super::marks::Marks;

#[derive(Default)]
pub struct Pattern {
    /// The marks of a record, with padding behind them.
    kinds: Vec<u8>,
    len: usize,
    /// The mark that ends each field, and whether that is a quote.
    fields: Vec<(usize, bool)>,
    /// Marks that must come right after the one before (or the start), or must not.
    adjacent: Vec<(usize, bool)>,
    /// Whether the rest of the line follows, with any marks.
    is_open: bool,
    /// The bytes that can start an empty row or a comment.
    unusual: Vec<bool>,
    /// For each record that matched, the index of its first mark.
    firsts: Vec<u32>,
}

impl Pattern {
    /// The pattern of a record that has no flaw, unless it is too odd to have one. If it `is_open`,
    /// what follows its fields is ignored.
    pub fn of(
        text: &[u8],
        extent: Span,
        fields: &[Span],
        dialect: &Dialect,
        is_open: bool,
    ) -> Option<Self> {
        let is_mark = |byte: &&u8| {
            **byte == dialect.delimiter || (**byte == b'"' && dialect.quoting != Quoting::None)
        };
        let (mut pattern, mut start) = (Self::default(), extent.start as usize);
        for (index, field) in fields.iter().enumerate() {
            let (written, is_quoted) = field.as_written(text);
            let marks = text[field.range()].iter().filter(is_mark);
            let is_odd = marks.clone().any(|&mark| mark == b'"' || !is_quoted)
                || text[field.range()].iter().any(|byte| b"\r\n".contains(byte));
            if is_odd || (written.start != start && (is_quoted || dialect.delimiter == b' ')) {
                return None;
            }
            let kinds = &mut pattern.kinds;
            if is_quoted {
                pattern.adjacent.push((kinds.len(), true));
                kinds.extend(b"\"".iter().chain(marks).chain(b"\""));
                pattern.adjacent.push((kinds.len(), true));
            } else if dialect.delimiter == b' ' {
                pattern.adjacent.push((kinds.len(), false));
            }
            pattern.fields.push((kinds.len() - usize::from(is_quoted), is_quoted));
            let end = written.end
                + text[written.end..]
                    .iter()
                    .position(|&byte| byte == dialect.delimiter || b"\r\n".contains(&byte))?;
            (start, pattern.is_open) = (end + 1, end < extent.end as usize);
            match &text[end..] {
                _ if is_quoted && end > written.end => return None,
                _ if pattern.is_open && (is_open || index + 1 < fields.len()) => {
                    kinds.push(dialect.delimiter)
                }
                [b'\n', ..] => kinds.push(b'\n'),
                [b'\r', b'\n', ..] => {
                    kinds.extend(b"\r\n");
                    pattern.adjacent.push((kinds.len() - 1, true));
                }
                _ => return None,
            }
        }
        let comment = dialect.comment.as_ref().map_or(0, |comment| comment[0]);
        let is_unusual =
            |byte: u8| byte <= b' ' || [b'"', dialect.delimiter, comment].contains(&byte);
        pattern.unusual = (0..=u8::MAX).map(is_unusual).collect();
        pattern.len = pattern.kinds.len();
        pattern.kinds.extend([0; STRIDE]);
        (comment != b'"').then_some(pattern)
    }

    /// Adds the records that match, up to `room`, from `position` on. Returns whether it ran out of marks.
    #[inline(never)]
    pub fn scan(
        &mut self,
        marks: &mut Marks,
        position: &mut usize,
        room: usize,
        (used, trims): (&[usize], bool),
        records: &mut Records,
    ) -> bool {
        let ((places, kinds), text, before) = (marks.ahead(), records.text.bytes(), records.len());
        self.firsts.resize(room, 0);
        records.extents.resize(before + room, Span::default());
        let extents = &mut records.extents[before..];
        let (count, passed, has_run_out) = dispatch!(level(), simd => self.match_all(simd, text, (places, kinds), position, extents));
        records.extents.truncate(before + count);

        let (firsts, extents) = (&self.firsts[..count], &records.extents[before..]);
        for &column in used {
            let ((end, is_quoted), spans) = (self.fields[column], &mut records.columns[column]);
            let place = |first: u32, mark: usize| places[first as usize + mark];
            match column.checked_sub(1).map(|before| self.fields[before]) {
                None => spans.extend(firsts.iter().zip(extents).map(|(&first, extent)| Span {
                    start: extent.start + u32::from(is_quoted),
                    end: place(first, end),
                })),
                Some((previous, was_quoted)) => {
                    let opening = previous + usize::from(was_quoted) + usize::from(is_quoted);
                    spans.extend(firsts.iter().map(|&first| Span {
                        start: place(first, opening) + 1,
                        end: place(first, end),
                    }));
                }
            }
            if trims && !is_quoted {
                spans[before..].iter_mut().for_each(|span| *span = span.trimmed(text));
            }
        }
        marks.skip(passed);
        has_run_out
    }

    /// Returns the numbers of records and of marks that it passed, and whether it ran out of marks.
    #[inline(always)]
    fn match_all(
        &mut self,
        simd: impl Simd,
        text: &[u8],
        (places, kinds): (&[u32], Padded),
        position: &mut usize,
        extents: &mut [Span],
    ) -> (usize, usize, bool) {
        let (pattern, len, is_open) =
            (Padded::within(&self.kinds, 0, self.len), self.len, self.is_open);
        let (opening, has_return) =
            (usize::from(self.fields[0].1), pattern.bytes().ends_with(b"\r\n"));
        let (unusual, adjacent) = (&self.unusual[..256], &self.adjacent[..]);
        let (mut start, mut first, mut count, mut has_run_out) = (*position, 0, 0, false);
        for (extent, slot) in extents.iter_mut().zip(&mut self.firsts) {
            let Some(own @ [.., last]) = places.get(first..first + len) else {
                has_run_out = true;
                break;
            };
            // A backslash could protect what looks like a closing quote.
            let is_placed = |&(mark, is_adjacent): &(usize, bool)| {
                let after = mark.checked_sub(1).map_or(start, |before| own[before] as usize + 1);
                (own[mark] as usize == after) == is_adjacent
                    && text.get(after.wrapping_sub(2)) != Some(&b'\\')
            };
            if !pattern.matches(simd, kinds.slice(first, first + len))
                || unusual[usize::from(text[start + opening])]
                || !adjacent.iter().all(is_placed)
            {
                break;
            }
            let (mut end, mut last, mut next) = (last - u32::from(has_return), *last, first + len);
            if is_open {
                let Some(rest) = memchr::memchr2(b'\n', b'\r', &kinds.bytes()[next..])
                    .filter(|rest| next + rest + 1 < places.len())
                else {
                    has_run_out = true;
                    break;
                };
                end = places[next + rest];
                let has_return = text[end as usize..].starts_with(b"\r\n");
                (last, next) =
                    (end + u32::from(has_return), next + rest + 1 + usize::from(has_return));
            }
            (*extent, *slot) = (Span { start: start as u32, end }, first as u32);
            (start, first, count) = (last as usize + 1, next, count + 1);
        }
        *position = start;
        (count, first, has_run_out)
    }
}
