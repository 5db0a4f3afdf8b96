//! Snappy and LZ4 in Hadoop's own framing, as its `.snappy` and `.lz4` files have them.
//!
//! A file is a row of blocks. A block is the length of its text, then pieces that make up that text,
//! each behind its own length. All lengths have four bytes, the highest first.

use std::io::{self, BufRead, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The most that a piece may hold. Hadoop's buffer for one has 256 KiB unless it is set otherwise.
const MAX_PIECE: usize = 64 << 20;

#[derive(Clone, Copy)]
pub enum Codec {
    Snappy,
    Lz4,
}

impl Codec {
    /// The codec that a file's suffix names.
    pub fn of(name: &Path) -> Option<Self> {
        match name.extension()?.to_ascii_lowercase().as_bytes() {
            b"snappy" => Some(Self::Snappy),
            b"lz4" => Some(Self::Lz4),
            _ => None,
        }
    }
}

pub struct BlockDecoder<Stored> {
    stored: Stored,
    codec: Codec,
    /// The text of the current block that is in pieces yet to be read.
    missing: usize,
    piece: Vec<u8>,
    text: Vec<u8>,
    /// How much of `text` has been given out.
    given: usize,
}

fn damaged() -> io::Error {
    io::Error::other(
        "it is damaged or cut short, or was not written by Hadoop or Spark; if another tool wrote it, decompress it into a pipe",
    )
}

impl<Stored: BufRead> BlockDecoder<Stored> {
    pub fn new(stored: Stored, codec: Codec) -> Self {
        Self { stored, codec, missing: 0, piece: Vec::new(), text: Vec::new(), given: 0 }
    }

    fn read_stored(&mut self, len: usize) -> io::Result<&[u8]> {
        self.piece.clear();
        let read =
            self.stored.by_ref().take(len.min(MAX_PIECE) as u64).read_to_end(&mut self.piece)?;
        if read == len { Ok(&self.piece) } else { Err(damaged()) }
    }

    fn read_len(&mut self) -> io::Result<usize> {
        Ok(self.read_stored(4)?.iter().fold(0, |len, &byte| len << 8 | usize::from(byte)))
    }

    fn read_piece(&mut self) -> io::Result<()> {
        let len = self.read_len()?;
        self.read_stored(len)?;
        self.text.resize(self.missing.min(MAX_PIECE), 0);
        let len = match self.codec {
            Codec::Snappy => snap::raw::Decoder::new().decompress(&self.piece, &mut self.text).ok(),
            Codec::Lz4 => lz4_flex::block::decompress_into(&self.piece, &mut self.text).ok(),
        };
        self.text.truncate(len.ok_or_else(damaged)?);
        (self.missing, self.given) = (self.missing - self.text.len(), 0);
        Ok(())
    }
}

impl<Stored: BufRead> Read for BlockDecoder<Stored> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.given == self.text.len() {
            if self.missing > 0 {
                self.read_piece()?;
            } else if self.stored.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.missing = self.read_len()?;
            }
        }
        let count = (&self.text[self.given..]).read(buffer)?;
        self.given += count;
        Ok(count)
    }
}
