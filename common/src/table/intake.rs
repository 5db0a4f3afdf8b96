//! Takes the records of one thread: into its own table, or on to the partitions.

use super::collector::Collector;
use super::forecast::Forecast;
use super::routing::Routing;
use super::states::Table;
use super::tally::Tally;
use crate::error::Result;
use crate::measure::Values;
use crate::parallel::lock;
use crate::rows::Rows;
use crate::strings::Strings;

/// One thread's way into a [`Collector`].
pub struct Intake<'c, 'a> {
    collector: &'c Collector<'a>,
    table: Table<'a>,
    forecast: Forecast,
    routing: Option<Routing<'c, 'a>>,
}

impl<'c, 'a> Intake<'c, 'a> {
    pub(super) fn new(collector: &'c Collector<'a>, input_bytes: u64) -> Self {
        let (table, forecast) =
            (collector.runs.table(), Forecast::new(&collector.runs, input_bytes));
        Self { collector, table, forecast, routing: None }
    }

    /// The thread's own table. Its ids hold until the next batch is added.
    pub fn table(&self) -> &Table<'a> {
        &self.table
    }

    /// Adds a batch of records: the id of each, the keys of those whose id is `UNKNOWN`, and the
    /// values for each measure.
    pub fn add(&mut self, ids: &mut [u32], keys: &Strings, values: &[Values]) -> Result<()> {
        let Self { collector, table, forecast, routing } = self;
        let mut keys = keys.all_padded();
        if let Some(partitions) = collector.partitions.get() {
            let routing = routing.get_or_insert_with(|| Routing::new(collector, partitions));
            keys = routing.route(table, ids, keys, values)?;
        }
        let new_keys = table.add(ids, &keys, values, |table| {
            if collector.is_full(table) {
                if let Some(expected) = forecast.when_full() {
                    collector.begin_routing(table, expected);
                }
                empty(table, routing, collector)?;
            }
            Ok(())
        })?;
        if let Some(expected) = forecast.after_batch(ids.len(), new_keys, table.tree.nodes.len()) {
            collector.begin_routing(table, expected);
        }
        Ok(())
    }

    /// Adds what some tallies hold in these slots, each under its key, if the job has a hierarchy.
    pub fn add_tallied(
        &mut self,
        keys: &Strings,
        slots: &[usize],
        tallies: &[Tally],
    ) -> Result<()> {
        let mut rest = &keys.all_padded()[..];
        while !rest.is_empty() {
            let slots = &slots[slots.len() - rest.len()..];
            self.table.add_tallied(&mut rest, slots, tallies);
            self.empty_if_full()?;
        }
        Ok(())
    }

    /// Merges rows that already have all their states, if the job has no hierarchy.
    pub fn absorb(&mut self, rows: &Rows) -> Result<()> {
        self.table.absorb(rows);
        self.empty_if_full()
    }

    fn empty_if_full(&mut self) -> Result<()> {
        let Self { collector, table, routing, .. } = self;
        if collector.is_full(table) { empty(table, routing, collector) } else { Ok(()) }
    }

    /// Hands all over, when the thread has no more input.
    pub fn finish(self) -> Result<()> {
        let backlog = self.routing.map(Routing::finish).transpose()?;
        let memory = self.table.memory();
        let run = self.collector.runs.seal(self.table, &[])?;
        let mut outcome = lock(&self.collector.outcome);
        outcome.memory += memory;
        outcome.finished.extend(run);
        outcome.backlogs.extend(backlog);
        Ok(())
    }
}

/// Empties a thread's own table. The slots that its routing knows go with it.
fn empty<'a>(
    table: &mut Table<'a>,
    routing: &mut Option<Routing>,
    collector: &Collector<'a>,
) -> Result<()> {
    routing.iter_mut().for_each(Routing::forget_slots);
    collector.empty(table)
}
