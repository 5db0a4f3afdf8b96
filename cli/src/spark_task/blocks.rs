//! What a task writes: rows of a bucket, a tab, and a block of many lines in base 64.

use std::hash::BuildHasher;
use std::io::{BufRead, Write};
use std::sync::Mutex;

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use bstr::io::BufReadExt;
use foldhash::quality::FixedState;
use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::output::Output;
use pathroll_common::parallel::lock;

use super::report::Report;

/// The bucket of a row that holds a task's [`Report`], and no lines.
pub const REPORT: i32 = -1;

/// The lines that wait in all buckets together.
const SHUFFLE_BYTES: usize = 16 << 20;

/// Small enough for the JVM's young heap.
const RESULT_BYTES: usize = 128 << 10;

fn write_row(bucket: usize, block: &[u8], output: &dyn Output) -> Result<()> {
    let mut row = format!("{bucket}\t");
    BASE64_STANDARD.encode_string(block, &mut row);
    row.push('\n');
    output.write(row.as_bytes())
}

pub fn write_report(report: &Report, output: &dyn Output) -> Result<()> {
    output.write(format!("{REPORT}\t{}\n", report.encode()).as_bytes())
}

/// Deals a mapper's lines out by their keys, and compresses them.
pub struct ShuffleBlocks<'a> {
    output: &'a dyn Output,
    waiting: Mutex<(Vec<Vec<u8>>, zstd::bulk::Compressor<'static>)>,
}

impl<'a> ShuffleBlocks<'a> {
    pub fn new(output: &'a dyn Output, buckets: usize) -> std::io::Result<Self> {
        let waiting = (vec![Vec::new(); buckets.max(1)], zstd::bulk::Compressor::new(1)?);
        Ok(Self { output, waiting: waiting.into() })
    }

    fn send(
        &self,
        bucket: usize,
        lines: &mut Vec<u8>,
        zstd: &mut zstd::bulk::Compressor,
    ) -> Result<()> {
        let block =
            zstd.compress(&std::mem::take(lines)).or_fail(|| "cannot compress".to_owned())?;
        write_row(bucket, &block, self.output)
    }
}

impl Output for ShuffleBlocks<'_> {
    /// A mapper writes whole lines.
    fn write(&self, bytes: &[u8]) -> Result<()> {
        let (buckets, zstd) = &mut *lock(&self.waiting);
        let full = SHUFFLE_BYTES / buckets.len();
        for line in bytes.lines_with_terminator() {
            // All tasks run the same binary, so they agree on this hash.
            let key = &line[..line.find_byte(b'\t').unwrap_or(0)];
            let bucket = FixedState::default().hash_one(key) as usize % buckets.len();
            let lines = &mut buckets[bucket];
            if lines.len() + line.len() > full && !lines.is_empty() {
                self.send(bucket, lines, zstd)?;
                lines.reserve(full);
            }
            lines.extend_from_slice(line);
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        let (buckets, zstd) = &mut *lock(&self.waiting);
        let mut filled = buckets.iter_mut().enumerate().filter(|(_, lines)| !lines.is_empty());
        filled.try_for_each(|(bucket, lines)| self.send(bucket, lines, zstd))
    }
}

/// Writes the lines of what [`ShuffleBlocks`] wrote, and passes the reports on.
pub fn unpack(
    rows: &mut impl BufRead,
    lines: &mut dyn Write,
    reports: &dyn Output,
) -> anyhow::Result<()> {
    let (report, mut zstd) = (format!("{REPORT}\t"), zstd::zstd_safe::DCtx::create());
    for row in rows.byte_lines() {
        let row = row?;
        if row.starts_with(report.as_bytes()) {
            reports.write(&[&row[..], b"\n"].concat())?;
            continue;
        }
        let block =
            BASE64_STANDARD.decode(row.split_once_str("\t").context("a row has no block")?.1)?;
        std::io::copy(&mut zstd::Decoder::with_context(&block[..], &mut zstd), lines)?;
    }
    Ok(())
}

/// Cuts a result into blocks of whole lines. Spark adds the last line end of each.
pub struct ResultBlocks<'a> {
    output: &'a dyn Output,
    waiting: Mutex<Vec<u8>>,
}

impl<'a> ResultBlocks<'a> {
    pub fn new(output: &'a dyn Output) -> Self {
        Self { output, waiting: Mutex::default() }
    }
}

impl Output for ResultBlocks<'_> {
    fn write(&self, mut bytes: &[u8]) -> Result<()> {
        let mut waiting = lock(&self.waiting);
        loop {
            let lacking = RESULT_BYTES.saturating_sub(waiting.len()).min(bytes.len());
            let Some(end) = bytes[lacking..].find_byte(b'\n').map(|at| lacking + at) else { break };
            waiting.extend_from_slice(&bytes[..end]);
            write_row(0, &waiting, self.output)?;
            waiting.clear();
            bytes = &bytes[end + 1..];
        }
        waiting.extend_from_slice(bytes);
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        let waiting = std::mem::take(&mut *lock(&self.waiting));
        waiting.strip_suffix(b"\n").map_or(Ok(()), |lines| write_row(0, lines, self.output))
    }
}
