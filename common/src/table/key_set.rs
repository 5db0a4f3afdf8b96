//! A hash set of keys, built for look-ups in batches: each step of a batch starts to load what
//! the next step needs, so that cache misses overlap.
//!
//! Siblings share the start of their keys. An entry points to that start in a buffer of prefixes
//! and holds only the rest, which keeps a listing in a third of the memory.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use crate::simd::{HALF, Padded, prefetch};

const HEADER: usize = 16;

/// So many bytes of keys stay in the cache.
const CACHED: usize = 128 << 10;

/// A stretch of the prefix buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prefix {
    pub start: u32,
    pub len: u32,
}

impl Prefix {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// One key: `prefix`, then `name`.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub id: u32,
    pub prefix: Prefix,
    pub name: Padded<'a>,
}

impl Entry<'_> {
    #[inline(always)]
    pub fn is(&self, simd: impl Simd, key: Padded, prefixes: &[u8]) -> bool {
        let (shared, len) = (self.prefix.len as usize, key.len());
        let prefix = Padded::within(prefixes, self.prefix.range().start, self.prefix.range().end);
        len == shared + self.name.len()
            && key.slice(shared, len).matches(simd, self.name)
                & key.slice(0, shared).matches(simd, prefix)
    }
}

/// Entries one after the other, each found by its offset. None is at offset 0.
#[derive(Debug)]
pub struct Entries(Vec<u8>);

impl Entries {
    #[inline(always)]
    pub fn get(&self, offset: u32) -> Entry<'_> {
        let (header, rest) = self.0[offset as usize..].split_at(HEADER);
        let word = |index: usize| u32::from_le_bytes(header.as_chunks().0[index]);
        Entry {
            id: word(0),
            prefix: Prefix { start: word(1), len: word(2) },
            name: Padded::within(rest, 0, word(3) as usize),
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, offset: u32) {
        prefetch(&self.0, offset as usize);
        prefetch(&self.0, offset as usize + HEADER + HALF - 1);
    }

    /// Every entry with its offset, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (u32, Entry<'_>)> {
        let mut next = 1;
        std::iter::from_fn(move || {
            let offset = Some(next as u32).filter(|_| next < self.0.len())?;
            let entry = self.get(offset);
            next += HEADER + entry.name.bytes().len();
            Some((offset, entry))
        })
    }
}

/// Gives each key an id, counting from 0.
#[derive(Debug)]
pub struct KeySet {
    /// A hash in the high half and an entry's offset in the low one, or 0. Probed linearly, from
    /// the hash's top bits, so that growing reads and writes in order.
    slots: Vec<u64>,
    shift: u32,
    len: usize,
    entries: Entries,
}

impl Default for KeySet {
    fn default() -> Self {
        Self { slots: vec![0; 64], shift: 32 - 6, len: 0, entries: Entries(vec![0]) }
    }
}

impl KeySet {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn into_entries(self) -> Entries {
        self.entries
    }

    pub fn entry_bytes(&self) -> usize {
        self.entries.0.len()
    }

    /// The most that the slots take while `more` keys are added.
    pub fn slot_bytes(&self, more: usize) -> usize {
        size_of_val(&self.slots[..]) * if self.len + more > self.capacity() { 3 } else { 1 }
    }

    /// A set that fits the cache stays sparse, since there a collision costs more than a slot.
    fn capacity(&self) -> usize {
        if self.slots.len() < 1 << 16 { self.slots.len() / 4 } else { self.slots.len() / 10 * 7 }
    }

    /// The entries that have this hash.
    #[inline(always)]
    fn candidates(&self, hash: u32) -> impl Iterator<Item = u32> {
        let mut index = (hash >> self.shift) as usize;
        std::iter::from_fn(move || {
            loop {
                let slot = Some(self.slots[index]).filter(|&slot| slot != 0)?;
                index = (index + 1) & (self.slots.len() - 1);
                if (slot >> 32) as u32 == hash {
                    return Some(slot as u32);
                }
            }
        })
    }

    /// Starts to load the slot of a hash.
    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        prefetch(&self.slots, (hash >> self.shift) as usize);
    }

    /// Calls `visit` on the index of each hash, whose slot is being loaded, and on its likely entry.
    /// Later entries and their prefixes are loaded meanwhile.
    #[inline(always)]
    pub fn guess(
        &self,
        hashes: &[u32],
        prefixes: &[u8],
        mut visit: impl FnMut(usize, Option<Entry>),
    ) {
        const STEP: usize = 16;
        if self.entry_bytes() + prefixes.len() < CACHED {
            for (index, &hash) in hashes.iter().enumerate() {
                visit(index, self.candidates(hash).next().map(|offset| self.entries.get(offset)));
            }
            return;
        }
        let mut offsets = [0; 4 * STEP];
        for index in 0..hashes.len() + 2 * STEP {
            if let Some(&hash) = hashes.get(index) {
                offsets[index % (4 * STEP)] = self.candidates(hash).next().unwrap_or(0);
                self.entries.prefetch(offsets[index % (4 * STEP)]);
            }
            let entry = |index: usize| {
                Some(offsets[index % (4 * STEP)])
                    .filter(|&offset| offset != 0)
                    .map(|offset| self.entries.get(offset))
            };
            if let Some(entry) = entry(index.wrapping_sub(STEP)) {
                prefetch(prefixes, entry.prefix.start as usize);
                prefetch(
                    prefixes,
                    entry.prefix.start as usize + HALF.max(entry.prefix.len as usize) - 1,
                );
            }
            if let Some(due) = index.checked_sub(2 * STEP) {
                visit(due, entry(due));
            }
        }
    }

    #[inline(always)]
    pub fn find(&self, key: Padded, hash: u32, prefixes: &[u8]) -> Option<Entry<'_>> {
        for offset in self.candidates(hash) {
            let entry = self.entries.get(offset);
            if dispatch!(Level::new(), simd => entry.is(simd, key, prefixes)) {
                return Some(entry);
            }
        }
        None
    }

    /// Adds a key that is not there yet, and returns its id.
    #[inline]
    pub fn insert(&mut self, hash: u32, prefix: Prefix, name: &[u8]) -> u32 {
        if self.len == self.capacity() {
            self.grow();
        }
        let id = self.len as u32;
        self.len += 1;
        self.place(u64::from(hash) << 32 | self.entries.0.len() as u64);
        let header = [id, prefix.start, prefix.len, name.len() as u32].map(u32::to_le_bytes);
        self.entries.0.extend_from_slice(header.as_flattened());
        self.entries.0.extend_from_slice(name);
        id
    }

    #[inline]
    fn place(&mut self, slot: u64) {
        let mut index = (slot >> 32 >> self.shift) as usize;
        while self.slots[index] != 0 {
            index = (index + 1) & (self.slots.len() - 1);
        }
        self.slots[index] = slot;
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = vec![0; 2 * self.slots.len()];
        self.shift -= 1;
        for slot in std::mem::replace(&mut self.slots, doubled) {
            if slot != 0 {
                self.place(slot);
            }
        }
    }
}
