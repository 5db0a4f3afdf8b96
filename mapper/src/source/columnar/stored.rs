//! The bytes of a file, which several threads read at different places.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

#[derive(Clone)]
pub struct StoredFile {
    file: Arc<File>,
    pub len: u64,
}

impl StoredFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { len: file.metadata()?.len(), file: file.into() })
    }

    /// A stretch of the file. A damaged file may name any length, so that is checked first.
    pub fn read(&self, start: u64, len: u64) -> io::Result<Bytes> {
        if start.checked_add(len).is_none_or(|end| end > self.len) {
            return Err(io::Error::other("it points past its own end"));
        }
        let mut bytes = vec![0; len as usize];
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(bytes.into())
    }

    /// Up to so many of its first bytes.
    pub fn head(&self, len: u64) -> io::Result<Bytes> {
        self.read(0, len.min(self.len))
    }

    /// Up to so many of its last bytes.
    pub fn tail(&self, len: u64) -> io::Result<Bytes> {
        self.read(self.len.saturating_sub(len), len.min(self.len))
    }

    /// The file from `start` on.
    pub fn rest(&self, start: u64) -> Rest {
        Rest { file: self.file.clone(), start }
    }
}

/// See [`StoredFile::rest`].
pub struct Rest {
    file: Arc<File>,
    start: u64,
}

impl Read for Rest {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.start).inspect(|&count| self.start += count as u64)
    }
}
