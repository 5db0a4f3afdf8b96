//! A hash set of keys, built for look-ups in batches. A look-up reads a bucket, an entry and a prefix,
//! and each may miss the cache, so it goes in [stages](crate::stages).
//!
//! Siblings share the start of their keys. An entry points to that start in a buffer of prefixes
//! and holds only the rest, which keeps a listing in a third of the memory.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};
use foldhash::fast::RandomState;

use crate::simd::{HALF, Padded, prefetch};
use crate::stages::steps;

const HEADER: usize = 16;

/// The entries of a bucket.
const PLACES: usize = 7;

/// The keys that each stage of a look-up takes at once.
const GROUP: usize = 8;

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

    #[inline(always)]
    pub fn prefetch(self, prefixes: &[u8]) {
        prefetch(prefixes, self.start as usize);
        prefetch(prefixes, self.start as usize + HALF.max(self.len as usize) - 1);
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
            let offset = (next < self.0.len()).then_some(next as u32)?;
            let entry = self.get(offset);
            next += HEADER + entry.name.bytes().len();
            Some((offset, entry))
        })
    }
}

/// Hashes keys, never to the 0 that free places hold.
#[derive(Default)]
pub struct KeyHasher(RandomState);

impl KeyHasher {
    /// Reads a key of the usual length 64 bytes at a time, the last ones twice if need be, since a
    /// branch on that length would be mispredicted for most keys.
    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.0.build_hasher();
        if let len @ 16..=128 = key.len() {
            for start in [0, 64] {
                if start >= len {
                    break;
                }
                for offset in [0, 16, 32, 48] {
                    let bytes = key[(start + offset).min(len - 16)..].first_chunk();
                    hasher.write_u128(u128::from_le_bytes(*bytes.unwrap_or(&[0; 16])));
                }
            }
            hasher.write_usize(len);
        } else {
            hasher.write(key);
        }
        (hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32 | 1
    }
}

/// One line of the cache. A look-up compares all its hashes at once, so it has no branch that is
/// hard to predict.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Bucket {
    /// With one to spare, which fills a vector.
    hashes: [u32; PLACES + 1],
    offsets: [u32; PLACES],
    len: u32,
}

impl Bucket {
    /// A bit for each place that has this hash.
    #[inline(always)]
    fn places_of(&self, hash: u32) -> u64 {
        dispatch!(Level::baseline(), simd => {
            u32x8::load_array_ref(simd, &self.hashes).simd_eq(hash).to_bitmask()
        })
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.len as usize >= PLACES
    }
}

/// Gives each key an id, counting from 0.
#[derive(Debug)]
pub struct KeySet {
    /// A hash's top bits choose its bucket, so that growing reads and writes in order. What a full
    /// bucket cannot take goes to the next.
    buckets: Vec<Bucket>,
    shift: u32,
    len: usize,
    entries: Entries,
}

impl Default for KeySet {
    fn default() -> Self {
        let buckets = vec![Bucket::default(); 8];
        Self { buckets, shift: 32 - 3, len: 0, entries: Entries(vec![0]) }
    }
}

impl KeySet {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    pub fn into_entries(self) -> Entries {
        self.entries
    }

    pub fn entry_bytes(&self) -> usize {
        self.entries.0.len()
    }

    /// The most that the buckets take while `more` keys are added.
    pub fn bucket_bytes(&self, more: usize) -> usize {
        size_of_val(&self.buckets[..]) * if self.len + more > self.capacity() { 3 } else { 1 }
    }

    fn capacity(&self) -> usize {
        self.buckets.len() * PLACES * 3 / 4
    }

    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        (hash >> self.shift) as usize
    }

    /// The offset of the first entry that has this hash and `fits`, or 0.
    #[inline(always)]
    fn search(&self, hash: u32, mut fits: impl FnMut(u32) -> bool) -> u32 {
        let mut index = self.home(hash);
        loop {
            let bucket = &self.buckets[index];
            let mut places = bucket.places_of(hash);
            while places != 0 {
                let offset = bucket.offsets[places.trailing_zeros() as usize];
                if fits(offset) {
                    return offset;
                }
                places &= places - 1;
            }
            if !bucket.is_full() {
                return 0;
            }
            index = (index + 1) & (self.buckets.len() - 1);
        }
    }

    /// Calls `found` on the index and the entry of nearly every key that is here: it tries only the
    /// first entry that has the key's hash. Returns the hashes.
    #[inline(always)]
    pub fn recognize(
        &self,
        hasher: &KeyHasher,
        keys: &[Padded],
        prefixes: &[u8],
        mut found: impl FnMut(usize, Entry),
    ) -> Vec<u32> {
        let [mut hashes, mut offsets] = [(); 2].map(|()| Vec::with_capacity(keys.len()));
        dispatch!(crate::simd::level(), simd => {
            for [to_hash, to_search, to_follow, to_compare] in steps(keys.len(), GROUP) {
                for key in &keys[to_hash.clone()] {
                    hashes.push(hasher.hash(key.bytes()));
                }
                hashes[to_hash].iter().for_each(|&hash| prefetch(&self.buckets, self.home(hash)));

                for &hash in &hashes[to_search.clone()] {
                    offsets.push(self.search(hash, |_| true));
                }
                offsets[to_search].iter().for_each(|&offset| self.entries.prefetch(offset));

                for at in to_compare {
                    if let offset @ 1.. = offsets[at]
                        && let entry = self.entries.get(offset)
                        && entry.is(simd, keys[at], prefixes)
                    {
                        found(at, entry);
                    }
                }
                for &offset in offsets[to_follow].iter().filter(|&&offset| offset != 0) {
                    self.entries.get(offset).prefix.prefetch(prefixes);
                }
            }
        });
        hashes
    }

    #[inline(always)]
    pub fn find(&self, key: Padded, hash: u32, prefixes: &[u8]) -> Option<Entry<'_>> {
        let fits = |offset| dispatch!(crate::simd::level(), simd => self.entries.get(offset).is(simd, key, prefixes));
        Some(self.search(hash, fits))
            .filter(|&offset| offset != 0)
            .map(|offset| self.entries.get(offset))
    }

    /// Adds a key that is not there yet, and returns its id.
    #[inline]
    pub fn insert(&mut self, hash: u32, prefix: Prefix, name: &[u8]) -> u32 {
        if self.len == self.capacity() {
            self.grow();
        }
        let id = self.len as u32;
        self.len += 1;
        self.place(hash, self.entries.0.len() as u32);
        let header = [id, prefix.start, prefix.len, name.len() as u32].map(u32::to_le_bytes);
        self.entries.0.extend_from_slice(header.as_flattened());
        self.entries.0.extend_from_slice(name);
        id
    }

    #[inline(always)]
    fn place(&mut self, hash: u32, offset: u32) {
        let mut index = self.home(hash);
        while self.buckets[index].is_full() {
            index = (index + 1) & (self.buckets.len() - 1);
        }
        let bucket = &mut self.buckets[index];
        let free = bucket.len as usize;
        (bucket.hashes[free], bucket.offsets[free]) = (hash, offset);
        bucket.len += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = vec![Bucket::default(); 2 * self.buckets.len()];
        self.shift -= 1;
        for bucket in &std::mem::replace(&mut self.buckets, doubled) {
            for (&hash, &offset) in bucket.hashes.iter().zip(&bucket.offsets[..bucket.len as usize])
            {
                self.place(hash, offset);
            }
        }
    }
}
