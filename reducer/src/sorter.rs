//! Sorts rows in bounded memory. Rows with equal sort keys keep their order.
//!
//! Rows are gathered until memory is full, then sorted and spilled as a run. At the end all runs
//! are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use pathroll_common::error::{IoResultExt, Result};
use pathroll_common::result::{ResultRows, Shape};
use pathroll_common::strings::Strings;

use crate::stored::cell_of;

/// Three sorters can be at work at once, within the 256 MiB that `view` promises.
const MEMORY: usize = 40 << 20;

/// The rows that are handed on at once.
const BATCH: usize = 1024;

pub struct Sorter<'a> {
    /// Each row as a line: its sort key, its own key and its cells, each ended by a tab. A tab
    /// sorts before any byte of escaped text, so sort keys keep their order with it.
    lines: Strings,
    runs: Vec<File>,
    folder: &'a Path,
    /// Only so many rows are wanted.
    limit: usize,
    /// Once it has so many, a sort key that no further row need be above.
    threshold: Option<Vec<u8>>,
}

/// A line up to the end of its sort key.
fn sort_key(line: &[u8]) -> &[u8] {
    &line[..memchr::memchr(b'\t', line).unwrap_or(0)]
}

impl<'a> Sorter<'a> {
    /// Spills to this folder.
    pub fn new(folder: &'a Path) -> Self {
        Self {
            lines: Strings::default(),
            runs: Vec::new(),
            folder,
            limit: usize::MAX,
            threshold: None,
        }
    }

    /// Keeps only the first rows, if there is a limit.
    pub fn with_limit(self, limit: Option<usize>) -> Self {
        Self { limit: limit.unwrap_or(usize::MAX), ..self }
    }

    /// A row whose sort key is above this cannot be among the first.
    pub fn threshold(&self) -> Option<&[u8]> {
        self.threshold.as_deref()
    }

    fn failure(&self) -> String {
        format!("cannot spill to {}; set TMPDIR to a folder with room", self.folder.display())
    }

    /// Takes one of some rows, to be sorted `by` a key, with the cells of those measures that have any.
    pub fn push(&mut self, by: &[u8], rows: &ResultRows, row: usize) -> Result<()> {
        let line = self.lines.open();
        for key in [by, rows.keys.get(row)] {
            line.extend_from_slice(key);
            line.push(b'\t');
        }
        let measures = (0..rows.columns.len()).filter(|&measure| !rows.columns[measure].is_empty());
        for cell in measures.flat_map(|measure| rows.cells(row, measure)) {
            cell.write(line);
            line.push(b'\t');
        }
        self.lines.push(b"\n");
        if self.lines.len() / 2 >= self.limit {
            let mut first = Strings::default();
            self.sorted_lines().for_each(|line| first.push(line));
            (self.threshold, self.lines) =
                (first.last().map(|last| sort_key(last).to_vec()), first);
        }
        if self.lines.size() + 48 * self.lines.len() > MEMORY {
            self.spill().or_fail(|| self.failure())?;
        }
        Ok(())
    }

    fn sorted_lines(&self) -> impl Iterator<Item = &[u8]> {
        let mut order: Vec<_> = self.lines.iter().map(sort_key).zip(0..).collect();
        order.sort_by_key(|&(key, _)| key);
        order.into_iter().take(self.limit).map(|(_, index)| self.lines.get(index))
    }

    fn spill(&mut self) -> io::Result<()> {
        let mut run = BufWriter::with_capacity(1 << 18, tempfile::tempfile_in(self.folder)?);
        self.sorted_lines().try_for_each(|line| run.write_all(line))?;
        self.runs.push_mut(run.into_inner()?).rewind()?;
        self.lines.truncate(0);
        Ok(())
    }

    /// Gives all rows to `take`, in order. The `wanted` measures are those that had cells.
    pub fn finish(
        mut self,
        shape: &Shape,
        wanted: &[bool],
        mut take: impl FnMut(ResultRows) -> Result<()>,
    ) -> Result<()> {
        let mut rows = ResultRows::new(shape);
        let mut lines = 0..self.limit;
        let mut push = |line: &[u8]| {
            if lines.next().is_none() {
                return Ok(());
            }
            let mut fields = line.split(|&byte| byte == b'\t').skip(1);
            rows.keys.push(fields.next().unwrap_or_default());
            for ((cells, measure), _) in rows
                .columns
                .iter_mut()
                .zip(&shape.measures)
                .zip(wanted)
                .filter(|(_, is_wanted)| **is_wanted)
            {
                cells.extend(
                    fields.by_ref().take(shape.kind.cells()).map(|it| cell_of(measure.answer, it)),
                );
            }
            if rows.len() == BATCH {
                take(std::mem::replace(&mut rows, ResultRows::new(shape)))
            } else {
                Ok(())
            }
        };
        if self.runs.is_empty() {
            self.sorted_lines().try_for_each(&mut push)?;
        } else {
            self.spill().or_fail(|| self.failure())?;
            self.lines = Strings::default();
            self.merge(push)?;
        }
        take(rows)
    }

    fn merge(&self, mut push: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut readers: Vec<_> = self.runs.iter().map(BufReader::new).collect();
        // Reads the next line of a run, and says whether there is one.
        let mut advance = |Head { key, run, rest }: &mut Head| {
            key.clear();
            rest.clear();
            let read = readers[*run]
                .read_until(b'\t', key)
                .and_then(|_| readers[*run].read_until(b'\n', rest));
            read.map(|count| count > 0).or_fail(|| self.failure())
        };
        let (mut heads, mut line) = (BinaryHeap::new(), Vec::new());
        for run in 0..self.runs.len() {
            let mut head = Head { run, ..Head::default() };
            heads.extend(advance(&mut head)?.then_some(Reverse(head)));
        }
        while let Some(mut head) = heads.peek_mut() {
            line.clone_from(&head.0.key);
            line.extend_from_slice(&head.0.rest);
            push(&line)?;
            if !advance(&mut head.0)? {
                PeekMut::pop(head);
            }
        }
        Ok(())
    }
}

/// The next line of a run. Of equal keys, that of the earlier run comes first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    key: Vec<u8>,
    run: usize,
    rest: Vec<u8>,
}
