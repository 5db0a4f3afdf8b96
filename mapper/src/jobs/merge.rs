//! `merge`: adds up the lines of stored results, in whatever order they come.

use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use pathroll_common::input::{Block, whole_lines};
use pathroll_common::rows::Rows;
use pathroll_common::table::Collector;

use super::{Run, Tally};

pub(super) fn run(run: &Run, sample: &[u8], file: usize) -> Result<Tally> {
    let schema = run
        .job
        .schema_of_lines(sample)
        .with_context(|| format!("{}, line 1", run.input.name(file)))?;
    let printer = run.printer(&schema)?;
    let collector = Collector::new(&schema, None, run.resources, run.overflow(), &printer);
    run.on_threads(run.resources.threads, || {
        let (mut table, mut rows, mut block) =
            (collector.table(), Rows::new(&schema), Block::default());
        while run.input.next(&mut block, &whole_lines) {
            rows.clear();
            run.input.each_line(&block, |line| {
                let (key, cells) = schema.split(line)?;
                rows.push(key);
                rows.decode(rows.keys.len() - 1, cells)
                    .then_some(())
                    .ok_or_else(|| schema.mismatch(line))
            });
            run.records.fetch_add(rows.keys.len() as u64, Ordering::Relaxed);
            table.absorb(&rows);
            collector.relieve(&mut table)?;
        }
        collector.keep(table);
        Ok(())
    })?;
    Ok(Tally { skipped: 0, flushes: collector.finish_for_good()?, lines: printer.finish()? })
}
