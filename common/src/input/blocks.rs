//! Cuts a stream into blocks of whole lines.

use std::io::{self, Read};

use super::files::Reader;
use crate::simd::{Padded, STRIDE};

/// The longest line, in bytes.
const MAX_LINE: usize = 16 << 20;

/// Small enough to stay in a core's own cache between being read and being scanned.
const BLOCK: usize = 256 << 10;

/// Returns how much of a text, which starts at a record, is whole records.
pub type Cut<'a> = &'a (dyn Fn(&[u8]) -> usize + Sync);

/// The [`Cut`] for records that are one line each. A CR at the very end may be half of a CRLF.
pub fn whole_lines(text: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text))
        .map_or(0, |end| end + 1)
}

/// The lines of a text without their ends, which are LF, CRLF or a lone CR, as in Hadoop.
#[inline]
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
        text = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or(rest);
        Some(line)
    })
}

/// Whole records from one file.
#[derive(Debug, Default)]
pub struct Block {
    /// Always longer than `len`, so that scanning can read past the end.
    buffer: Vec<u8>,
    len: usize,
    /// The index of its file.
    pub file: usize,
    /// Its place in that file, from 0.
    pub number: u64,
}

impl Block {
    /// The records.
    pub fn text(&self) -> Padded<'_> {
        Padded::within(&self.buffer, 0, self.len)
    }
}

/// Why a block could not be read.
#[derive(Debug)]
pub enum ReadFault {
    Io(io::Error),
    /// Says whether the record has line ends, which can only be within quotes.
    TooLong {
        spans_lines: bool,
    },
}

/// An open file, and what was read of it beyond the last block.
pub struct Source {
    reader: Reader,
    carried: Vec<u8>,
    pub(super) file: usize,
    blocks: u64,
    ended: bool,
}

impl Source {
    /// The file of this index, from its start.
    pub fn new(reader: Reader, file: usize) -> Self {
        Self { reader, carried: Vec::new(), file, blocks: 0, ended: false }
    }

    /// Whether its end was reached.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.ended && self.carried.is_empty()
    }

    /// The first whole lines, some `bytes` of them, which will still be read.
    pub fn peek(&mut self, bytes: usize) -> io::Result<&[u8]> {
        let mut wanted = bytes;
        loop {
            let missing = wanted.saturating_sub(self.carried.len());
            self.ended =
                self.reader.by_ref().take(missing as u64).read_to_end(&mut self.carried)? < missing;
            match if self.ended { self.carried.len() } else { whole_lines(&self.carried) } {
                0 if !self.ended && wanted < MAX_LINE => wanted *= 2,
                0 => return Ok(&self.carried[..self.carried.len().min(bytes)]),
                end => return Ok(&self.carried[..end]),
            }
        }
    }

    /// Reads the next block, which is empty only at the end. The first one is full, so that what
    /// it shows of the file never depends on timing; later ones take what a pipe has ready.
    pub(super) fn read(&mut self, block: &mut Block, cut: Cut) -> Result<(), ReadFault> {
        (block.file, block.number) = (self.file, self.blocks);
        self.blocks += 1;
        let mut filled = self.carried.len();
        let mut room = (filled + BLOCK / 2).clamp(BLOCK, MAX_LINE + 2).max(filled);
        let mut wanted = if block.number == 0 { room } else { filled + 1 };
        let make_room = |buffer: &mut Vec<u8>, room: usize| match buffer.len() {
            0 => *buffer = vec![0; room + 2 * STRIDE],
            len => buffer.resize(len.max(room + 2 * STRIDE), 0),
        };
        make_room(&mut block.buffer, room);
        block.buffer[..filled].copy_from_slice(&self.carried);
        block.len = loop {
            while filled < wanted.min(room) && !self.ended {
                match self.reader.read(&mut block.buffer[filled..room]) {
                    Ok(count) => (filled, self.ended) = (filled + count, count == 0),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Err(ReadFault::Io(error)),
                }
            }
            let text = &block.buffer[..filled];
            match if self.ended { filled } else { cut(text) } {
                0 if filled > MAX_LINE + 1 => {
                    return Err(ReadFault::TooLong { spans_lines: whole_lines(text) > 0 });
                }
                // Doubling keeps the time for one long line linear.
                0 if !self.ended => {
                    wanted = (2 * filled).min(MAX_LINE + 2);
                    room = room.max(wanted);
                    make_room(&mut block.buffer, room);
                }
                end => break end,
            }
        };
        self.carried.clear();
        self.carried.extend_from_slice(&block.buffer[block.len..filled]);
        Ok(())
    }
}
