//! Remembers the ids of short keys that came lately. Where a few keys are very busy, that spares
//! most look-ups in the table, which each read four lines of the cache where this reads one.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64, u32x16};
use pathroll_common::simd::{Padded, STRIDE, level, prefetch};
use pathroll_common::stages::steps;
use pathroll_common::table::{Table, UNKNOWN};

use super::misses::Misses;

const LINES: usize = 1 << 14;

/// The keys that each stage of a look-up takes at once.
const GROUP: usize = 32;

/// A line holds a key, then its length in every byte up to here, and then its id.
const ID_START: usize = STRIDE - size_of::<u32>();

/// After so many keys it shows whether remembering pays. Fewer are not worth the memory.
const TRIAL: usize = 1 << 16;

/// If it does not pay, so many keys go straight to the table.
const PAUSE: usize = 32 * TRIAL;

/// Odd numbers with no pattern, one for each word of a line.
const FACTORS: [u32; STRIDE / 4] = {
    let (mut factors, mut nth) = ([0; STRIDE / 4], 0);
    while nth < factors.len() {
        factors[nth] = 0x9e37_79b9_u32.wrapping_pow(nth as u32 + 1);
        nth += 1;
    }
    factors
};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; STRIDE]);

/// What one thread remembers of one table. Each key has one place, which the last to come takes.
pub struct RecentKeys {
    lines: Vec<Line>,
    table: Option<u64>,
    pause: usize,
    /// The keys of this trial so far, and those of them that were not remembered.
    keys: usize,
    misses: usize,
}

impl Default for RecentKeys {
    fn default() -> Self {
        Self { lines: Vec::new(), table: None, pause: TRIAL, keys: 0, misses: 0 }
    }
}

impl RecentKeys {
    /// Does what [`Table::recognize`] does.
    pub fn recognize(&mut self, table: &Table, keys: &[Padded], ids: &mut [u32]) {
        if self.pause > 0 {
            self.pause = self.pause.saturating_sub(keys.len());
            return table.recognize(keys, ids);
        } else if self.table.replace(table.serial()) != Some(table.serial()) {
            self.lines = vec![Line([u8::MAX; STRIDE]); LINES];
        }
        self.keys += keys.len();
        self.misses += dispatch!(level(), simd => self.look_up(simd, table, keys, ids));
        if self.keys >= TRIAL {
            self.pause = if 2 * self.misses > self.keys { PAUSE } else { 0 };
            (self.keys, self.misses) = (0, 0);
        }
    }

    /// Returns how many keys it had to ask the table for.
    #[inline(always)]
    fn look_up(
        &mut self,
        simd: impl Simd,
        table: &Table,
        keys: &[Padded],
        ids: &mut [u32],
    ) -> usize {
        let (lines, mut places) = (&mut self.lines[..LINES], Vec::with_capacity(keys.len()));
        let mut misses = Misses::among(keys.len());
        for [to_place, to_compare] in steps(keys.len(), GROUP) {
            for &key in &keys[to_place.clone()] {
                places.push(place_of(simd, image(simd, key).0) as u32);
            }
            places[to_place].iter().for_each(|&place| prefetch(lines, place as usize));
            for at in to_compare {
                let ((image, fits), Line(line)) =
                    (image(simd, keys[at]), &lines[places[at] as usize % LINES]);
                let differing = image.simd_ne(u8x64::load_array_ref(simd, line)).to_bitmask();
                ids[at] = u32::from_le_bytes(line.as_chunks().0[ID_START / 4]);
                misses.note(at, !fits | (differing << (STRIDE - ID_START) != 0));
            }
        }

        let missed = misses.pick(keys);
        let mut found = vec![UNKNOWN; missed.len()];
        table.recognize(&missed, &mut found);
        for (at, id) in misses.fill(ids, found) {
            if let (image, true) = image(simd, keys[at]) {
                let Line(line) = &mut lines[places[at] as usize];
                *line = image.to_array();
                line[ID_START..].copy_from_slice(&id.to_le_bytes());
            }
        }
        missed.len()
    }
}

/// A key as it stands in a line, and whether that is all of it.
#[inline(always)]
fn image<S: Simd>(simd: S, key: Padded) -> (u8x64<S>, bool) {
    let (window, len) = (key.window(0), u8x64::splat(simd, key.len() as u8));
    let bytes = u8x64::load_array_ref(simd, window.unwrap_or(&[0; STRIDE]));
    let image = u8x64::from_fn(simd, |at| at as u8).simd_lt(len).select(bytes, len);
    (image, window.is_some() & (key.len() < ID_START))
}

/// The hash may be weak: keys that share a place only miss more often.
#[inline(always)]
fn place_of<S: Simd>(simd: S, image: u8x64<S>) -> usize {
    let products = image.bitcast::<u32x16<S>>() * u32x16::load_array_ref(simd, &FACTORS);
    (products.reduce_sum() >> (u32::BITS - LINES.ilog2())) as usize
}
