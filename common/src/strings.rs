//! Many byte strings in one buffer, so that a batch costs no allocation per record.

use crate::simd::{Padded, prefetch, prefetch_item};

/// A list of byte strings. The next one is built in [`Strings::open`], then closed.
#[derive(Clone, Debug)]
pub struct Strings {
    bytes: Vec<u8>,
    /// Where each string starts, then where the open one does.
    bounds: Vec<usize>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl Strings {
    /// No strings yet, with room for so many of so many bytes in all.
    pub fn with_capacity(len: usize, size: usize) -> Self {
        let mut strings = Self { bytes: Vec::with_capacity(size), ..Self::default() };
        strings.bounds.reserve(len);
        strings
    }

    /// The strings that start at these `bounds` of some bytes. The last bound is their end.
    pub fn from_parts(bytes: Vec<u8>, bounds: Vec<usize>) -> Self {
        debug_assert!(bounds.is_sorted() && bounds.last() == Some(&bytes.len()));
        Self { bytes, bounds }
    }

    /// The number of closed strings.
    #[inline]
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether no string is closed.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The string at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.bounds[index]..self.bounds[index + 1]]
    }

    /// The string at `index`, with the later ones as padding.
    #[inline]
    pub fn padded(&self, index: usize) -> Padded<'_> {
        Padded::within(&self.bytes, self.bounds[index], self.bounds[index + 1])
    }

    /// All strings, each with the later ones as padding.
    #[inline]
    pub fn all_padded(&self) -> Vec<Padded<'_>> {
        self.bounds
            .array_windows()
            .map(|&[start, end]| Padded::within(&self.bytes, start, end))
            .collect()
    }

    /// The strings at some scattered indexes, on their way into the cache. `None` gives an empty one.
    pub fn pick(&self, indexes: &[Option<usize>]) -> Vec<Padded<'_>> {
        indexes.iter().flatten().for_each(|&index| prefetch(&self.bounds, index));
        let string = |index: &Option<usize>| index.map_or(b""[..].into(), |it| self.padded(it));
        let strings: Vec<_> = indexes.iter().map(string).collect();
        for string in strings.iter().map(|it| it.bytes()) {
            [string.first(), string.last()].into_iter().flatten().for_each(prefetch_item);
        }
        strings
    }

    /// Whether any string has this byte.
    pub fn holds(&self, byte: u8) -> bool {
        memchr::memchr(byte, &self.bytes).is_some()
    }

    /// The last closed string.
    #[inline]
    pub fn last(&self) -> Option<&[u8]> {
        self.len().checked_sub(1).map(|index| self.get(index))
    }

    /// The strings, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bounds.windows(2).map(|bounds| &self.bytes[bounds[0]..bounds[1]])
    }

    /// The buffer to append the next string to. What it already holds must stay.
    #[inline]
    pub fn open(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }

    /// Makes a string of what was appended since the last one.
    #[inline]
    pub fn close(&mut self) {
        self.bounds.push(self.bytes.len());
    }

    /// Appends a whole string.
    #[inline]
    pub fn push(&mut self, string: &[u8]) {
        self.bytes.extend_from_slice(string);
        self.close();
    }

    /// The bytes of all strings.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Of sorted strings, how many are not above `last`.
    pub fn count_through(&self, last: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle) <= last { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// A list of the first `len` strings.
    pub fn copy_first(&self, len: usize) -> Self {
        Self {
            bytes: self.bytes[..self.bounds[len]].to_vec(),
            bounds: self.bounds[..=len].to_vec(),
        }
    }

    /// Moves the first `len` strings to a list of their own.
    pub fn take_first(&mut self, len: usize) -> Self {
        let first = self.copy_first(len);
        self.bytes.drain(..first.size());
        self.bounds.drain(..len);
        self.bounds.iter_mut().for_each(|bound| *bound -= first.size());
        first
    }

    /// Keeps the first `len` strings at most, and nothing of an open one.
    pub fn truncate(&mut self, len: usize) {
        self.bounds.truncate(len + 1);
        self.bytes.truncate(self.bounds[self.len()]);
    }
}
