//! `rollup` and `rank`: each thread combines its records in a table, and the tables are merged.

use std::sync::atomic::Ordering;

use anyhow::Result;
use pathroll_common::input::Block;
use pathroll_common::system::Resources;
use pathroll_common::table::Collector;

use super::{Run, Tally};
use crate::layout::Layout;
use crate::record::{Batch, Plan, Reader};

pub(super) fn run(run: &Run, layout: &Layout, threads: usize) -> Result<Tally> {
    let plan = Plan::new(run.job, layout)?;
    let schema = run.job.schema(&layout.currency_signs());
    let printer = run.printer(&schema)?;
    let paths = (!schema.is_rank()).then_some(&run.job.paths);
    let collector = Collector::new(
        &schema,
        paths,
        Resources { threads, ..run.resources },
        run.overflow(),
        &printer,
    );
    let skipped = run.on_threads(threads, || {
        let (mut table, mut batch, mut block) =
            (collector.table(), Batch::new(&plan), Block::default());
        while run.input.next(&mut block, &|text| layout.dialect.cut(text)) {
            let mut reader = Reader::new(&block, layout);
            while batch.refill(&mut reader, Some(&table)) {
                table.add(&mut batch.ids, &batch.keys, &batch.values);
                collector.relieve(&mut table)?;
            }
            reader.report(&block, &run.input);
        }
        run.records.fetch_add(batch.records, Ordering::Relaxed);
        collector.keep(table);
        Ok(())
    })?;
    Ok(Tally { skipped, flushes: collector.finish_for_good()?, lines: printer.finish()? })
}
