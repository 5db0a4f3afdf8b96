//! Finds the bytes that give a text its structure, 64 bytes at a time.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};
use pathroll_common::simd::{Padded, STRIDE};

/// About so many marks are found at once, in a loop that has almost no branches.
const ROOM: usize = 2048;

/// The delimiters, quotes and line ends of a text, in order.
pub struct Marks<'a> {
    text: &'a [u8],
    delimiter: u8,
    quote: u8,
    searched: usize,
    /// Each mark's position, and its byte.
    places: Vec<u32>,
    kinds: Vec<u8>,
    next: usize,
    len: usize,
}

impl<'a> Marks<'a> {
    pub fn new(text: &'a [u8], delimiter: u8, has_quotes: bool) -> Self {
        let quote = if has_quotes { b'"' } else { b'\n' };
        let room = ROOM.min(text.len()) + 2 * STRIDE;
        Self {
            text,
            delimiter,
            quote,
            searched: 0,
            places: vec![0; room],
            kinds: vec![0; room],
            next: 0,
            len: 0,
        }
    }

    /// The next mark, and its byte. The end of the text counts as a line end, for ever.
    #[inline(always)]
    pub fn next(&mut self) -> (usize, u8) {
        if self.next == self.len && !self.search() {
            return (self.text.len(), b'\n');
        }
        self.next += 1;
        (self.places[self.next - 1] as usize, self.kinds[self.next - 1])
    }

    /// The marks that are found already and not yet passed.
    #[inline(always)]
    pub fn ahead(&self) -> (&[u32], Padded<'_>) {
        (&self.places[self.next..self.len], Padded::within(&self.kinds, self.next, self.len))
    }

    /// Passes some of those [`Marks::ahead`].
    #[inline(always)]
    pub fn skip(&mut self, marks: usize) {
        self.next += marks;
    }

    /// Adds to those ahead, and says whether it could.
    #[inline(never)]
    pub fn search(&mut self) -> bool {
        self.places.copy_within(self.next..self.len, 0);
        self.kinds.copy_within(self.next..self.len, 0);
        let kept = self.len - std::mem::take(&mut self.next);
        self.len = dispatch!(pathroll_common::simd::level(), simd => self.append(simd, kept));
        self.len > kept
    }

    #[inline(always)]
    fn append<S: Simd>(&mut self, simd: S, mut len: usize) -> usize {
        let (places, kinds, mut start) = (&mut self.places[..], &mut self.kinds[..], self.searched);
        let offsets = u8x64::from_fn(simd, |offset| offset as u8);
        let [delimiter, quote] = [self.delimiter, self.quote].map(|byte| u8x64::splat(simd, byte));
        let mut last = [0xff; STRIDE];
        while len < ROOM
            && let Some(rest @ [_, ..]) = self.text.get(start..)
        {
            let window = rest.first_chunk().unwrap_or_else(|| {
                last[..rest.len()].copy_from_slice(rest);
                &last
            });
            let bytes = u8x64::load_array_ref(simd, window);
            let marks = bytes.simd_eq(delimiter)
                | bytes.simd_eq(quote)
                | bytes.simd_eq(b'\n')
                | bytes.simd_eq(b'\r');
            let (mut bits, place) =
                (marks.to_bitmask(), |offset: u8| start as u32 + u32::from(offset));
            let (count, places, kinds) = (
                bits.count_ones() as usize,
                &mut places[len..len + STRIDE],
                &mut kinds[len..len + STRIDE],
            );
            // Both ways write more than there are, and the next window's marks overwrite the surplus.
            if size_of::<S::u8s>() >= STRIDE {
                // Only the widest vectors have one instruction for this.
                bytes.compress(marks).store_slice(kinds);
                let found = offsets.compress(marks).to_array();
                places[..16]
                    .copy_from_slice(&std::array::from_fn::<_, 16, _>(|at| place(found[at])));
                if count > 16 {
                    places.copy_from_slice(&found.map(place));
                }
            } else {
                let (places, kinds) = (places.as_chunks_mut::<4>().0, kinds.as_chunks_mut::<4>().0);
                for (places, kinds) in places.iter_mut().zip(kinds) {
                    for (slot, kind) in places.iter_mut().zip(kinds) {
                        let offset = bits.trailing_zeros() as u8 % STRIDE as u8;
                        (*slot, *kind, bits) = (
                            place(offset),
                            window[usize::from(offset)],
                            bits & bits.wrapping_sub(1),
                        );
                    }
                    if bits == 0 {
                        break;
                    }
                }
            }
            (len, start) = (len + count, start + STRIDE);
        }
        self.searched = start;
        len
    }
}
