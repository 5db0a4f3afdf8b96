//! Finds the bytes that give a text its structure, 64 bytes at a time.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask8x64, u8x64};
use pathroll_common::simd::{Padded, STRIDE};

/// About so many marks are found at once, in a loop that has almost no branches.
const ROOM: usize = 2048;

/// The windows whose marks are all found before any is listed.
const WINDOWS: usize = 32;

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
        let room = (ROOM + WINDOWS * STRIDE).min(text.len()) + 2 * STRIDE;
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
    fn append(&mut self, simd: impl Simd, mut len: usize) -> usize {
        let mut last = [0xff; STRIDE];
        while len < ROOM
            && let Some(rest @ [_, ..]) = self.text.get(self.searched..)
        {
            let windows = match rest[..rest.len().min(WINDOWS * STRIDE)].as_chunks() {
                ([], short) => {
                    last[..short.len()].copy_from_slice(short);
                    std::slice::from_ref(&last)
                }
                (whole, _) => whole,
            };
            len = self.append_windows(simd, windows, len);
            self.searched += windows.len() * STRIDE;
        }
        len
    }

    /// Takes two steps, so that windows with no marks cost little, and so that a wrong guess of how many
    /// marks one has shows at once.
    #[inline(always)]
    fn append_windows(
        &mut self,
        simd: impl Simd,
        windows: &[[u8; STRIDE]],
        mut len: usize,
    ) -> usize {
        let [delimiter, quote] = [self.delimiter, self.quote].map(|byte| u8x64::splat(simd, byte));
        let (mut masks, mut unlisted) = ([0; WINDOWS], 0_u32);
        for (nth, (mask, window)) in masks.iter_mut().zip(windows).enumerate() {
            let bytes = u8x64::load_array_ref(simd, window);
            let marks = bytes.simd_eq(delimiter)
                | bytes.simd_eq(quote)
                | bytes.simd_eq(b'\n')
                | bytes.simd_eq(b'\r');
            *mask = marks.to_bitmask();
            unlisted |= u32::from(*mask != 0) << nth;
        }
        let (places, kinds, searched) = (&mut self.places[..], &mut self.kinds[..], self.searched);
        while unlisted != 0 {
            let nth = unlisted.trailing_zeros() as usize;
            let room = (&mut places[len..len + STRIDE], &mut kinds[len..len + STRIDE]);
            list(simd, &windows[nth], masks[nth], (searched + nth * STRIDE) as u32, room);
            (len, unlisted) = (len + masks[nth].count_ones() as usize, unlisted & (unlisted - 1));
        }
        len
    }
}

/// Writes the place and the byte of each mark that a window has, and then some more, which the next
/// window's overwrite. `bits` has one for each mark.
#[inline(always)]
fn list<S: Simd>(
    simd: S,
    window: &[u8; STRIDE],
    mut bits: u64,
    start: u32,
    (places, kinds): (&mut [u32], &mut [u8]),
) {
    let place = |offset: u8| start + u32::from(offset);
    if size_of::<S::u8s>() >= STRIDE {
        // Only the widest vectors have one instruction for this.
        let marks = mask8x64::from_bitmask(simd, bits);
        u8x64::load_array_ref(simd, window).compress(marks).store_slice(kinds);
        let found = u8x64::from_fn(simd, |offset| offset as u8).compress(marks).to_array();
        places[..16].copy_from_slice(&std::array::from_fn::<_, 16, _>(|at| place(found[at])));
        if bits.count_ones() > 16 {
            places.copy_from_slice(&found.map(place));
        }
        return;
    }
    let (places, kinds) = (places.as_chunks_mut::<4>().0, kinds.as_chunks_mut::<4>().0);
    for (places, kinds) in places.iter_mut().zip(kinds) {
        for (slot, kind) in places.iter_mut().zip(kinds) {
            let offset = bits.trailing_zeros() as u8 % STRIDE as u8;
            (*slot, *kind) = (place(offset), window[usize::from(offset)]);
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}
