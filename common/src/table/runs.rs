//! Turns tables into sorted runs, in memory or on disk.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::merge::{MIN_LOOK_AHEAD, Merge, SortedRun};
use super::sealed::SealedTable;
use super::sink::Sink;
use super::spill::{Spill, SpillReader, SpillWriter};
use super::states::Table;
use crate::budget::Budget;
use crate::context::Context;
use crate::error::Result;
use crate::line::Schema;
use crate::path::PathRules;
use crate::temp_file::{READ_BYTES, TempFile};

/// What becomes of a table that is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// It goes to the sink at once, which then gets a key more than once.
    Flush,
    /// It waits on disk, so that the sink gets each key once, in order.
    Spill,
}

/// What all tables of one job have in common.
pub struct Runs<'a> {
    pub schema: &'a Schema,
    /// With these, each key also counts on its ancestors.
    pub paths: Option<&'a PathRules>,
    pub context: &'a Context,
    pub budget: Budget,
    pub overflow: Overflow,
    pub sink: &'a dyn Sink,
    pub file: Arc<TempFile>,
    /// The memory of all tables that were full.
    pub emptied: AtomicUsize,
}

impl<'a> Runs<'a> {
    /// An empty table.
    pub fn table(&self) -> Table<'a> {
        Table::new(self.schema, self.paths, self.budget.step())
    }

    /// The rows of a table, if it has any, but for those with the keys `omitted`.
    pub fn seal(&self, table: Table, omitted: &[&[u8]]) -> Result<Option<SortedRun>> {
        if table.tree.nodes.len() == 0 {
            return Ok(None);
        }
        let mut sealed = SealedTable::new(table, omitted);
        sealed.evict(self.schema.scopes(), self.budget.list(), &self.file)?;
        Ok(Some(SortedRun::Memory(Arc::new(sealed), 0..0)))
    }

    /// Empties a table that is full. Returns its rows on disk, unless the sink has them.
    pub fn empty(&self, table: &mut Table<'a>, omitted: &[&[u8]]) -> Result<Option<Spill>> {
        self.emptied.fetch_add(table.memory(), Ordering::Relaxed);
        let full = std::mem::replace(table, self.table());
        match self.overflow {
            Overflow::Flush => self.flush(full, omitted).map(|()| None),
            Overflow::Spill => {
                self.seal(full, omitted)?.map(|run| self.spill(vec![run], 1)).transpose()
            }
        }
    }

    /// Gives the rows of a table to the sink. Their long lists get a file of their own, so that the
    /// space is free again afterwards.
    fn flush(&self, table: Table, omitted: &[&[u8]]) -> Result<()> {
        let own = Self { file: TempFile::new(&self.context.temp_dir), emptied: 0.into(), ..*self };
        own.merge(1).run(Vec::from_iter(own.seal(table, omitted)?), None, self.sink)
    }

    /// A merge on so many threads.
    pub fn merge(&self, threads: usize) -> Merge<'_> {
        Merge { schema: self.schema, budget: self.budget, file: &self.file, threads }
    }

    /// Merges runs into one on disk.
    pub fn spill(&self, runs: Vec<SortedRun>, threads: usize) -> Result<Spill> {
        let writer = SpillWriter::new(&self.file, self.budget.list());
        self.merge(threads).run(runs, None, &writer)?;
        Ok(writer.finish())
    }

    /// The memory that merging a spill takes. A round holds each row about four times: read,
    /// decoded, merged and formatted.
    pub fn need(&self, spill: &Spill) -> usize {
        READ_BYTES + 4 * self.budget.threads * (MIN_LOOK_AHEAD + spill.longest_row)
    }

    /// Opens spills, after merging as many as it takes for the rest to be read in `room` bytes.
    pub fn read_back(
        &self,
        mut spills: Vec<Spill>,
        room: usize,
        threads: usize,
    ) -> Result<Vec<SortedRun>> {
        let read = |spill| SortedRun::Disk(SpillReader::new(&self.file, spill).into());
        loop {
            let mut needed = 0;
            let fitting = spills.iter().take_while(|spill| {
                needed += self.need(spill);
                needed <= room
            });
            let count = fitting.count().max(MIN_FAN_IN);
            if count >= spills.len() {
                return Ok(spills.into_iter().map(read).collect());
            }
            let runs = spills.drain(..count.min(spills.len() - count + 1)).map(read).collect();
            spills.push(self.spill(runs, threads)?);
        }
    }
}

/// So many spills are read at once, however small the memory.
const MIN_FAN_IN: usize = 4;
