//! The file for all that does not fit in memory. It has no name, so any number of spills takes one
//! descriptor and nothing outlives the process. It is not made until something is written.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::error::{Error, IoResultExt, Result};

/// How much a reader reads at once.
pub const READ_BYTES: usize = 16 << 10;

/// A stretch of the file.
pub type Extent = Range<u64>;

/// A temporary file that threads can share.
#[derive(Debug)]
pub struct TempFile {
    folder: PathBuf,
    file: OnceLock<io::Result<File>>,
    len: AtomicU64,
}

impl TempFile {
    /// An empty file in this folder.
    pub fn new(folder: &Path) -> Arc<Self> {
        Arc::new(Self { folder: folder.to_owned(), file: OnceLock::new(), len: 0.into() })
    }

    /// What to say if the file cannot be written or read.
    pub fn failure(&self) -> String {
        format!(
            "cannot spill to {}; set TMPDIR to a folder with room, or raise --memory",
            self.folder.display()
        )
    }

    fn file(&self) -> &io::Result<File> {
        self.file.get_or_init(|| tempfile::tempfile_in(&self.folder))
    }

    /// Writes bytes, and returns where they are.
    pub fn append(&self, bytes: &[u8]) -> Result<Extent> {
        let file = self.file().as_ref().map_err(|error| Error::io(self.failure(), error))?;
        let start = self.len.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        file.write_all_at(bytes, start).or_fail(|| self.failure())?;
        Ok(start..start + bytes.len() as u64)
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file().as_ref().map_err(io::Error::kind)?.read_exact_at(buffer, start)
    }

    /// Replaces the bytes in `buffer` with those of an extent.
    pub fn read(&self, extent: &Extent, buffer: &mut Vec<u8>) -> Result<()> {
        buffer.resize((extent.end - extent.start) as usize, 0);
        self.read_at(extent.start, buffer).or_fail(|| self.failure())
    }

    /// Reads some extents as one stream.
    pub fn reader(self: &Arc<Self>, extents: &[Extent]) -> BufReader<ExtentReader> {
        let unread = extents.iter().filter(|extent| !extent.is_empty()).cloned().collect();
        BufReader::with_capacity(READ_BYTES, ExtentReader { file: self.clone(), unread })
    }
}

/// See [`TempFile::reader`].
pub struct ExtentReader {
    file: Arc<TempFile>,
    unread: VecDeque<Extent>,
}

impl Read for ExtentReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(extent) = self.unread.front_mut() else { return Ok(0) };
        let len = buffer.len().min((extent.end - extent.start) as usize);
        self.file.read_at(extent.start, &mut buffer[..len])?;
        extent.start += len as u64;
        self.unread.pop_front_if(|extent| extent.is_empty());
        Ok(len)
    }
}
