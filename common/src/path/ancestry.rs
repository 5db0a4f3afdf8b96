//! The levels of a key, and the nodes above it.

use std::ops::Range;

use bstr::ByteSlice;

use super::rules::{HIDDEN, PathRules};
use crate::escape::JOIN;
use crate::simd::Padded;

/// The node above a key.
#[derive(Clone, Copy, Debug)]
pub struct Parent<'a> {
    /// Its key.
    pub key: &'a [u8],
    /// The length of that key and a separator, if the child's key starts with them; else 0.
    pub shared: usize,
}

impl PathRules {
    /// The number of segments that `body` joins.
    pub(super) fn levels(&self, body: &[u8]) -> usize {
        1 + match self.plain {
            Some(separator) => memchr::memchr_iter(separator, body).count(),
            None => self.separator.find_iter(body).count(),
        }
    }

    /// The top `levels` segments of `key[body]` and the others; `None` where there are none.
    pub(super) fn split(
        &self,
        key: &[u8],
        body: Option<Range<usize>>,
        levels: usize,
    ) -> (Option<Range<usize>>, Option<Range<usize>>) {
        let Some(range) = body.clone().filter(|_| levels > 0) else { return (None, body) };
        let text = &key[range.clone()];
        let on_the_left =
            if self.options.reverse { self.levels(text).saturating_sub(levels) } else { levels };
        let find = |nth: usize| match self.plain {
            Some(separator) => {
                Padded::within(key, range.start, range.end).places_of([separator]).nth(nth)
            }
            None => self.separator.find_iter(text).nth(nth),
        };
        let Some(at) = on_the_left.checked_sub(1).and_then(find) else { return (body, None) };
        let left = Some(range.start..range.start + at);
        let right = Some(range.start + at + self.separator().len()..range.end);
        if self.options.reverse { (right, left) } else { (left, right) }
    }

    /// All segments of `key[body]` but the deepest; `None` if that is the only one.
    #[inline]
    pub(super) fn without_last(&self, key: &[u8], body: Range<usize>) -> Option<Range<usize>> {
        let text = &key[body.clone()];
        if self.options.reverse {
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
        if let Some(separator) = self.plain.filter(|_| !self.options.reverse && self.top_level == 0)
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
            || self.lower_tops.iter().any(|top| key[start..] == *top)
        {
            return None;
        }
        let path = match self.without_last(key, body.min(key.len())..key.len()) {
            Some(rest) if !self.options.reverse => {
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

    /// Replaces the key that ends `text`, from `start` on, with its parent's, if it has one.
    #[inline]
    pub fn move_up(&self, text: &mut Vec<u8>, start: usize) -> bool {
        let mut rebuilt = Vec::new();
        match self.parent(&text[start..], &mut rebuilt).map(|parent| parent.key.len()) {
            None => return false,
            Some(len) if rebuilt.is_empty() => text.truncate(start + len),
            Some(_) => drop(text.splice(start.., rebuilt)),
        }
        true
    }

    /// Calls `visit` on a key, then on each wanted node above it. The key is used up.
    #[inline]
    pub fn walk_up<E>(
        &self,
        key: &mut Vec<u8>,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        visit(key)?;
        while self.move_up(key, 0) {
            visit(key)?;
        }
        Ok(())
    }

    /// Whether a key's path is `top` or lies below it.
    #[inline]
    pub fn is_within(&self, path: &[u8], top: &[u8]) -> bool {
        let separator = self.separator();
        let is_below = match self.options.reverse {
            false => path.strip_prefix(top).is_some_and(|rest| rest.starts_with(separator)),
            true => path.strip_suffix(top).is_some_and(|rest| rest.ends_with(separator)),
        };
        is_below || path == top || top == self.root
    }

    /// The level of a key's path; the root's is 0.
    #[inline]
    pub fn level(&self, path: &[u8]) -> usize {
        if path == self.root { 0 } else { self.levels(self.segments(path)) }
    }

    /// The node on this level that a key's path is at or below.
    #[inline]
    pub fn ancestor<'a>(&'a self, path: &'a [u8], level: usize) -> &'a [u8] {
        let body = (path != self.root).then_some(usize::from(self.leading)..path.len());
        match self.split(path, body, level).0 {
            None => &self.root,
            Some(top) if self.options.reverse => &path[top],
            Some(top) => &path[..top.end],
        }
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
