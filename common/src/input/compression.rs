//! Decompresses a file by its suffix.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use flate2::bufread::{GzDecoder, ZlibDecoder};

use super::files::TextStream;
use super::hadoop_blocks::{BlockDecoder, Codec};

/// The compressions that we can both read and write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// `.gz`
    Gzip,
    /// `.deflate`, which is Hadoop's default
    Deflate,
    /// `.bz2`
    Bzip2,
    /// `.zst`
    Zstd,
}

impl Compression {
    /// The compression that a file's suffix names. Hadoop goes by the suffix too.
    pub fn of(name: &Path) -> Option<Self> {
        match name.extension()?.to_ascii_lowercase().as_bytes() {
            b"gz" => Some(Self::Gzip),
            b"deflate" => Some(Self::Deflate),
            b"bz2" => Some(Self::Bzip2),
            b"zst" => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Decompresses a file if its name says that it is compressed.
pub fn decompress(name: &Path, stored: impl Read + Send + 'static) -> io::Result<TextStream> {
    let buffered = |stored| BufReader::with_capacity(64 << 10, stored);
    Ok(match Compression::of(name) {
        Some(Compression::Gzip) => {
            Members::open(buffered(stored), GzDecoder::new, GzDecoder::into_inner)
        }
        Some(Compression::Deflate) => {
            Members::open(buffered(stored), ZlibDecoder::new, ZlibDecoder::into_inner)
        }
        Some(Compression::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(stored))),
        Some(Compression::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(stored))?;
            // As `zstd --long=31` needs. Only the part of the window that is used takes memory.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        None => match Codec::of(name) {
            Some(codec) => Box::new(BlockDecoder::new(buffered(stored), codec)),
            None => Box::new(stored),
        },
    })
}

/// Compressed streams one after the other. Tapes and some tools put zeros after one, which `zcat`
/// skips and the library's own reader of several streams does not.
struct Members<Stored, Decoder> {
    decoder: Option<Decoder>,
    start: fn(Stored) -> Decoder,
    end: fn(Decoder) -> Stored,
}

impl<Stored: BufRead + 'static, Decoder: Read + Send + 'static> Members<Stored, Decoder> {
    fn open(
        stored: Stored,
        start: fn(Stored) -> Decoder,
        end: fn(Decoder) -> Stored,
    ) -> TextStream {
        Box::new(Self { decoder: Some(start(stored)), start, end })
    }
}

impl<Stored: BufRead, Decoder: Read> Read for Members<Stored, Decoder> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let count = decoder.read(buffer)?;
            let Some(decoder) = self.decoder.take_if(|_| count == 0 && !buffer.is_empty()) else {
                return Ok(count);
            };
            let mut stored = (self.end)(decoder);
            while let zeros @ 1.. = stored.fill_buf()?.iter().take_while(|&&byte| byte == 0).count()
            {
                stored.consume(zeros);
            }
            self.decoder = (!stored.fill_buf()?.is_empty()).then(|| (self.start)(stored));
        }
        Ok(0)
    }
}
