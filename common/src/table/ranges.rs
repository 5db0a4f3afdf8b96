//! Finds out which of many ranges each key lies in, with no branch that is hard to predict.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x32};

use crate::simd::{HALF, Padded};

/// So many searches go on side by side, since each step of one has to wait for the step before.
const LANES: usize = 8;

/// The start of a key, padded with zeros.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Head([u8; HALF]);

impl Head {
    #[inline(always)]
    fn of(simd: impl Simd, key: Padded) -> Self {
        let len = key.len().min(HALF);
        let Some(window) = key.window(0) else {
            let mut head = [0; HALF];
            head[..len].copy_from_slice(&key.bytes()[..len]);
            return Self(head);
        };
        let places = u8x32::load_array_ref(simd, &std::array::from_fn(|at| at as u8));
        let bytes = u8x32::load_array_ref(simd, window);
        Self(places.simd_lt(len as u8).select(bytes, u8x32::splat(simd, 0)).to_array())
    }
}

/// Ranges that together hold all keys. Each reaches up to the start of the next.
pub struct Ranges {
    starts: Vec<Vec<u8>>,
    heads: Vec<Head>,
}

impl Ranges {
    /// A range from the empty key on, and one from each cut. No cut may hold a zero.
    pub fn new(mut cuts: Vec<Vec<u8>>) -> Self {
        cuts.push(Vec::new());
        cuts.sort_unstable();
        cuts.dedup();
        let heads = dispatch!(crate::simd::level(), simd => {
            cuts.iter().map(|cut| Head::of(simd, cut[..].into())).collect()
        });
        Self { starts: cuts, heads }
    }

    /// The first key of each range.
    pub fn starts(&self) -> &[Vec<u8>] {
        &self.starts
    }

    /// The range of each key. A zero that ends a key makes no difference.
    pub fn find(&self, keys: &[Padded]) -> Vec<usize> {
        let mut found = Vec::with_capacity(keys.len());
        dispatch!(crate::simd::level(), simd => {
            for keys in keys.chunks(LANES) {
                found.extend_from_slice(&self.search(simd, keys)[..keys.len()]);
            }
        });
        found
    }

    /// A binary search for each of a few keys.
    #[inline(always)]
    fn search(&self, simd: impl Simd, keys: &[Padded]) -> [usize; LANES] {
        let key = |lane: usize| keys[lane.min(keys.len() - 1)];
        let mut heads = [Head([0; HALF]); LANES];
        for (lane, head) in heads.iter_mut().enumerate() {
            *head = Head::of(simd, key(lane));
        }
        let (mut firsts, mut candidates) = ([0; LANES], self.heads.len());
        while candidates > 1 {
            let half = candidates / 2;
            for (lane, first) in firsts.iter_mut().enumerate() {
                let middle = *first + half;
                let ours = u8x32::load_array_ref(simd, &heads[lane].0);
                let theirs = u8x32::load_array_ref(simd, &self.heads[middle].0);
                let is_before = match ours.simd_ne(theirs).to_bitmask() {
                    0 => self.is_before(key(lane).bytes(), middle),
                    differing => {
                        ours.simd_lt(theirs).to_bitmask() & differing.isolate_lowest_one() != 0
                    }
                };
                *first = std::hint::select_unpredictable(is_before, *first, middle);
            }
            candidates -= half;
        }
        firsts
    }

    #[cold]
    fn is_before(&self, key: &[u8], range: usize) -> bool {
        key < &self.starts[range][..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::Strings;

    #[test]
    fn finds_what_a_plain_search_does() {
        let mut keys = Strings::default();
        for shared in [0, 1, 30, 31, 32, 33, 130] {
            for tail in ["", "/", "/a", "/a-", "b", "é"] {
                keys.push(["x".repeat(shared).as_str(), tail].concat().as_bytes());
            }
        }
        let padded: Vec<_> = keys.all_padded();
        for step in 1..keys.len() {
            let ranges = Ranges::new(keys.iter().step_by(step).map(<[u8]>::to_vec).collect());
            let plain = |key: &[u8]| ranges.starts.partition_point(|start| &start[..] <= key) - 1;
            assert_eq!(ranges.find(&padded), keys.iter().map(plain).collect::<Vec<_>>());
        }
    }
}
