//! The vector and cache instructions that the hot loops share, through safe libraries.

use wide::u8x16;

/// How many bytes are examined at once.
pub const STRIDE: usize = 64;

/// One bit for each byte of `window` that `test` selects, the first byte lowest.
#[inline(always)]
pub fn select(window: &[u8; STRIDE], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let (lanes, _) = window.as_chunks::<16>();
    let mut bits = 0;
    for (index, lane) in lanes.iter().enumerate() {
        bits |= u64::from(test(u8x16::from_array(*lane)).to_bitmask()) << (16 * index);
    }
    bits
}

/// The lanes of `bytes` that equal `byte`.
#[inline(always)]
pub fn equal(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

/// Whether `test` selects any byte, given each with the one after it. Spaces follow the last.
#[inline(always)]
pub fn any_pair(bytes: &[u8], test: impl Fn(u8x16, u8x16) -> u8x16) -> bool {
    let lane = |bytes: &[u8; 16]| u8x16::from_array(*bytes);
    let followers = bytes.get(1..).unwrap_or_default().as_chunks().0;
    let (body, rest) = bytes.split_at(16 * followers.len());
    let mut tail = [b' '; 17];
    tail[..rest.len()].copy_from_slice(rest);
    let pairs =
        body.as_chunks().0.iter().zip(followers).chain(tail.first_chunk().zip(tail.last_chunk()));
    pairs.fold(u8x16::ZERO, |any, (bytes, next)| any | test(lane(bytes), lane(next))).any()
}

/// Some bytes, and what follows them in their buffer. Reading a fixed width past the end is much
/// faster than branching on the length.
#[derive(Clone, Copy, Debug)]
pub struct Padded<'a> {
    onward: &'a [u8],
    len: usize,
}

impl<'a> Padded<'a> {
    /// The bytes `start..end` of `buffer`.
    #[inline(always)]
    pub fn within(buffer: &'a [u8], start: usize, end: usize) -> Self {
        Self { onward: &buffer[start..], len: end - start }
    }

    /// The bytes themselves.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    /// The part `start..end` of the bytes.
    #[inline(always)]
    pub fn slice(self, start: usize, end: usize) -> Self {
        Self::within(self.onward, start, end)
    }

    /// `N` bytes from `offset` on, unless the buffer ends sooner.
    #[inline(always)]
    pub fn window<const N: usize>(self, offset: usize) -> Option<&'a [u8; N]> {
        self.onward.get(offset..)?.first_chunk()
    }

    /// Whether two strings of one length are equal. Up to `N` bytes, no branch depends on that length.
    #[inline(always)]
    pub fn matches<const N: usize>(self, other: Self) -> bool {
        let (Some(ours), Some(theirs), true) =
            (self.window::<N>(0), other.window::<N>(0), self.len <= N)
        else {
            return self.bytes() == other.bytes();
        };
        let mut equal = 0;
        for (index, (&ours, &theirs)) in
            ours.as_chunks().0.iter().zip(theirs.as_chunks().0).enumerate()
        {
            equal |=
                u64::from(u8x16::from_array(ours).simd_eq(u8x16::from_array(theirs)).to_bitmask())
                    << (16 * index);
        }
        equal.trailing_ones() as usize >= self.len
    }

    /// Appends the bytes.
    #[inline(always)]
    pub fn copy(self, out: &mut Vec<u8>) {
        let end = out.len() + self.len;
        match self.window::<96>(0) {
            Some(window) if self.len <= window.len() => out.extend_from_slice(window),
            _ => out.extend_from_slice(self.bytes()),
        }
        out.truncate(end);
    }

    /// Appends the bytes, unless `reject` sets the bit of one or the buffer ends too soon to tell.
    #[inline(always)]
    pub fn copy_unless(
        self,
        out: &mut Vec<u8>,
        mut reject: impl FnMut(&[u8; STRIDE]) -> u64,
    ) -> bool {
        let start = out.len();
        let mut offset = 0;
        while let Some(window) = self.window(offset) {
            out.extend_from_slice(window);
            let first_rejected = reject(window).trailing_zeros() as usize;
            if offset + first_rejected >= self.len {
                out.truncate(start + self.len);
                return true;
            }
            if first_rejected < STRIDE {
                break;
            }
            offset += STRIDE;
        }
        out.truncate(start);
        false
    }
}

impl<'a> From<&'a [u8]> for Padded<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        Self { onward: bytes, len: bytes.len() }
    }
}

/// Starts to load `items[index]` into the cache, if there is such an item.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    items.get(index).map(safe_arch::prefetch_t0);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}
