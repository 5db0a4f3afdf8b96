//! Holds what the threads of one job share, and merges all that they took in.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::backlog::Backlog;
use super::intake::Intake;
use super::merge::SortedRun;
use super::partition::Partitions;
use super::queue::Queue;
use super::router::{MAX_SPLITTER, Router};
use super::runs::{Overflow, Runs};
use super::sink::Sink;
use super::spill::Spill;
use super::states::Table;
use crate::budget::Budget;
use crate::context::Context;
use crate::error::Result;
use crate::line::Schema;
use crate::parallel::lock;
use crate::path::PathRules;
use crate::temp_file::TempFile;

/// Fewer rows than this are not worth a thread.
const FEW_ROWS: usize = 64;

/// So many keys make a partition whose table stays in the cache.
const PARTITION_KEYS: usize = 16 << 10;

/// The keys that are sampled for each partition.
const SAMPLED: usize = 32;

/// Takes records on several threads, and gives rows to a sink.
pub struct Collector<'a> {
    pub(super) runs: Arc<Runs<'a>>,
    /// Set once any thread finds that there are many keys.
    pub(super) partitions: OnceLock<Partitions<'a>>,
    /// The number of backlogs that were begun.
    pub(super) backlog_count: AtomicUsize,
    pub(super) outcome: Mutex<Outcome>,
}

/// What has come of the threads' own tables.
#[derive(Default)]
pub(super) struct Outcome {
    pub spills: Vec<Spill>,
    pub finished: Vec<SortedRun>,
    /// What the finished tables take.
    pub memory: usize,
    pub backlogs: Vec<Backlog>,
}

impl<'a> Collector<'a> {
    /// With `paths`, each key also counts on its ancestors.
    pub fn new(
        schema: &'a Schema,
        paths: Option<&'a PathRules>,
        context: &'a Context,
        budget: Budget,
        overflow: Overflow,
        sink: &'a dyn Sink,
    ) -> Self {
        let (file, emptied) = (TempFile::new(&context.temp_dir), 0.into());
        let runs = Arc::new(Runs { schema, paths, context, budget, overflow, sink, file, emptied });
        let (partitions, backlog_count, outcome) = Default::default();
        Self { runs, partitions, backlog_count, outcome }
    }

    /// The number of threads that may each have an intake.
    pub fn threads(&self) -> usize {
        self.runs.budget.threads
    }

    /// Where one thread puts its records. All threads together read about `input_bytes`; 0 if that
    /// is not known.
    pub fn intake(&self, input_bytes: u64) -> Intake<'_, 'a> {
        Intake::new(self, input_bytes)
    }

    /// Whether a thread's own table has used up its share of memory.
    pub(super) fn is_full(&self, table: &Table) -> bool {
        let budget = self.runs.budget;
        let shared = self.partitions.get().map_or(0, |it| it.memory() + budget.staging());
        table.memory() > budget.table(shared)
    }

    /// Spills or flushes a thread's own table.
    pub(super) fn empty(&self, table: &mut Table<'a>) -> Result<()> {
        let spill = self.runs.empty(table, &[])?;
        lock(&self.outcome).spills.extend(spill);
        Ok(())
    }

    /// Sets up partitions for so many keys, from those of a table, unless that is done.
    pub(super) fn begin_routing(&self, table: &Table, expected_keys: usize) {
        let Runs { paths, budget, .. } = *self.runs;
        // With the deepest segment first, the keys below a node lie in no range.
        if paths.is_some_and(|paths| paths.options().reverse) {
            return;
        }
        self.partitions.get_or_init(|| {
            // Several for each thread, so that few threads wait for one.
            let wanted = (expected_keys / PARTITION_KEYS).max(4 * budget.threads).max(16);
            let count = wanted.min(budget.partition_count());
            let sample = table.tree.sample(SAMPLED * count, MAX_SPLITTER);
            Partitions::new(Router::new(sample, count, paths), self.runs.clone())
        });
    }

    /// Merges everything into the sink, once all intakes are finished.
    pub fn finish(self) -> Result<()> {
        let Self { runs, partitions, outcome, .. } = &self;
        let Outcome { mut spills, mut finished, memory, mut backlogs } =
            std::mem::take(&mut *lock(outcome));
        let (Runs { context, budget, .. }, partitions) = (&**runs, partitions.get());
        let rows: usize = finished.iter().map(SortedRun::rows_in_memory).sum();
        let is_small = rows < FEW_ROWS && spills.is_empty() && partitions.is_none();
        let threads = if is_small { 1 } else { budget.threads };

        let needed = spills.iter().map(|spill| runs.need(spill)).sum::<usize>();
        let mut held = partitions.map_or(0, Partitions::memory) + needed.min(budget.readers());
        let wanted = held + partitions.map_or(0, |_| budget.builds());
        if runs.overflow == Overflow::Spill && wanted > 0 && wanted + memory > budget.memory {
            spills.push(runs.spill(std::mem::take(&mut finished), threads)?);
        } else {
            held += memory;
        }
        if context.exits_next {
            finished.iter().for_each(SortedRun::never_free);
        }
        finished.extend(runs.read_back(spills, budget.readers(), threads)?);

        // One partition for each thread to build, and one whose rows are being merged.
        let room = budget.memory.saturating_sub(held).max(budget.builds()) / (threads + 1);
        backlogs.sort_unstable_by_key(|backlog| backlog.id);
        let build =
            |index| partitions.map_or(Ok(Vec::new()), |it| it.build(index, &backlogs, room));
        let queue = partitions.map(|it| Queue::new(it.router.partition_count(), threads, &build));
        let has_rest = rows > 0 || queue.is_some();
        let merged = runs.merge(threads).run(finished, queue.as_ref(), runs.sink);
        let emptied = runs.emptied.load(Ordering::Relaxed).div_ceil(budget.memory.max(1));
        context.counters.flushes.add(emptied + usize::from(has_rest));
        merged
    }
}
