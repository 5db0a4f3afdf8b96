//! Packed records that one thread has put off until their partitions are built. The first are kept
//! in memory, and the others in a file of the thread's own, so that no thread waits for another.

use std::path::Path;
use std::sync::Arc;

use crate::error::Result;
use crate::temp_file::{Extent, TempFile};

/// How much is written at once.
const WRITE_BYTES: usize = 256 << 10;

/// Extents count through `kept`, then through the file, and then through `unwritten`.
pub struct Backlog {
    /// Tells it from those of other threads.
    pub id: usize,
    kept: Vec<u8>,
    file: Arc<TempFile>,
    written: u64,
    unwritten: Vec<u8>,
}

impl Backlog {
    pub fn new(id: usize, temp_dir: &Path) -> Self {
        let file = TempFile::new(temp_dir);
        Self { id, kept: Vec::new(), file, written: 0, unwritten: Vec::new() }
    }

    /// The bytes that stay in memory.
    pub fn kept(&self) -> usize {
        self.kept.len()
    }

    /// Adds bytes, and returns where they are. Once memory has had no room, all go to the file.
    pub fn append(&mut self, bytes: &[u8], has_room: bool) -> Result<Extent> {
        let beyond = self.written + self.unwritten.len() as u64;
        let start = self.kept.len() as u64 + beyond;
        let list = if has_room && beyond == 0 { &mut self.kept } else { &mut self.unwritten };
        list.extend_from_slice(bytes);
        if self.unwritten.len() >= WRITE_BYTES {
            self.written = self.file.append(&self.unwritten)?.end;
            self.unwritten.clear();
        }
        Ok(start..start + bytes.len() as u64)
    }

    /// The bytes of one call to [`Backlog::append`], which may be read into the buffer.
    pub fn read<'b>(&'b self, extent: &Extent, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        let len = (extent.end - extent.start) as usize;
        let Some(start) = extent.start.checked_sub(self.kept.len() as u64) else {
            return Ok(&self.kept[extent.start as usize..][..len]);
        };
        if let Some(start) = start.checked_sub(self.written) {
            return Ok(&self.unwritten[start as usize..][..len]);
        }
        self.file.read(&(start..start + len as u64), buffer)?;
        Ok(buffer)
    }
}
