//! From a path as written to the key of the node that its record counts on.

use std::ops::Range;

use super::edit::EditScratch;
use super::options::PathOptions;
use super::rewrite;
use super::rules::{HIDDEN, PathRules, Subtree};
use crate::escape::{self, EMPTY_SEGMENT};
use crate::memo::Memo;
use crate::simd::{Padded, Special};

/// The longest path, in bytes.
pub(super) const MAX_PATH: usize = 256 << 10;

/// The deepest level.
pub const MAX_LEVELS: usize = 1024;

/// Why a path has no node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathFault {
    /// Longer than 256 KiB.
    TooLong,
    /// Deeper than [`MAX_LEVELS`].
    TooDeep,
}

/// What [`PathRules::write_key`] reuses. It serves the rules of one job.
#[derive(Debug, Default)]
pub struct KeyScratch {
    path: Vec<u8>,
    segment: Vec<u8>,
    pub(super) edit: EditScratch,
    pub(super) known: Memo,
}

impl PathRules {
    /// Appends the key of the node that a record counts on, and says whether there is one: if not,
    /// what was appended is to be dropped. `--parent` does not move a `directory`.
    #[inline(always)]
    pub fn write_key(
        &self,
        path: Padded,
        directory: bool,
        scratch: &mut KeyScratch,
        out: &mut Vec<u8>,
    ) -> Result<bool, PathFault> {
        if path.bytes().len() > MAX_PATH {
            return Err(PathFault::TooLong);
        } else if let Some(patterns) = &self.patterns {
            return self.write_edited_key(patterns, (path, directory), scratch, out);
        }
        let path = if self.rewrites {
            let lead = usize::from(self.skips_lead && !path.is_empty());
            rewrite::rewrite(path.slice(lead, path.len()), &self.options, &mut scratch.path)
        } else {
            path
        };
        self.write_final_key(path, directory, &mut scratch.segment, out)
    }

    /// The same for a path whose text is not changed any more.
    #[inline(always)]
    pub(super) fn write_final_key(
        &self,
        path: Padded,
        directory: bool,
        decoded: &mut Vec<u8>,
        out: &mut Vec<u8>,
    ) -> Result<bool, PathFault> {
        let start = out.len();
        if self.leading {
            out.push(b'/');
        }
        let body = out.len();
        let has_segments =
            self.copy_tidy(path, out) || self.write_segments(path.bytes(), decoded, out);
        if !self.narrows && has_segments && out.len() - body <= MAX_LEVELS {
            return Ok(true);
        }
        let stays = directory || !self.options.parent;
        let ends_open = self.options.parent
            && match self.options.reverse {
                false => self.ends_in_separator(path.bytes()),
                true => path.bytes().starts_with(self.written_separator()),
            };
        // A closing separator has left an empty segment to drop only if those are kept.
        let drop_last = if ends_open { self.options.keep_empty } else { !stays };
        self.narrow(out, start, has_segments.then_some(body..out.len()), drop_last)
    }

    /// The start of a path that settles its top `levels`, if its key then has so many. That is all of it
    /// where an option could look further.
    #[inline]
    pub fn start<'p>(&self, path: Padded<'p>, levels: usize) -> Padded<'p> {
        let PathOptions { reverse, request_line, rewrites, .. } = &self.options;
        let Some(separator) =
            self.plain.filter(|_| !reverse && !request_line && rewrites.is_empty())
        else {
            return path;
        };
        path.slice(0, path.places_of([separator]).nth(levels).unwrap_or(path.len()))
    }

    /// Paths are split from the left, so `a:::` ends in the segment `:`, and not in the separator `::`.
    #[inline]
    fn ends_in_separator(&self, path: &[u8]) -> bool {
        let separator = self.written_separator();
        let is_last = |at: usize| at + separator.len() == path.len();
        match separator {
            [byte] => path.last() == Some(byte),
            _ => path.ends_with(separator) && self.written.find_iter(path).any(is_last),
        }
    }

    /// The fast way, for a path that needs no escape and has no empty segment but a first one.
    #[inline(always)]
    fn copy_tidy(&self, path: Padded, out: &mut Vec<u8>) -> bool {
        let (Some(separator), bytes @ [first, .., last]) = (self.plain, path.bytes()) else {
            return false;
        };
        if *last == separator {
            return false;
        }
        let skipped = usize::from(*first == separator && !self.options.keep_empty);
        let percent = if self.options.decodes_segments() { b'%' } else { b'\\' };
        let special = Special { byte: percent, doubled: separator, ..Special::DEFAULT };
        path.slice(skipped, bytes.len()).copy_plain(special, out)
    }

    /// Appends the segments of any path, and says whether it has some.
    fn write_segments(&self, bytes: &[u8], decoded: &mut Vec<u8>, out: &mut Vec<u8>) -> bool {
        let path = Padded::from(bytes);
        let (mut start, mut first) = (0, true);
        for end in self.written.find_iter(bytes).chain([bytes.len()]) {
            let segment = path.slice(start, end);
            start = end + self.written_separator().len();
            if segment.bytes().is_empty() && (!self.options.keep_empty || bytes.is_empty()) {
                continue;
            }
            self.write_segment(self.decoded(segment, decoded), first, out);
            first = false;
        }
        !first
    }

    /// A segment without our escapes and its URL encoding, as far as the options say that it has any.
    #[inline]
    pub(super) fn decoded<'a>(&self, segment: Padded<'a>, buffer: &'a mut Vec<u8>) -> Padded<'a> {
        if self.options.escaped {
            buffer.clear();
            escape::unescape(segment.bytes(), buffer);
            if self.options.decodes_segments() && buffer.contains(&b'%') {
                *buffer = rewrite::decode_segment(buffer, &self.options, &mut Vec::new()).to_vec();
            }
            buffer[..].into()
        } else if self.options.decodes_segments() && segment.bytes().contains(&b'%') {
            rewrite::decode_segment(segment.bytes(), &self.options, buffer).into()
        } else {
            segment
        }
    }

    #[inline]
    pub(super) fn write_segment(&self, segment: Padded, first: bool, out: &mut Vec<u8>) {
        if !first {
            out.extend_from_slice(self.separator());
        }
        let start = out.len();
        escape::escape(segment, out);
        let decoded = self.options.escaped || self.options.decodes_segments();
        if decoded || out[start..] == self.root {
            self.disguise_separators(out, start);
        }
    }

    /// Without a backslash, the text of a list reads as any other path does, unless it is trimmed.
    #[inline(always)]
    pub fn may_differ_as_list(&self, path: Padded) -> bool {
        self.options.trim || path.places_of(*b"\\").next().is_some()
    }

    /// Appends the path that has these segments, whatever they hold. If that has a backslash, only
    /// the rules [`PathRules::for_lists`] read it.
    #[inline]
    pub fn join_segments<'s>(
        &self,
        segments: impl Iterator<Item = impl Into<Padded<'s>>>,
        out: &mut Vec<u8>,
    ) {
        for (index, segment) in segments.enumerate() {
            if index > 0 || (self.leading && (self.skips_lead || !self.options.keep_empty)) {
                self.write_separator(out);
            }
            self.write_any_segment(segment.into(), out);
        }
    }

    #[inline(always)]
    pub(super) fn write_separator(&self, out: &mut Vec<u8>) {
        match self.plain {
            Some(byte) => out.push(byte),
            None => out.extend_from_slice(self.separator()),
        }
    }

    /// Appends a segment that may hold the separator. That and the root have a byte in common.
    #[inline(always)]
    pub(super) fn write_any_segment(&self, segment: Padded, out: &mut Vec<u8>) {
        if !segment.copy_plain(Special { byte: self.root[0], ..Special::DEFAULT }, out) {
            let start = out.len();
            escape::escape(segment, out);
            self.disguise_separators(out, start);
        }
    }

    /// Escapes whatever in the segment at `start` would be taken for a separator or for the root.
    #[inline]
    fn disguise_separators(&self, out: &mut Vec<u8>, start: usize) {
        let (segment, first) = (&out[start..], self.separator()[0]);
        if segment.contains(&first) || segment == self.root {
            self.disguise(out, start);
        }
    }

    #[cold]
    fn disguise(&self, out: &mut Vec<u8>, start: usize) {
        let separator = self.separator();
        let mut segment = out.split_off(start);
        let (mut rest, len) = (0, segment.len());
        let mut is_root = segment == self.root;
        // With a separator behind it, since the end of a segment can be the start of a long one.
        segment.extend_from_slice(separator);
        while rest < len {
            let found =
                if is_root { 0 } else { self.separator.find(&segment[rest..]).unwrap_or(len) };
            let at = len.min(rest + found);
            out.extend_from_slice(&segment[rest..at]);
            if at < len {
                out.extend_from_slice(&escape::hex(segment[at]));
            }
            rest = at + if segment[at] == b'\\' { 2 } else { 1 };
            is_root = false;
        }
    }

    /// Applies the options that choose levels to the segments at `body` (none for the root), and
    /// leaves the key at `start`.
    pub(super) fn narrow(
        &self,
        out: &mut Vec<u8>,
        start: usize,
        mut body: Option<Range<usize>>,
        drop_last: bool,
    ) -> Result<bool, PathFault> {
        if drop_last {
            body = body.and_then(|body| self.without_last(out, body));
        }
        let holds = |Subtree { segments, levels }: &Subtree| {
            self.split(out, body.clone(), *levels).0.is_some_and(|top| out[top] == *segments)
        };
        if !self.subtrees.is_empty() && !self.subtrees.iter().any(holds) {
            return Ok(false);
        }
        if let Some(levels) = self.options.strip {
            body = self.split(out, body, levels).1;
        }
        let mut cut_off = None;
        if let Some(levels) = self.options.max_depth {
            (body, cut_off) = self.split(out, body, levels);
        }
        if self.top_level > 0 || body.as_ref().is_some_and(|body| body.len() >= MAX_LEVELS) {
            let levels = body.clone().map_or(0, |body| self.levels(&out[body]));
            if levels > MAX_LEVELS {
                return Err(PathFault::TooDeep);
            } else if levels < self.top_level {
                return Ok(false);
            }
        }
        match body {
            Some(body) => {
                let at = start + usize::from(self.leading);
                out.truncate(body.end);
                out.drain(at..body.start);
                if self.options.keep_empty {
                    self.mark_empty_top(out, at);
                }
            }
            None => {
                out.truncate(start);
                out.extend_from_slice(&self.root);
            }
        }
        out.extend(cut_off.map(|_| HIDDEN));
        Ok(true)
    }

    pub(super) fn mark_empty_top(&self, out: &mut Vec<u8>, body: usize) {
        // Only a path that is empty or has a separator at one end can have an empty top.
        let (text, separator) = (&out[body..], self.separator());
        if text.first().is_some_and(|&first| first != separator[0]) && !self.options.reverse {
            return;
        }
        if let Some(top) = self.split(out, Some(body..out.len()), 1).0.filter(Range::is_empty) {
            out.splice(top, EMPTY_SEGMENT.iter().copied());
        }
    }
}
