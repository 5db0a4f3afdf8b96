//! Sorted runs on disk. They share one file that has no name, so any number of runs takes one
//! descriptor and nothing outlives the process.
//!
//! A row is four bytes that say how much its key shares with the one before, then the rest of the
//! key, and the cells as in a line. That spares a listing most of its size.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use std::path::{Path, PathBuf};

use super::sink::Sink;
use crate::error::{IoResultExt, Result};
use crate::parallel::lock;
use crate::rows::Rows;
use crate::strings::Strings;

/// How much of a run is read at once.
pub const READ_BYTES: usize = 16 << 10;

fn failure(folder: &Path) -> String {
    format!(
        "cannot spill to {}; set TMPDIR to a folder with room, or raise --memory",
        folder.display()
    )
}

pub struct SpillFile {
    file: File,
    len: AtomicU64,
    folder: PathBuf,
}

impl SpillFile {
    pub fn create(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).or_fail(|| failure(folder))?;
        Ok(Self { file, len: AtomicU64::new(0), folder: folder.to_owned() })
    }
}

/// One run: a row for each key, in order.
pub struct Spill {
    extents: VecDeque<Range<u64>>,
    pub longest_row: usize,
}

/// Writes a run.
pub struct SpillWriter<'a> {
    file: &'a SpillFile,
    extents: Mutex<VecDeque<Range<u64>>>,
    longest_row: AtomicUsize,
}

impl<'a> SpillWriter<'a> {
    pub fn new(file: &'a SpillFile) -> Self {
        Self { file, extents: Mutex::default(), longest_row: AtomicUsize::new(0) }
    }

    pub fn finish(self) -> Spill {
        let extents = std::mem::take(&mut *lock(&self.extents));
        Spill { extents, longest_row: self.longest_row.into_inner() }
    }
}

impl Sink for SpillWriter<'_> {
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Vec<u8>) -> Result<()> {
        let mut longest = 0;
        for row in 0..count {
            let (key, start) = (rows.keys.get(row), out.len());
            let shared = row.checked_sub(1).map_or(0, |last| shared_len(rows.keys.get(last), key));
            out.extend_from_slice(&(shared as u32).to_le_bytes());
            out.extend_from_slice(&key[shared..]);
            rows.encode_cells(row, usize::MAX, out);
            out.push(b'\n');
            longest = longest.max(shared + out.len() - start);
        }
        self.longest_row.fetch_max(longest, Ordering::Relaxed);
        Ok(())
    }

    fn write(&self, rows: &[u8]) -> Result<()> {
        let start = self.file.len.fetch_add(rows.len() as u64, Ordering::Relaxed);
        lock(&self.extents).push_back(start..start + rows.len() as u64);
        self.file.file.write_all_at(rows, start).or_fail(|| failure(&self.file.folder))
    }
}

/// How many bytes two keys share at their start, give or take the last few.
fn shared_len(a: &[u8], b: &[u8]) -> usize {
    let words = |key| <[u8]>::as_chunks(key).0.iter().map(|&word| u64::from_le_bytes(word));
    let mut len = 0;
    for (a, b) in words(a).zip(words(b)) {
        len += (a ^ b).trailing_zeros() as usize / 8;
        if a != b {
            break;
        }
    }
    len
}

/// Some rows of a run.
#[derive(Default)]
pub struct SpilledRows {
    pub keys: Strings,
    pub cells: Strings,
}

/// Reads a run from its start.
pub struct SpillReader<'a> {
    unread: BufReader<Extents<'a>>,
    folder: &'a Path,
    in_sight: SpilledRows,
    /// The key that was read last.
    key: Vec<u8>,
}

impl<'a> SpillReader<'a> {
    pub fn new(file: &'a SpillFile, spill: Spill) -> Self {
        let unread = BufReader::with_capacity(READ_BYTES, Extents(&file.file, spill.extents));
        Self { unread, folder: &file.folder, in_sight: SpilledRows::default(), key: Vec::new() }
    }

    /// Reads about `bytes` ahead, and returns the last key there, unless the run is used up.
    pub fn look_ahead(&mut self, bytes: usize) -> Result<Option<Vec<u8>>> {
        while self.in_sight.keys.size() + self.in_sight.cells.size() < bytes
            && self.read_row().or_fail(|| failure(self.folder))?
        {}
        Ok(self.in_sight.keys.last().map(<[u8]>::to_vec))
    }

    fn read_row(&mut self) -> io::Result<bool> {
        if self.unread.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let (SpilledRows { keys, cells }, mut shared) = (&mut self.in_sight, [0; 4]);
        self.unread.read_exact(&mut shared)?;
        self.key.truncate(u32::from_le_bytes(shared) as usize);
        self.unread.read_until(b'\t', &mut self.key)?;
        self.key.pop();
        keys.push(&self.key);
        self.unread.read_until(b'\n', cells.open())?;
        cells.open().pop();
        cells.close();
        Ok(true)
    }

    /// Takes the rows in sight whose keys are not above `last`.
    pub fn take_through(&mut self, last: &[u8]) -> SpilledRows {
        let SpilledRows { keys, cells } = &mut self.in_sight;
        let count = keys.count_through(last);
        SpilledRows { keys: keys.take_first(count), cells: cells.take_first(count) }
    }
}

/// Parts of a file, as one stream.
struct Extents<'a>(&'a File, VecDeque<Range<u64>>);

impl Read for Extents<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, extents) = self;
        while extents.pop_front_if(|extent| extent.is_empty()).is_some() {}
        let Some(extent) = extents.front_mut() else { return Ok(0) };
        let len = buffer.len().min((extent.end - extent.start) as usize);
        file.read_exact_at(&mut buffer[..len], extent.start)?;
        extent.start += len as u64;
        Ok(len)
    }
}
