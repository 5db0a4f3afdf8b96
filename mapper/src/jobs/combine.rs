//! `rollup` and `rank`: each thread combines its records in a table.

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::parallel;
use pathroll_common::table::Collector;

use crate::extract::{Extracted, Extractor};
use crate::source::Source;

/// Fills the collector's tables with all records.
pub fn fill(
    source: &dyn Source,
    extractor: &Extractor,
    collector: &Collector,
    context: &Context,
) -> Result<()> {
    let work = || {
        let (mut table, mut chunk) = (collector.table(), source.chunk());
        let (mut extracted, mut count, mut kept) = (Extracted::default(), 0, 0);
        while chunk.refill() {
            chunk.read(&mut |batch, records| {
                extractor.extract(batch, records.clone(), Some(&table), &mut extracted)?;
                (count, kept) = (count + records.len(), kept + extracted.wanted.len());
                table.add(&mut extracted.ids, &extracted.keys, &extracted.values);
                Ok(collector.flush_if_full(&mut table)?)
            })?;
        }
        context.counters.records.add(count);
        context.counters.kept.add(kept);
        collector.keep(table);
        Ok(())
    };
    parallel::on_threads(collector.threads(), || work().inspect_err(|_| source.abandon()))?;
    source.finish()
}
