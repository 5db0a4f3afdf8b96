//! Sorted runs on disk, as lines. They share one file that has no name, so any number of runs
//! takes one descriptor and nothing outlives the process.

use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use bstr::ByteSlice;

pub struct SpillFile {
    file: File,
    len: AtomicU64,
}

/// One run: a line for each key, in order.
#[derive(Debug, Default)]
pub struct Spill {
    extents: VecDeque<Range<u64>>,
    /// No line is longer, unless it is short anyway.
    pub longest_line: usize,
}

fn failure() -> String {
    format!(
        "cannot spill to {}; set TMPDIR to a folder with room, or raise --memory",
        std::env::temp_dir().display()
    )
}

impl SpillFile {
    pub fn create() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile().with_context(failure)?, len: AtomicU64::new(0) })
    }

    pub fn append(&self, spill: &mut Spill, lines: &[u8]) -> Result<()> {
        let start = self.len.fetch_add(lines.len() as u64, Ordering::Relaxed);
        spill.extents.push_back(start..start + lines.len() as u64);
        // A line that is long enough to matter leaves a whole page without a line end.
        let mut unbroken = 0;
        for page in lines.chunks(4096) {
            unbroken = if page.find_byte(b'\n').is_some() { 0 } else { unbroken + page.len() };
            spill.longest_line = spill.longest_line.max(unbroken);
        }
        self.file.write_all_at(lines, start).with_context(failure)
    }
}

/// Reads a run from its start.
pub struct SpillReader<'a> {
    file: &'a SpillFile,
    unread: Spill,
    buffer: Vec<u8>,
}

impl<'a> SpillReader<'a> {
    pub fn new(file: &'a SpillFile, spill: Spill) -> Self {
        Self { file, unread: spill, buffer: Vec::new() }
    }

    /// Reads about `bytes` ahead, and returns the last key there, unless the run is used up.
    pub fn look_ahead(&mut self, bytes: usize) -> Result<Option<Vec<u8>>> {
        let mut wanted = bytes;
        loop {
            while self.buffer.len() < wanted
                && let Some(extent) = self.unread.extents.front_mut()
            {
                let (start, len) = (self.buffer.len(), (extent.end - extent.start) as usize);
                let len = len.min(wanted - start);
                self.buffer.resize(start + len, 0);
                self.file
                    .file
                    .read_exact_at(&mut self.buffer[start..], extent.start)
                    .with_context(failure)?;
                extent.start += len as u64;
                self.unread.extents.pop_front_if(|extent| extent.is_empty());
            }
            match self.buffer.rfind_byte(b'\n') {
                Some(end) => {
                    return Ok(Some(key_at(&self.buffer, line_start(&self.buffer, end)).to_vec()));
                }
                None if self.unread.extents.is_empty() => return Ok(None),
                None => wanted += wanted / 2,
            }
        }
    }

    /// Takes the lines read so far whose keys are not above `last`.
    pub fn take_through(&mut self, last: &[u8]) -> Vec<u8> {
        let (mut low, mut high) = (0, line_start(&self.buffer, self.buffer.len()));
        while low < high {
            let start = line_start(&self.buffer, low.midpoint(high));
            if key_at(&self.buffer, start) <= last {
                low = self.buffer[start..].find_byte(b'\n').map_or(high, |end| start + end + 1);
            } else {
                high = start;
            }
        }
        if low == 0 {
            return Vec::new();
        }
        let rest = self.buffer.split_off(low);
        std::mem::replace(&mut self.buffer, rest)
    }
}

fn line_start(lines: &[u8], within: usize) -> usize {
    lines[..within].rfind_byte(b'\n').map_or(0, |end| end + 1)
}

fn key_at(lines: &[u8], start: usize) -> &[u8] {
    let line = &lines[start..];
    &line[..line.find_byte(b'\t').unwrap_or(0)]
}
