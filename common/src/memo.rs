//! Remembers what a costly function gave for the texts that one thread has met.

use std::hash::BuildHasher;

use foldhash::HashMap;

/// It starts again once it holds so many bytes.
pub const BYTES: usize = 3 << 20;

/// What an answer takes in the map, which may be half empty.
const ENTRY_BYTES: usize = 48;

/// Where texts have hardly repeated, as in a listing, so many are not remembered.
const PAUSE: usize = 1 << 20;

/// The answers of one function.
#[derive(Debug, Default)]
pub struct Memo {
    /// By the hash of their text.
    entries: HashMap<u64, Entry>,
    /// Each text, and then its answer.
    bytes: Vec<u8>,
    hits: usize,
    pause: usize,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u32,
    text_len: u32,
    answer_len: u32,
    variant: u8,
    verdict: bool,
}

impl Memo {
    /// Does what `compute` does: append an answer to `out`, and give a verdict. Those may depend
    /// only on the text and on the `variant`.
    #[inline]
    pub fn answer<E>(
        &mut self,
        (text, variant): (&[u8], u8),
        out: &mut Vec<u8>,
        compute: impl FnOnce(&mut Vec<u8>) -> Result<bool, E>,
    ) -> Result<bool, E> {
        if let Some(rest) = self.pause.checked_sub(1) {
            self.pause = rest;
            return compute(out);
        }
        let hash = self.entries.hasher().hash_one(text) ^ u64::from(variant);
        if let Some(entry) = self.entries.get(&hash).filter(|entry| entry.variant == variant)
            && let (known, rest) =
                self.bytes[entry.start as usize..].split_at(entry.text_len as usize)
            && known == text
        {
            self.hits += 1;
            out.extend_from_slice(&rest[..entry.answer_len as usize]);
            return Ok(entry.verdict);
        }
        let before = out.len();
        let verdict = compute(out)?;
        if self.bytes.len() + ENTRY_BYTES * self.entries.len() > BYTES {
            self.pause = if self.hits < self.entries.len() / 2 { PAUSE } else { 0 };
            self.entries.clear();
            self.bytes.clear();
            self.hits = 0;
        }
        let [start, text_len, answer_len] =
            [self.bytes.len(), text.len(), out.len() - before].map(|len| len as u32);
        self.entries.insert(hash, Entry { start, text_len, answer_len, variant, verdict });
        self.bytes.extend_from_slice(text);
        self.bytes.extend_from_slice(&out[before..]);
        Ok(verdict)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_text_is_computed_once_for_each_variant() {
        let (mut memo, mut out, mut calls) = (Memo::default(), Vec::new(), 0);
        for (text, variant) in [("a", 0), ("b", 0), ("a", 0), ("a", 1), ("b", 0)] {
            let verdict = memo.answer((text.as_bytes(), variant), &mut out, |out| {
                calls += 1;
                out.extend(format!("{text}{variant}").bytes());
                Ok::<_, ()>(text == "a")
            });
            assert_eq!(verdict, Ok(text == "a"));
        }
        assert_eq!((&out[..], calls), (&b"a0b0a0a1b0"[..], 3));
    }
}
