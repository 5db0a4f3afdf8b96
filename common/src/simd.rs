//! The vector and cache instructions that the hot loops share, through safe libraries. The widest
//! vectors that the processor has are chosen at run time.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x32, u8x64};

/// How many bytes are examined at once.
pub const STRIDE: usize = 64;

/// The least that [`Padded::matches`] reads.
pub const HALF: usize = STRIDE / 2;

static LEVEL: OnceLock<Level> = OnceLock::new();

/// The vector instructions to use: the widest there are, unless [`limit`] came first.
#[inline(always)]
pub fn level() -> Level {
    *LEVEL.get_or_init(Level::new)
}

/// Uses nothing wider than `sse2`, `sse4.2` or `avx2`, so that one processor can test the code for
/// all. A name that this processor lacks changes nothing.
pub fn limit(name: &str) {
    let level = match name {
        #[cfg(target_arch = "x86_64")]
        "avx2" => Level::new().as_avx2().map(Level::Avx2),
        #[cfg(target_arch = "x86_64")]
        "sse4.2" => Level::new().as_sse4_2().map(Level::Sse4_2),
        "sse2" => Some(Level::baseline()),
        _ => None,
    };
    LEVEL.get_or_init(|| level.unwrap_or_else(Level::new));
}

/// Some bytes, and what follows them in their buffer. Reading a fixed width past the end is much
/// faster than branching on the length.
#[derive(Clone, Copy, Debug)]
pub struct Padded<'a> {
    onward: &'a [u8],
    len: usize,
}

/// The bytes at which [`Padded::copy_plain`] gives up, besides control bytes and backslashes.
#[derive(Clone, Copy, Debug)]
pub struct Special {
    /// This byte.
    pub byte: u8,
    /// This byte at the start, or twice in a row.
    pub doubled: u8,
    /// All bytes above this one.
    pub above: u8,
}

impl Special {
    /// Only control bytes and backslashes.
    pub const DEFAULT: Self = Self { byte: 0, doubled: 0, above: u8::MAX };
}

impl<'a> Padded<'a> {
    /// The bytes `start..end` of `buffer`.
    #[inline(always)]
    pub fn within(buffer: &'a [u8], start: usize, end: usize) -> Self {
        Self { onward: &buffer[start..], len: end - start }
    }

    /// The number of bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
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

    /// Where any of these bytes stand. If that is every few bytes, this is faster than `memchr`,
    /// which takes a call for each.
    #[inline(always)]
    pub fn places_of<const N: usize>(self, wanted: [u8; N]) -> impl Iterator<Item = usize> {
        let (mut searched, mut found) = (0, 0_u64);
        std::iter::from_fn(move || {
            while found == 0 {
                let rest = self.bytes().get(searched..).filter(|rest| !rest.is_empty())?;
                let mut last = [0; HALF];
                let window = self.window(searched).unwrap_or_else(|| {
                    last[..rest.len()].copy_from_slice(rest);
                    &last
                });
                found = dispatch!(Level::baseline(), simd => {
                    let bytes = u8x32::load_array_ref(simd, window);
                    wanted.iter().fold(0, |found, &byte| found | bytes.simd_eq(byte).to_bitmask())
                }) & ((1 << rest.len().min(HALF)) - 1);
                searched += HALF;
            }
            let place = searched - HALF + found.trailing_zeros() as usize;
            found &= found - 1;
            Some(place)
        })
    }

    /// The parts between one `byte` and the next.
    #[inline(always)]
    pub fn split(self, byte: u8) -> impl Iterator<Item = Self> {
        let ends = self.places_of([byte]).chain([self.len]);
        let mut start = 0;
        ends.map(move |end| self.slice(std::mem::replace(&mut start, end + 1), end))
    }

    /// `N` bytes from `offset` on, unless the buffer ends sooner.
    #[inline(always)]
    pub fn window<const N: usize>(self, offset: usize) -> Option<&'a [u8; N]> {
        self.onward.get(offset..)?.first_chunk()
    }

    /// The rest, if it starts with `prefix`.
    #[inline(always)]
    pub fn strip_prefix(self, prefix: Self) -> Option<Self> {
        let is_prefix = prefix.len <= self.len
            && dispatch!(Level::baseline(), simd => match (self.window(0), prefix.window(0)) {
                (Some(ours), Some(theirs)) if prefix.len <= 16 => {
                    let differing = u8x16::load_array_ref(simd, ours).simd_ne(u8x16::load_array_ref(simd, theirs));
                    differing.to_bitmask().trailing_zeros() as usize >= prefix.len
                }
                _ => prefix.matches(simd, self.slice(0, prefix.len)),
            });
        is_prefix.then(|| self.slice(prefix.len, self.len))
    }

    /// The number of digits at the start, unless they are many or the buffer ends too soon to tell.
    #[inline(always)]
    pub fn count_digits(self) -> Option<usize> {
        let window = self.window(0)?;
        let others = dispatch!(Level::baseline(), simd => {
            (u8x16::load_array_ref(simd, window) - b'0').simd_gt(9).to_bitmask()
        });
        (others != 0).then(|| self.len.min(others.trailing_zeros() as usize))
    }

    /// The number of bytes before the first quote, backslash or control byte. That may lie in the
    /// padding; if the buffer ends too soon to tell, there is no answer.
    #[inline(always)]
    pub fn count_unquoted(self) -> Option<usize> {
        (0..self.len).step_by(HALF).find_map(|offset| {
            let window = self.window(offset)?;
            let stops = dispatch!(Level::baseline(), simd => {
                let bytes = u8x32::load_array_ref(simd, window);
                (bytes.simd_lt(b' ') | bytes.simd_eq(b'"') | bytes.simd_eq(b'\\')).to_bitmask()
            });
            (stops != 0).then(|| offset + stops.trailing_zeros() as usize)
        })
    }

    /// Whether two strings of one length are equal. Up to a stride, no branch depends on that
    /// length, and little is read past the end: each line of memory is a likely cache miss.
    #[inline(always)]
    pub fn matches(self, simd: impl Simd, other: Self) -> bool {
        let span = self.len.max(HALF);
        let ends = |text: Self| {
            text.onward.get(..span).and_then(|it| it.first_chunk().zip(it.last_chunk()))
        };
        match (ends(self), ends(other)) {
            (Some((ours, our_end)), Some((theirs, their_end))) if span <= STRIDE => {
                let differing = u8x32::load_array_ref(simd, ours)
                    .simd_ne(u8x32::load_array_ref(simd, theirs))
                    | u8x32::load_array_ref(simd, our_end)
                        .simd_ne(u8x32::load_array_ref(simd, their_end));
                differing.to_bitmask().trailing_zeros() as usize >= self.len
            }
            // Some versions of `memcmp` are very slow on an empty list's dangling address.
            _ => self.len == 0 || self.bytes() == other.bytes(),
        }
    }

    /// Appends the bytes, unless one is special or the buffer ends too soon to tell.
    #[inline(always)]
    pub fn copy_plain(self, special: Special, out: &mut Vec<u8>) -> bool {
        let start = out.len();
        // For a short text, a call to wider vectors would cost more than it saves.
        let copied = if self.len <= HALF {
            self.copy_plain_start(special, out)
        } else {
            Self::copy_long(self.onward, self.len, special, out)
        };
        if copied < self.len {
            out.truncate(start);
        }
        copied == self.len
    }

    /// Appends the bytes before the first special one, or fewer near the end of the buffer. Returns
    /// their number.
    #[inline(always)]
    pub fn copy_plain_start(self, special: Special, out: &mut Vec<u8>) -> usize {
        dispatch!(Level::baseline(), simd => self.copy_windows::<_, u8x16<_>, 16>(simd, special, out))
    }

    /// Takes the fields one by one: a whole `Padded` would be passed through memory, which slows
    /// even the callers that never come here.
    #[inline(never)]
    fn copy_long(onward: &'a [u8], len: usize, special: Special, out: &mut Vec<u8>) -> usize {
        dispatch!(level(), simd => Self { onward, len }.copy_windows::<_, u8x64<_>, 64>(simd, special, out))
    }

    #[inline(always)]
    fn copy_windows<S: Simd, V: SimdInt<S, Element = u8>, const N: usize>(
        self,
        simd: S,
        special: Special,
        out: &mut Vec<u8>,
    ) -> usize {
        let (start, mut copied, mut follows_one) = (out.len(), 0, 1);
        while let Some(window) = self.window::<N>(copied) {
            out.extend_from_slice(window);
            let bytes = V::from_slice(simd, window);
            let control = bytes.simd_lt(b' ') | bytes.simd_eq(b'\\') | bytes.simd_eq(0x7f);
            let alone = control | bytes.simd_eq(special.byte) | bytes.simd_gt(special.above);
            let ones = bytes.simd_eq(special.doubled).to_bitmask();
            let stops = alone.to_bitmask() | (ones & (ones << 1 | follows_one));
            let plain = N.min(stops.trailing_zeros() as usize);
            (copied, follows_one) = (copied + plain, ones >> (N - 1));
            if copied >= self.len {
                out.truncate(start + self.len);
                return self.len;
            } else if plain < N {
                break;
            }
        }
        out.truncate(start + copied);
        copied
    }
}

impl<'a> From<&'a [u8]> for Padded<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        Self { onward: bytes, len: bytes.len() }
    }
}

/// Starts to load an item into the second cache, which measures twice as fast as into the first
/// when many loads are under way.
#[inline(always)]
pub fn prefetch_item<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    safe_arch::prefetch_t1(item);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

/// Starts to load `items[index]` into the cache, if there is such an item.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    items.get(index).map(prefetch_item);
}
