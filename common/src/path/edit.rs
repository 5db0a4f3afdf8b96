//! The options that look at each segment: `--rewrite`, `--trim`, `--fold-ids`, `--include`,
//! `--exclude` and `--stop-at`. A job that has none of them never comes here.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::key::{KeyScratch, MAX_PATH, PathFault};
use super::patterns::Patterns;
use super::rewrite;
use super::rules::PathRules;
use crate::escape;
use crate::simd::Padded;
use crate::strings::Strings;

/// Buffers for one path.
#[derive(Debug, Default)]
pub struct EditScratch {
    path: Vec<u8>,
    decoded: Vec<u8>,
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
        EditScratch { path: buffer, decoded, segments }: &mut EditScratch,
        out: &mut Vec<u8>,
    ) -> Result<bool, PathFault> {
        let path = rewrite::rewrite(path, &self.options, buffer).bytes();
        let is_encoded = self.options.escaped && path.contains(&b'\\')
            || self.options.decodes_segments() && path.contains(&b'%');
        let rewritten;
        let mut all: Vec<&[u8]> = Vec::with_capacity(16);
        if is_encoded
            || (self.options.escaped && self.written_separator() != self.options.separator())
        {
            segments.truncate(0);
            self.cut(path, self.written_separator(), |it| {
                segments.push(self.decoded(it.into(), decoded).bytes())
            });
            if !patterns.rewrites.is_empty() {
                *segments = self.rewrite_segments(patterns, segments);
            }
            all.extend(segments.iter());
        } else {
            rewritten = patterns.rewrite(path);
            self.cut(&rewritten, self.options.separator(), |segment| all.push(segment));
        }
        if all.iter().map(|segment| segment.len()).sum::<usize>() > MAX_PATH {
            return Err(PathFault::TooLong);
        } else if self.options.reverse {
            all.reverse();
        }

        let ends_open = self.options.parent && all.pop_if(|last| last.is_empty()).is_some();
        for segment in &mut all {
            if self.options.trim {
                *segment = segment.trim();
            }
            if self.options.fold_ids && is_id(segment) {
                *segment = b":id";
            }
        }
        all.retain(|segment| self.options.keep_empty || !segment.is_empty());
        if !patterns.keeps(&all, decoded) {
            return Ok(false);
        } else if self.options.parent && !ends_open && !is_directory {
            all.pop();
        }
        if let Some(stop) = &patterns.stop_at {
            all.truncate(
                all.iter().position(|segment| stop.is_match(segment)).unwrap_or(all.len()),
            );
        }
        if self.options.reverse {
            all.reverse();
        }
        self.write_edited(&all, out)
    }

    /// Calls `take` on each part of a path. One that is empty has none.
    #[inline(always)]
    fn cut<'p>(&self, path: &'p [u8], separator: &[u8], take: impl FnMut(&'p [u8])) {
        // `a > b` and `a>b` differ only in spaces. In a list, `a>b` is one segment.
        let trimmed = Some(separator.trim_ascii()).filter(|it| !it.is_empty());
        match trimmed.filter(|_| self.options.trim && !self.options.escaped).unwrap_or(separator) {
            _ if path.is_empty() => {}
            &[byte] => {
                let parts = Padded::from(path).split(byte, usize::MAX);
                parts.map(Padded::bytes).for_each(take)
            }
            separator => path.split_str(separator).for_each(take),
        }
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
        self.cut(&text, separator, |segment| rewritten.push(&segment.replace(stand_in, separator)));
        rewritten
    }

    /// Appends the key that has these segments, as they are written.
    fn write_edited(&self, segments: &[&[u8]], out: &mut Vec<u8>) -> Result<bool, PathFault> {
        let start = out.len();
        out.extend(self.leading.then_some(b'/'));
        let body = out.len();
        for (index, segment) in segments.iter().enumerate() {
            if index > 0 {
                out.extend_from_slice(self.separator());
            }
            let start = out.len();
            escape::escape((*segment).into(), out);
            self.disguise_separators(out, start);
        }
        self.narrow(out, start, (!segments.is_empty()).then_some(body..out.len()), false)
    }
}

/// Whether a segment is a number, a UUID or a long hexadecimal string.
fn is_id(segment: &[u8]) -> bool {
    let is_uuid_byte = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    (!segment.is_empty() && segment.iter().all(u8::is_ascii_digit))
        || (segment.len() >= 16 && segment.iter().all(u8::is_ascii_hexdigit))
        || (segment.len() == 36 && segment.iter().enumerate().all(is_uuid_byte))
}
