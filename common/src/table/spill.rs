//! Sorted runs on disk.
//!
//! A row is four bytes that say how much its key shares with the one before, then the rest of the
//! key, and the cells as in a line. That spares a listing most of its size. If the row has long
//! lists, one more cell says where they are.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex};

use super::sink::Sink;
use crate::error::{IoResultExt, Result};
use crate::parallel::{Spool, lock};
use crate::rows::Rows;
use crate::strings::Strings;
use crate::temp_file::{Extent, ExtentReader, TempFile};

/// A longer list is kept apart from its row, since the rows of many runs are read at once.
const LONGEST_LIST: usize = 256 << 10;

/// One run: a row for each key, in order.
#[derive(Default)]
pub struct Spill {
    extents: Vec<Extent>,
    pub longest_row: usize,
}

/// Writes a run.
pub struct SpillWriter<'a> {
    file: &'a Arc<TempFile>,
    longest_list: usize,
    spill: Mutex<Spill>,
}

impl<'a> SpillWriter<'a> {
    /// Lists of over `longest_list` bytes are always kept apart.
    pub fn new(file: &'a Arc<TempFile>, longest_list: usize) -> Self {
        Self { file, longest_list: longest_list.min(LONGEST_LIST), spill: Mutex::default() }
    }

    pub fn finish(self) -> Spill {
        std::mem::take(&mut lock(&self.spill))
    }
}

impl Sink for SpillWriter<'_> {
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Spool) -> Result<()> {
        rows.evict(0..count, self.longest_list, self.file)?;
        let (out, mut longest) = (&mut out.bytes, 0);
        for row in 0..count {
            let (key, start) = (rows.keys.get(row), out.len());
            let shared = row.checked_sub(1).map_or(0, |last| shared_len(rows.keys.get(last), key));
            out.extend_from_slice(&(shared as u32).to_le_bytes());
            out.extend_from_slice(&key[shared..]);
            rows.encode_cells(row, usize::MAX, out);
            if let Some(lists) = rows.long_lists.get(&row) {
                out.push(b'\t');
                lists.encode(out);
            }
            out.push(b'\n');
            longest = longest.max(shared + out.len() - start);
        }
        let mut spill = lock(&self.spill);
        spill.longest_row = spill.longest_row.max(longest);
        Ok(())
    }

    fn write(&self, rows: &[u8]) -> Result<()> {
        let extent = self.file.append(rows)?;
        lock(&self.spill).extents.push(extent);
        Ok(())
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
pub struct SpillReader {
    unread: BufReader<ExtentReader>,
    file: Arc<TempFile>,
    in_sight: SpilledRows,
    /// The key that was read last.
    key: Vec<u8>,
}

impl SpillReader {
    pub fn new(file: &Arc<TempFile>, spill: Spill) -> Self {
        let (in_sight, key) = Default::default();
        Self { unread: file.reader(&spill.extents), file: file.clone(), in_sight, key }
    }

    /// Reads about `bytes` ahead, and returns the last key there, unless the run is used up.
    pub fn look_ahead(&mut self, bytes: usize) -> Result<Option<Vec<u8>>> {
        while self.in_sight.keys.size() + self.in_sight.cells.size() < bytes
            && self.read_row().or_fail(|| self.file.failure())?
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
