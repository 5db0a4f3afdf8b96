//! Keeps the threads' tables within the limit on memory, and merges all that they gathered.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::merge::{MIN_LOOK_AHEAD, SortedRun, merge};
use super::sealed::SealedTable;
use super::sink::Sink;
use super::spill::{READ_BYTES, Spill, SpillFile, SpillReader, SpillWriter};
use super::states::Table;
use crate::context::Context;
use crate::error::Result;
use crate::line::Schema;
use crate::parallel::lock;
use crate::path::PathRules;

/// Offsets within a table have 31 bits; this leaves room for the batch that crosses the limit.
const MAX_TABLE: usize = 3 << 29;

/// What becomes of a table that is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// It goes to the sink at once, which then gets a key more than once.
    Flush,
    /// It waits on disk, so that the sink gets each key once, in order.
    Spill,
}

/// What the threads of one job share.
pub struct Collector<'a> {
    schema: &'a Schema,
    paths: Option<&'a PathRules>,
    context: &'a Context,
    threads: usize,
    overflow: Overflow,
    sink: &'a dyn Sink,
    spill_file: Mutex<Option<Arc<SpillFile>>>,
    spills: Mutex<Vec<Spill>>,
    finished: Mutex<Vec<SealedTable>>,
    flushes: AtomicU64,
}

impl<'a> Collector<'a> {
    /// For so many threads, which share the memory. With `paths`, each key also counts on its ancestors.
    pub fn new(
        schema: &'a Schema,
        paths: Option<&'a PathRules>,
        context: &'a Context,
        threads: usize,
        overflow: Overflow,
        sink: &'a dyn Sink,
    ) -> Self {
        let (spill_file, spills, finished, flushes) = Default::default();
        Self {
            schema,
            paths,
            context,
            threads,
            overflow,
            sink,
            spill_file,
            spills,
            finished,
            flushes,
        }
    }

    /// The number of threads that may each hold a table.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// An empty table for one thread.
    pub fn table(&self) -> Table<'a> {
        Table::new(self.schema, self.paths)
    }

    /// Empties a table if it has used up its share of memory. To be called after each batch.
    pub fn flush_if_full(&self, table: &mut Table<'a>) -> Result<()> {
        if table.memory() <= MAX_TABLE.min(self.context.memory / self.threads) {
            return Ok(());
        }
        let sealed = SealedTable::new(std::mem::replace(table, self.table()));
        self.flushes.fetch_add(1, Ordering::Relaxed);
        let runs = vec![SortedRun::Memory(&sealed, 0..0)];
        match self.overflow {
            Overflow::Flush => merge(runs, self.schema, 1, self.context.memory, self.sink),
            Overflow::Spill => self.spill(runs, 1),
        }
    }

    /// Takes the table of a thread that has no more input.
    pub fn keep(&self, table: Table) {
        if table.tree.nodes.len() > 0 {
            let sealed = SealedTable::new(table);
            lock(&self.finished).push(sealed);
        }
    }

    /// Merges everything into the sink.
    pub fn finish(self) -> Result<()> {
        let merged = self.merge_all();
        if self.context.exits_next {
            std::mem::forget(self);
        }
        merged
    }

    fn merge_all(&self) -> Result<()> {
        let (threads, memory) = (self.threads, self.context.memory);
        let mut finished = lock(&self.finished);
        let flushes = self.flushes.load(Ordering::Relaxed) + u64::from(!finished.is_empty());
        self.context.counters.flushes.add(flushes as usize);
        if flushes == 0 {
            return Ok(());
        }
        // A round holds each row about four times: read, decoded, merged and formatted.
        let need = |spill: &Spill| READ_BYTES + 4 * threads * (MIN_LOOK_AHEAD + spill.longest_row);
        let total_need = || lock(&self.spills).iter().map(need).sum::<usize>();
        let file = lock(&self.spill_file).clone();
        let read = |spill| {
            SortedRun::Disk(SpillReader::new(
                file.as_deref().expect("a file for the spills"),
                spill,
            ))
        };

        if total_need() > memory / 8 {
            self.spill(
                finished.iter().map(|table| SortedRun::Memory(table, 0..0)).collect(),
                threads,
            )?;
            finished.clear();
        }
        let room = memory.max(8 << 20);
        while total_need() > room && lock(&self.spills).len() > 2 {
            let mut spills = lock(&self.spills);
            let mut needed = 0;
            let fitting = spills.iter().take_while(|spill| {
                needed += need(spill);
                needed <= room
            });
            let count = fitting.count().max(2);
            let runs = spills.drain(..count).map(read).collect();
            drop(spills);
            self.spill(runs, threads)?;
        }

        let mut runs: Vec<_> = lock(&self.spills).drain(..).map(read).collect();
        runs.extend(finished.iter().map(|table| SortedRun::Memory(table, 0..0)));
        let is_small = file.is_none() && finished.iter().map(SealedTable::len).sum::<usize>() < 64;
        merge(runs, self.schema, if is_small { 1 } else { threads }, memory, self.sink)
    }

    fn spill(&self, runs: Vec<SortedRun>, threads: usize) -> Result<()> {
        let file = match &mut *lock(&self.spill_file) {
            Some(file) => file.clone(),
            none => none.insert(Arc::new(SpillFile::create(&self.context.temp_dir)?)).clone(),
        };
        let writer = SpillWriter::new(&file);
        merge(runs, self.schema, threads, self.context.memory, &writer)?;
        lock(&self.spills).push(writer.finish());
        Ok(())
    }
}
