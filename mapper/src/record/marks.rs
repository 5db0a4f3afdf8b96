//! Finds the bytes that give a text its structure, 64 bytes at a time.

use pathroll_common::simd::{self, Padded, STRIDE};

/// Marks are found for this many bytes at once, in a loop that has almost no branches.
const STRETCH: usize = 64 * STRIDE;

/// The positions of delimiters, quotes and line ends, in order, then the text's end for ever.
pub struct Marks<'a> {
    text: Padded<'a>,
    delimiter: u8,
    quote: u8,
    searched: usize,
    found: Box<[u32; STRETCH + STRIDE]>,
    next: usize,
    len: usize,
}

impl<'a> Marks<'a> {
    pub fn new(text: Padded<'a>, delimiter: u8, has_quotes: bool) -> Self {
        let quote = if has_quotes { b'"' } else { b'\n' };
        Self { text, delimiter, quote, searched: 0, found: Box::new([0; _]), next: 0, len: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self) -> usize {
        if self.next == self.len {
            self.search();
        }
        self.next += 1;
        self.found[self.next - 1] as usize
    }

    /// The marks that are found already and not yet passed.
    #[inline(always)]
    pub fn ahead(&self) -> &[u32] {
        &self.found[self.next..self.len]
    }

    /// Passes some of those [`Marks::ahead`].
    #[inline(always)]
    pub fn skip(&mut self, marks: usize) {
        self.next += marks;
    }

    #[inline(never)]
    fn search(&mut self) {
        let (bytes, delimiter, quote) = (self.text.bytes(), self.delimiter, self.quote);
        let mut len = 0;
        while len == 0 && self.searched < bytes.len() {
            let end = bytes.len().min(self.searched + STRETCH);
            for start in (self.searched..end).step_by(STRIDE) {
                let mut last = [b'.'; STRIDE];
                let window = bytes[start..].first_chunk().unwrap_or_else(|| {
                    last[..bytes.len() - start].copy_from_slice(&bytes[start..]);
                    &last
                });
                let mut bits = simd::select(window, |bytes| {
                    simd::equal(bytes, delimiter)
                        | simd::equal(bytes, quote)
                        | simd::equal(bytes, b'\n')
                        | simd::equal(bytes, b'\r')
                });
                // Six at a time, whether there are so many or not: surplus ones are overwritten.
                loop {
                    let slots = &mut self.found[len..len + 6];
                    for slot in slots {
                        *slot = start as u32 + bits.trailing_zeros();
                        len += usize::from(bits != 0);
                        bits &= bits.wrapping_sub(1);
                    }
                    if bits == 0 {
                        break;
                    }
                }
            }
            self.searched = end;
        }
        if len == 0 {
            self.found[0] = bytes.len() as u32;
        }
        (self.next, self.len) = (0, len.max(1));
    }
}
