//! From a path as written to the key of its node, and from a key to its parent's.
//!
//! A key's path is its escaped segments joined by the separator. Splitting it from the left gives
//! those segments again, so different nodes never share a key.

mod rewrite;

use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use memchr::memmem::Finder;

use crate::escape::{self, EMPTY_SEGMENT, JOIN};
use crate::job::{Decode, PathFlags};
use crate::simd::{Awkward, Padded};
use crate::strings::Strings;
use crate::usage;

/// The longest path, in bytes.
const MAX_PATH: usize = 256 << 10;

/// The deepest level.
pub const MAX_LEVELS: usize = 1024;

/// Ends the key of a hidden child, which holds what `--max-depth` cut off its parent.
const HIDDEN: u8 = 0;

/// Why a path has no node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathFault {
    /// Longer than 256 KiB.
    TooLong,
    /// Deeper than [`MAX_LEVELS`].
    TooDeep,
}

/// A job's rules for paths.
#[derive(Clone, Debug)]
pub struct Paths {
    flags: PathFlags,
    /// Whether paths come with escapes, as in our own results.
    escaped: bool,
    /// Finds the separator in paths as written.
    written: Finder<'static>,
    /// Finds the separator in keys.
    separator: Finder<'static>,
    /// The separator, if it is one byte and a tidy path can be copied into its key.
    plain: Option<u8>,
    /// Whether keys start with the separator.
    leading: bool,
    root: Vec<u8>,
    /// The segments of `--under`, joined, and their number.
    under: Option<(Vec<u8>, usize)>,
    /// Nodes above this level are not wanted.
    top_level: usize,
    rewrites: bool,
    narrows: bool,
}

/// The node above a key.
#[derive(Clone, Copy, Debug)]
pub struct Parent<'a> {
    /// Its key.
    pub key: &'a [u8],
    /// The length of that key and a separator, if the child's key starts with them; else 0.
    pub shared: usize,
}

/// Buffers that [`Paths::write_key`] reuses.
#[derive(Debug, Default)]
pub struct Scratch {
    path: Vec<u8>,
    segment: Vec<u8>,
}

impl Paths {
    /// Checks the flags and prepares their rules.
    pub fn new(flags: &PathFlags, escaped: bool) -> Result<Self> {
        let text = flags.separator.as_deref().unwrap_or("/");
        // Such a separator could be found inside an escape.
        if text.is_empty()
            || text.starts_with(|first: char| first.is_ascii_alphanumeric())
            || text.contains(|any: char| any.is_ascii_control())
            || (text.contains('\\') && text != "\\")
        {
            usage!(
                "--separator {} cannot be used: give punctuation, such as / or ' > '",
                escape::quote(text.as_bytes())
            );
        }
        let separator = escape::escaped(text.as_bytes());
        let root =
            if text.trim_ascii().is_empty() { &separator[..] } else { separator.trim_ascii() };
        let mut paths = Self {
            flags: flags.clone(),
            escaped,
            written: Finder::new(if escaped { &separator[..] } else { text.as_bytes() })
                .into_owned(),
            separator: Finder::new(&separator).into_owned(),
            plain: (separator.len() == 1).then(|| separator[0]),
            leading: text == "/" && !flags.reverse,
            root: root.to_vec(),
            under: None,
            top_level: flags.min_depth.unwrap_or(0),
            rewrites: flags.request_line || flags.url || flags.lowercase || flags.decode.is_some(),
            narrows: flags.reverse
                || flags.keep_empty
                || flags.parent
                || flags.under.is_some()
                || flags.strip.or(flags.max_depth).or(flags.min_depth).is_some(),
        };
        if let Some(under) = &flags.under {
            paths.keep_only(under);
        }
        if flags.max_depth.is_some_and(|deepest| deepest < paths.top_level) {
            usage!(
                "--max-depth is above --min-depth or --under, which leaves no rows; depths count from the root"
            );
        }
        Ok(paths)
    }

    /// `--under` names a node as results print it, so it is not decoded again.
    fn keep_only(&mut self, under: &str) {
        let under = if self.flags.lowercase { under.to_lowercase() } else { under.to_owned() };
        let text = self.flags.separator.as_deref().unwrap_or("/");
        let under = under.strip_prefix(text).unwrap_or(&under);
        let under = under.strip_suffix(text).unwrap_or(under);
        let segments =
            under.split(text).filter(|segment| self.flags.keep_empty || !segment.is_empty());
        let (mut joined, mut levels) = (Vec::new(), 0_usize);
        for segment in segments {
            self.write_segment(segment.as_bytes().into(), levels == 0, &mut joined);
            levels += 1;
        }
        if !under.is_empty() && levels > 0 {
            self.top_level =
                self.top_level.max(levels.saturating_sub(self.flags.strip.unwrap_or(0)));
            self.under = Some((joined, levels));
        }
    }

    /// The path of the topmost node that is wanted, as it stands in keys before `--strip`.
    pub fn top(&self) -> Vec<u8> {
        let Some((joined, _)) = &self.under else { return self.root.clone() };
        let mut top = [if self.leading { b"/" } else { &b""[..] }, joined].concat();
        self.mark_empty_top(&mut top, usize::from(self.leading));
        top
    }

    /// The separator as it stands in keys.
    pub fn separator(&self) -> &[u8] {
        self.separator.needle()
    }

    /// The separator as it stands in records.
    pub fn written_separator(&self) -> &[u8] {
        self.written.needle()
    }

    /// The root's key.
    pub fn root(&self) -> &[u8] {
        &self.root
    }

    /// Whether a key belongs to no row, and only passes its values up.
    #[inline]
    pub fn is_hidden(key: &[u8]) -> bool {
        key.last() == Some(&HIDDEN)
    }

    /// Whether a path that is spelled like a key with no backslash has that key.
    pub fn keeps_keys(&self) -> bool {
        self.plain.is_some() && !self.rewrites && !self.narrows
    }

    /// Appends the key of the node that a record counts on, and says whether there is one: if not,
    /// what was appended is to be dropped. `--parent` does not move a `directory`.
    #[inline(always)]
    pub fn write_key(
        &self,
        path: Padded,
        directory: bool,
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) -> Result<bool, PathFault> {
        if path.bytes().len() > MAX_PATH {
            return Err(PathFault::TooLong);
        }
        let path = if self.rewrites {
            rewrite::rewrite(path, &self.flags, &mut scratch.path)
        } else {
            path
        };
        let start = out.len();
        if self.leading {
            out.push(b'/');
        }
        let body = out.len();
        let has_segments = self.copy_tidy(path, out)
            || self.write_segments(path.bytes(), &mut scratch.segment, out);
        if !self.narrows && has_segments && out.len() - body <= MAX_LEVELS {
            return Ok(true);
        }
        let stays = directory || !self.flags.parent;
        let ends_open = self.flags.parent
            && match self.flags.reverse {
                false => path.bytes().ends_with(self.written_separator()),
                true => path.bytes().starts_with(self.written_separator()),
            };
        // A closing separator has left an empty segment to drop only if those are kept.
        let drop_last = if ends_open { self.flags.keep_empty } else { !stays };
        self.narrow(out, start, has_segments.then_some(body..out.len()), drop_last)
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
        let skipped = usize::from(*first == separator && !self.flags.keep_empty);
        let percent = if self.flags.decode == Some(Decode::Percent) { b'%' } else { b'\\' };
        let awkward = Awkward { byte: percent, doubled: separator, ..Awkward::NONE };
        path.slice(skipped, bytes.len()).copy_plain(awkward, out)
    }

    /// Appends the segments of any path, and says whether it has some.
    fn write_segments(&self, bytes: &[u8], decoded: &mut Vec<u8>, out: &mut Vec<u8>) -> bool {
        let path = Padded::from(bytes);
        let (mut start, mut first) = (0, true);
        for end in self.written.find_iter(bytes).chain([bytes.len()]) {
            let mut segment = path.slice(start, end);
            start = end + self.written_separator().len();
            if segment.bytes().is_empty() && (!self.flags.keep_empty || bytes.is_empty()) {
                continue;
            }
            if self.escaped {
                decoded.clear();
                escape::unescape(segment.bytes(), decoded);
                segment = decoded[..].into();
            } else if self.flags.decode == Some(Decode::Percent) && segment.bytes().contains(&b'%')
            {
                segment =
                    rewrite::decode_segment(segment.bytes(), self.flags.lowercase, decoded).into();
            }
            self.write_segment(segment, first, out);
            first = false;
        }
        !first
    }

    #[inline]
    fn write_segment(&self, segment: Padded, first: bool, out: &mut Vec<u8>) {
        if !first {
            out.extend_from_slice(self.separator());
        }
        let start = out.len();
        escape::escape(segment, out);
        let decoded = self.escaped || self.flags.decode == Some(Decode::Percent);
        if decoded || out[start..] == self.root {
            self.disguise_separators(out, start);
        }
    }

    /// Escapes whatever in the segment at `start` would be taken for a separator or for the root.
    fn disguise_separators(&self, out: &mut Vec<u8>, start: usize) {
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
    fn narrow(
        &self,
        out: &mut Vec<u8>,
        start: usize,
        mut body: Option<Range<usize>>,
        drop_last: bool,
    ) -> Result<bool, PathFault> {
        if drop_last {
            body = body.and_then(|body| self.without_last(out, body));
        }
        if let Some((under, levels)) = &self.under {
            let top = self.split(out, body.clone(), *levels).0;
            if top.is_none_or(|top| out[top] != *under) {
                return Ok(false);
            }
        }
        if let Some(levels) = self.flags.strip {
            body = self.split(out, body, levels).1;
        }
        let mut cut_off = None;
        if let Some(levels) = self.flags.max_depth {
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
                if self.flags.keep_empty {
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

    fn mark_empty_top(&self, out: &mut Vec<u8>, body: usize) {
        if let Some(top) = self.split(out, Some(body..out.len()), 1).0.filter(Range::is_empty) {
            out.splice(top, EMPTY_SEGMENT.iter().copied());
        }
    }

    /// The number of segments that `body` joins.
    fn levels(&self, body: &[u8]) -> usize {
        1 + match self.plain {
            Some(separator) => memchr::memchr_iter(separator, body).count(),
            None => self.separator.find_iter(body).count(),
        }
    }

    /// The top `levels` segments of `key[body]` and the others; `None` where there are none.
    fn split(
        &self,
        key: &[u8],
        body: Option<Range<usize>>,
        levels: usize,
    ) -> (Option<Range<usize>>, Option<Range<usize>>) {
        let Some(range) = body.clone().filter(|_| levels > 0) else { return (None, body) };
        let text = &key[range.clone()];
        let on_the_left =
            if self.flags.reverse { self.levels(text).saturating_sub(levels) } else { levels };
        let Some(at) =
            on_the_left.checked_sub(1).and_then(|nth| self.separator.find_iter(text).nth(nth))
        else {
            return (body, None);
        };
        let left = Some(range.start..range.start + at);
        let right = Some(range.start + at + self.separator().len()..range.end);
        if self.flags.reverse { (right, left) } else { (left, right) }
    }

    /// All segments of `key[body]` but the deepest; `None` if that is the only one.
    #[inline]
    fn without_last(&self, key: &[u8], body: Range<usize>) -> Option<Range<usize>> {
        let text = &key[body.clone()];
        if self.flags.reverse {
            return Some(
                body.start + self.separator.find(text)? + self.separator().len()..body.end,
            );
        }
        let at = match self.plain {
            Some(separator) => text.rfind_byte(separator),
            None => self.separator.find_iter(text).last(),
        };
        Some(body.start..body.start + at?)
    }

    /// The wanted node above `key`, which may start with groups.
    #[inline]
    pub fn parent<'a>(&self, key: &'a [u8], scratch: &'a mut Vec<u8>) -> Option<Parent<'a>> {
        if let Some(key) = key.strip_suffix(&[HIDDEN]) {
            return Some(Parent { key, shared: 0 });
        }
        if let Some(separator) = self.plain.filter(|_| !self.flags.reverse && self.top_level == 0)
            && let Some(at) = memchr::memrchr2(separator, JOIN, key)
            && key[at] == separator
            && key[..at].last().is_some_and(|&before| before != JOIN)
        {
            return Some(Parent { key: &key[..at], shared: at + 1 });
        }
        let start = path_start(key);
        let body = start + usize::from(self.leading);
        if key[start..] == self.root
            || (self.top_level > 0 && self.levels(key.get(body..)?) <= self.top_level)
        {
            return None;
        }
        let path = match self.without_last(key, body.min(key.len())..key.len()) {
            Some(rest) if !self.flags.reverse => {
                return Some(Parent {
                    key: &key[..rest.end],
                    shared: rest.end + self.separator().len(),
                });
            }
            Some(rest) => &key[rest],
            None => &self.root,
        };
        scratch.clear();
        scratch.extend_from_slice(&key[..start]);
        scratch.extend_from_slice(path);
        Some(Parent { key: scratch, shared: 0 })
    }

    /// The level of a key's path; the root's is 0.
    pub fn level(&self, path: &[u8]) -> usize {
        if path == self.root { 0 } else { self.levels(self.segments(path)) }
    }

    /// A key's path without the separator that leads it.
    pub fn segments<'a>(&self, path: &'a [u8]) -> &'a [u8] {
        path.strip_prefix(b"/").filter(|_| self.leading).unwrap_or(path)
    }

    /// The deepest segment of a key's path.
    pub fn name<'a>(&self, path: &'a [u8]) -> &'a [u8] {
        let body = self.segments(path);
        let others = self.levels(body) - 1;
        self.split(body, Some(0..body.len()), others).1.map_or(body, |name| &body[name])
    }
}

/// Where the path starts in a key, behind its groups.
#[inline]
pub fn path_start(key: &[u8]) -> usize {
    key.rfind_byte(JOIN).map_or(0, |at| at + 1)
}

/// Lists the nodes that a key counts on.
#[derive(Debug, Default)]
pub struct Chain {
    nodes: Strings,
    rebuilt: Vec<u8>,
    child: Vec<u8>,
}

impl Chain {
    /// The key itself, then each wanted node above it.
    pub fn climb(&mut self, paths: &Paths, key: &[u8]) -> &Strings {
        self.nodes.truncate(0);
        self.nodes.push(key);
        key.clone_into(&mut self.child);
        while let Some(parent) = paths.parent(&self.child, &mut self.rebuilt) {
            self.nodes.push(parent.key);
            self.nodes.get(self.nodes.len() - 1).clone_into(&mut self.child);
        }
        &self.nodes
    }
}
