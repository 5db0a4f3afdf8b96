//! Remembers the ids of keys that came lately, unless they are long. Where a few keys are very busy,
//! that spares most look-ups in the table, which each follow three pointers where this follows none.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64, u32x16};
use pathroll_common::simd::{Padded, STRIDE, level, prefetch_item};
use pathroll_common::stages::steps;
use pathroll_common::table::{BATCH, Table, UNKNOWN};

use super::misses::Misses;

const SLOTS: usize = 1 << 14;

/// The keys that each stage of a look-up takes at once.
const GROUP: usize = 32;

/// The bytes of a slot. It holds a key, any bytes up to `LONGEST`, the key's length, and its id.
const WIDTH: usize = 2 * STRIDE;
const LONGEST: usize = ID_START - 1;
const ID_START: usize = WIDTH - size_of::<u32>();

/// After so many keys it shows whether remembering pays. Fewer are not worth the memory.
const TRIAL: usize = 1 << 16;

/// If it does not pay, so many keys go straight to the table.
const PAUSE: usize = 32 * TRIAL;

/// From `WIDTH - len` on, this is a mask that keeps `len` bytes.
static MASKS: [[u8; WIDTH]; 2] = [[u8::MAX; WIDTH], [0; WIDTH]];

/// Odd numbers with no pattern, one for each word of a slot.
const FACTORS: [[u32; STRIDE / 4]; 2] = {
    let (mut factors, mut nth) = ([[0; STRIDE / 4]; 2], 0);
    while nth < WIDTH / 4 {
        factors.as_flattened_mut()[nth] = 0x9e37_79b9_u32.wrapping_pow(nth as u32 + 1);
        nth += 1;
    }
    factors
};

#[derive(Clone, Copy)]
#[repr(align(128))]
struct Slot([u8; WIDTH]);

/// What one thread remembers of one table. Each key has one slot, which the last to come takes.
pub struct RecentKeys {
    slots: Vec<Slot>,
    table: Option<u64>,
    pause: usize,
    /// The keys of this trial so far, and those of them that were not remembered.
    keys: usize,
    misses: usize,
}

impl Default for RecentKeys {
    fn default() -> Self {
        Self::paused(TRIAL)
    }
}

impl RecentKeys {
    fn paused(pause: usize) -> Self {
        Self { slots: Vec::new(), table: None, pause, keys: 0, misses: 0 }
    }

    /// Does what [`Table::recognize`] does.
    pub fn recognize(&mut self, table: &Table, keys: &[Padded], ids: &mut [u32]) {
        if self.pause > 0 {
            self.pause = self.pause.saturating_sub(keys.len());
            return table.recognize(keys, ids);
        } else if self.table.replace(table.serial()) != Some(table.serial()) {
            self.slots.clear();
            self.slots.resize(SLOTS, Slot([u8::MAX; WIDTH]));
        }
        self.keys += keys.len();
        self.misses += dispatch!(level(), simd => self.look_up(simd, table, keys, ids));
        if self.keys >= TRIAL && 2 * self.misses > self.keys {
            *self = Self::paused(PAUSE);
        } else if self.keys >= TRIAL {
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
        let (slots, mut places) = (&mut self.slots[..SLOTS], [0; BATCH]);
        let mut misses = Misses::among(keys.len());
        for [to_place, to_compare] in steps(keys.len(), GROUP) {
            for (place, &key) in places[to_place.clone()].iter_mut().zip(&keys[to_place.clone()]) {
                *place = place_of(simd, key);
            }
            for &place in &places[to_place] {
                slots[place as usize % SLOTS].0.iter().step_by(STRIDE).for_each(prefetch_item);
            }
            for at in to_compare {
                let slot = &slots[places[at] as usize % SLOTS];
                ids[at] = slot.id();
                misses.note(at, !slot.holds(simd, keys[at]));
            }
        }

        let missed = misses.pick(keys);
        let mut found = vec![UNKNOWN; missed.len()];
        table.recognize(&missed, &mut found);
        for (at, id) in misses.fill(ids, found) {
            slots[places[at] as usize].remember(keys[at], id);
        }
        missed.len()
    }
}

impl Slot {
    #[inline(always)]
    fn id(&self) -> u32 {
        u32::from_le_bytes(self.0.as_chunks().0[ID_START / 4])
    }

    /// Takes a key, if it fits.
    #[inline(always)]
    fn remember(&mut self, key: Padded, id: u32) {
        if let Some(window) = key.window(0).filter(|_| key.len() <= LONGEST) {
            self.0 = *window;
            self.0[LONGEST] = key.len() as u8;
            self.0[ID_START..].copy_from_slice(&id.to_le_bytes());
        }
    }

    /// Has no branch, which could not be predicted.
    #[inline(always)]
    fn holds(&self, simd: impl Simd, key: Padded) -> bool {
        let ((bytes, masks), known) = (with_masks(simd, key), halves(simd, &self.0));
        let differing = ((bytes[0] ^ known[0]) & masks[0]) | ((bytes[1] ^ known[1]) & masks[1]);
        let fits = key.window::<WIDTH>(0).is_some() & (key.len() <= LONGEST);
        fits & (usize::from(self.0[LONGEST]) == key.len()) & differing.simd_eq(0).all_true()
    }
}

#[inline(always)]
fn halves<S: Simd>(simd: S, bytes: &[u8]) -> [u8x64<S>; 2] {
    [u8x64::from_slice(simd, &bytes[..STRIDE]), u8x64::from_slice(simd, &bytes[STRIDE..WIDTH])]
}

/// The bytes from a key's start on, and masks that keep as much of the key as a slot can hold.
#[inline(always)]
fn with_masks<S: Simd>(simd: S, key: Padded) -> ([u8x64<S>; 2], [u8x64<S>; 2]) {
    let masks = &MASKS.as_flattened()[WIDTH - key.len().min(LONGEST)..];
    (halves(simd, key.window(0).unwrap_or(&[0; WIDTH])), halves(simd, masks))
}

/// The hash may be weak: keys that share a slot only miss more often.
#[inline(always)]
fn place_of<S: Simd>(simd: S, key: Padded) -> u32 {
    let (bytes, masks) = with_masks(simd, key);
    let mut sums = u32x16::splat(simd, 0);
    for half in 0..2 {
        let words: u32x16<S> = (bytes[half] & masks[half]).bitcast();
        sums += words * u32x16::load_array_ref(simd, &FACTORS[half]);
    }
    sums.reduce_sum() >> (u32::BITS - SLOTS.ilog2())
}
