//! Cuts a stream into blocks of whole lines.

use std::io::{self, Read};

use super::files::TextStream;
use super::lines::{remove_byte_order_marks, whole_lines};
use super::pool::PartReader;
use crate::bail_data;
use crate::error::{Error, Result};
use crate::simd::{Padded, STRIDE};

/// The longest line, in bytes.
const MAX_LINE: usize = 16 << 20;

/// Small enough to stay in a core's own cache between being read and being scanned.
const BLOCK: usize = 256 << 10;

/// Returns how much of a text, which starts at a record, is whole records.
pub type Cut<'a> = &'a (dyn Fn(&[u8]) -> usize + Sync);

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

/// An open file, and what was read of it beyond the last block.
pub struct BlockReader {
    reader: TextStream,
    carried: Vec<u8>,
    file: usize,
    blocks: u64,
    ended: bool,
}

impl PartReader for BlockReader {}

impl BlockReader {
    /// The file of this index, from its start.
    pub fn new(reader: TextStream, file: usize) -> Self {
        Self { reader, carried: Vec::new(), file, blocks: 0, ended: false }
    }

    /// Whether its end was reached.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.ended && self.carried.is_empty()
    }

    /// The whole lines among the first `bytes`, or the first line if that is longer. They will
    /// still be read as part of the first block.
    pub fn peek(&mut self, bytes: usize) -> io::Result<&[u8]> {
        let mut wanted = bytes;
        loop {
            let missing = wanted.saturating_sub(self.carried.len());
            self.ended =
                self.reader.by_ref().take(missing as u64).read_to_end(&mut self.carried)? < missing;
            let len = remove_byte_order_marks(&mut self.carried);
            self.carried.truncate(len);
            match if self.ended { self.carried.len() } else { whole_lines(&self.carried) } {
                0 if !self.ended && wanted < MAX_LINE => wanted *= 2,
                0 => return Ok(&self.carried[..self.carried.len().min(bytes)]),
                end => return Ok(&self.carried[..end]),
            }
        }
    }

    /// Reads the next block, which is empty only at the end. The first one is full, so that what
    /// it shows of the file never depends on timing; later ones take what a pipe has ready.
    pub(super) fn read(&mut self, block: &mut Block, cut: Cut) -> Result<()> {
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
                    Err(error) => return Err(Error::io("cannot read on from here", &error)),
                }
            }
            filled = remove_byte_order_marks(&mut block.buffer[..filled]);
            let text = &block.buffer[..filled];
            match if self.ended { filled } else { cut(text) } {
                0 if filled > MAX_LINE + 1 && whole_lines(text) > 0 => bail_data!(
                    "a quote is still open after the limit of 16 MiB; if quotes are plain text here, give --quoting none"
                ),
                0 if filled > MAX_LINE + 1 => {
                    bail_data!("the line is longer than the limit of 16 MiB")
                }
                // Doubling keeps the time for one long line linear.
                0 if !self.ended => {
                    wanted = (2 * filled).clamp(1, MAX_LINE + 2);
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
