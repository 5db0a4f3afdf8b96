//! The options that look at each segment: `--rewrite`, `--trim`, `--fold-ids`, `--include`,
//! `--exclude` and `--stop-at`. A job that has none of them never comes here.

use std::borrow::Cow;

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::key::{KeyScratch, MAX_LEVELS, MAX_PATH, PathFault};
use super::patterns::Patterns;
use super::rewrite;
use super::rules::PathRules;
use crate::simd::{Padded, STRIDE};
use crate::strings::Strings;

/// Buffers for one path.
#[derive(Debug, Default)]
pub struct EditScratch {
    path: Vec<u8>,
    decoded: Vec<u8>,
    folded: Vec<u8>,
    segments: Strings,
}

impl PathRules {
    /// As [`PathRules::write_key`]. A path that comes again is not worked out again.
    #[inline(never)]
    pub(super) fn write_edited_key(
        &self,
        patterns: &Patterns,
        (path, is_directory): (Padded, bool),
        KeyScratch { known, edit, .. }: &mut KeyScratch,
        out: &mut Vec<u8>,
    ) -> Result<bool, PathFault> {
        if let Some(separator) = self.plain.filter(|_| patterns.only_folds_ids) {
            let EditScratch { path: buffer, decoded, folded, .. } = edit;
            let text =
                if self.rewrites { rewrite::rewrite(path, &self.options, buffer) } else { path };
            if text.places_of(*b"%\\").next().is_none() {
                return self.write_final_key(
                    fold_ids(text, separator, folded),
                    is_directory,
                    decoded,
                    out,
                );
            }
        }
        // The rules for lists and those for other paths share one scratch.
        let variant = u8::from(is_directory) + 2 * u8::from(self.options.escaped);
        known.answer((path.bytes(), variant), out, |out| {
            self.edit(patterns, (path, is_directory), edit, out)
        })
    }

    fn edit(
        &self,
        patterns: &Patterns,
        (path, is_directory): (Padded, bool),
        EditScratch { path: buffer, decoded, segments, .. }: &mut EditScratch,
        out: &mut Vec<u8>,
    ) -> Result<bool, PathFault> {
        let (options, separator) = (&self.options, self.options.separator());
        let path = if self.rewrites { rewrite::rewrite(path, options, buffer) } else { path };
        let is_encoded = (options.escaped && path.places_of(*b"\\").next().is_some())
            || (options.decodes_segments() && path.places_of(*b"%").next().is_some());
        let rewritten =
            (!is_encoded && !patterns.rewrites.is_empty()).then(|| patterns.rewrite(path.bytes()));
        let mut all = SmallVec::<Padded, 16>::new();
        if is_encoded {
            segments.truncate(0);
            self.cut(path, self.written_separator(), |it| {
                segments.push(self.decoded(it, decoded).bytes())
            });
            if !patterns.rewrites.is_empty() {
                *segments = self.rewrite_segments(patterns, segments);
            }
            all.extend(segments.all_padded());
        } else {
            let text =
                if let Some(Cow::Owned(changed)) = &rewritten { changed[..].into() } else { path };
            self.cut(text, separator, |segment| all.push(segment));
        }
        if !patterns.rewrites.is_empty() && all.iter().map(|it| it.len()).sum::<usize>() > MAX_PATH
        {
            return Err(PathFault::TooLong);
        } else if self.skips_lead && all.first().is_some_and(|first| first.is_empty()) {
            all.remove(0);
        } else if options.reverse {
            all.reverse();
        }

        let ends_open = options.parent && all.last().is_some_and(|last| last.is_empty());
        all.truncate(all.len() - usize::from(ends_open));
        all.retain_mut(|segment| {
            if options.trim {
                *segment = trimmed(*segment);
            }
            if options.fold_ids && is_id(segment.bytes()) {
                *segment = Padded::within(b":id, and padding", 0, 3);
            }
            options.keep_empty || !segment.is_empty()
        });
        if !patterns.keeps(&all, decoded) {
            return Ok(false);
        } else if options.parent && !ends_open && !is_directory {
            all.pop();
        }
        if let Some(stop) = &patterns.stop_at {
            all.truncate(all.iter().position(|it| stop.is_match(it.bytes())).unwrap_or(all.len()));
        }
        if options.reverse {
            all.reverse();
        }
        self.write_edited(&all, out)
    }

    /// Calls `take` on each part of a path. One that is empty has none.
    #[inline(always)]
    fn cut<'p>(&self, path: Padded<'p>, separator: &[u8], mut take: impl FnMut(Padded<'p>)) {
        // `a > b` and `a>b` differ only in spaces. In a list, `a>b` is one segment.
        let is_loose =
            self.options.trim && !self.options.escaped && !separator.trim_ascii().is_empty();
        let (separator, mut start) = (if is_loose { separator.trim_ascii() } else { separator }, 0);
        let mut end_at = |end: usize| {
            take(path.slice(std::mem::replace(&mut start, end + separator.len()), end))
        };
        match separator {
            _ if path.is_empty() => return,
            &[byte] => path.places_of([byte]).for_each(&mut end_at),
            _ => path.bytes().find_iter(separator).for_each(&mut end_at),
        }
        end_at(path.len());
    }

    /// Rewrites a path whose segments may hold the separator. Meanwhile a character that Unicode keeps
    /// for such uses stands in for that.
    fn rewrite_segments(&self, patterns: &Patterns, segments: &Strings) -> Strings {
        let separator = self.options.separator();
        let is_free = |it: &String| segments.iter().all(|segment| !segment.contains_str(it));
        let stand_in = ('\u{fdd0}'..='\u{fdef}').map(String::from).find(is_free);
        let stand_in = stand_in.as_deref().map_or(separator, str::as_bytes);
        let text = bstr::join(separator, segments.iter().map(|it| it.replace(separator, stand_in)));
        let (text, mut rewritten): (Cow<_>, _) = (patterns.rewrite(&text), Strings::default());
        self.cut(text[..].into(), separator, |segment| {
            rewritten.push(&segment.bytes().replace(stand_in, separator))
        });
        rewritten
    }

    /// Appends the key that has these segments, as they are written.
    #[inline(always)]
    fn write_edited(&self, segments: &[Padded], out: &mut Vec<u8>) -> Result<bool, PathFault> {
        let start = out.len();
        for (index, &segment) in segments.iter().enumerate() {
            if index > 0 || self.leading {
                self.write_separator(out);
            }
            self.write_any_segment(segment, out);
        }
        if !self.narrows && (1..=MAX_LEVELS).contains(&segments.len()) {
            return Ok(true);
        }
        let body = (!segments.is_empty()).then_some(start + usize::from(self.leading)..out.len());
        self.narrow(out, start, body, false)
    }
}

/// Paths with ids seldom come again. Where nothing else is asked, this is three times as fast as to take
/// them apart.
#[inline(always)]
fn fold_ids<'f>(path: Padded, separator: u8, folded: &'f mut Vec<u8>) -> Padded<'f> {
    let (bytes, mut copied, mut start) = (path.bytes(), 0, 0);
    folded.clear();
    for end in path.places_of([separator]).chain([bytes.len()]) {
        if is_id(&bytes[start..end]) {
            folded.extend_from_slice(&bytes[copied..start]);
            folded.extend_from_slice(b":id");
            copied = end;
        }
        start = end + 1;
    }
    folded.extend_from_slice(&bytes[copied..]);
    let len = folded.len();
    folded.extend_from_slice(&[0; STRIDE]);
    Padded::within(folded, 0, len)
}

fn trimmed(segment: Padded) -> Padded {
    let start = segment.len() - segment.bytes().trim_start().len();
    segment.slice(start, start + segment.bytes()[start..].trim_end().len())
}

/// Whether a segment is a number, a UUID or a long hexadecimal string.
#[inline(always)]
fn is_id(segment: &[u8]) -> bool {
    let is_uuid_byte = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    match segment.len() {
        0 => false,
        1..16 => segment.iter().all(u8::is_ascii_digit),
        len => {
            segment.iter().all(u8::is_ascii_hexdigit)
                || (len == 36 && segment.iter().enumerate().all(is_uuid_byte))
        }
    }
}
