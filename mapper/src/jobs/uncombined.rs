//! `--no-combine`: one line for each prefix of each record.

use std::sync::atomic::Ordering;

use anyhow::Result;
use pathroll_common::path::{Chain, Paths};
use pathroll_common::rows::Rows;
use pathroll_common::table::Sink;

use super::{Run, Tally};
use crate::layout::Layout;
use crate::record::{Batch, Plan, Reader};

pub(super) fn run(run: &Run, layout: &Layout, threads: usize) -> Result<Tally> {
    let plan = Plan::new(run.job, layout)?;
    let schema = run.job.schema(&layout.currency_signs());
    let (printer, schema) = (&run.printer(&schema)?, &schema);
    let skipped = run.in_order(layout, threads, || {
        let (mut batch, mut rows, mut chain) =
            (Batch::new(&plan), Rows::new(schema), Chain::default());
        move |reader: &mut Reader, out: &mut Vec<u8>| {
            while batch.refill(reader, None) {
                rows.clear();
                // Each slot that a record counts in, with that record.
                let mut pairs = Vec::new();
                for (key, record) in batch.keys.iter().zip(0..) {
                    if schema.is_rank() {
                        rows.push(key);
                        pairs.push((record, record));
                        continue;
                    }
                    for (index, node) in chain
                        .climb(&run.job.paths, key)
                        .iter()
                        .enumerate()
                        .filter(|(_, node)| !Paths::is_hidden(node))
                    {
                        pairs.push((2 * rows.keys.len() as u32 + u32::from(index > 0), record));
                        rows.push(node);
                    }
                }
                let records: Vec<_> = (0..batch.keys.len() as u32).collect();
                for (column, values) in rows.columns.iter_mut().zip(&batch.values) {
                    let mut alone = column.fresh();
                    alone.resize(records.len());
                    alone.add(&records, values, &mut Vec::new());
                    column.merge(&*alone, &pairs);
                }
                let count = rows.keys.len();
                printer.format(&mut rows, count, out)?;
            }
            run.records.fetch_add(std::mem::take(&mut batch.records), Ordering::Relaxed);
            Ok(())
        }
    })?;
    Ok(Tally { skipped, lines: printer.finish()?, flushes: 0 })
}
