//! `--no-combine`: one line for each prefix of each record.

use std::sync::atomic::Ordering;

use anyhow::Result;
use pathroll_common::measure::{Column, Values};
use pathroll_common::path::Paths;
use pathroll_common::rows::Rows;
use pathroll_common::system::parallel::Spool;
use pathroll_common::table::Sink;

use super::{Run, Tally};
use crate::layout::Layout;
use crate::record::{Batch, Plan, Reader};

/// The rows that are made at once. Each may have a long key, and copies of long values.
const ROWS: usize = 32;

pub(super) fn run(run: &Run, layout: &Layout, threads: usize) -> Result<Tally> {
    let plan = Plan::new(run.job, layout)?;
    let schema = run.job.schema(&layout.currency_signs());
    let (printer, schema) = (&run.printer(&schema)?, &schema);
    let skipped = run.in_order(layout, threads, || {
        let (mut batch, mut rows, mut node) = (Batch::new(&plan), Rows::new(schema), Vec::new());
        move |reader: &mut Reader, out: &mut Spool| {
            while batch.refill(reader, None) {
                let alone = states_of_each(schema.columns(), &batch.values, batch.keys.len());
                // Each slot of the rows that a record counts in, with that record.
                let mut pairs = Vec::new();
                let mut print = |rows: &mut Rows, pairs: &mut Vec<_>| {
                    for (column, alone) in rows.columns.iter_mut().zip(&alone) {
                        column.merge(&**alone, pairs);
                    }
                    printer.format(rows, pairs.drain(..).len(), &mut out.bytes)?;
                    rows.clear();
                    out.relieve()
                };
                for (key, record) in batch.keys.iter().zip(0..) {
                    key.clone_into(&mut node);
                    let mut scope = 0;
                    while scope == 0 || (!schema.is_rank() && run.job.paths.move_up(&mut node, 0)) {
                        if !Paths::is_hidden(&node) {
                            pairs.push(((pairs.len() * schema.scopes() + scope) as u32, record));
                            rows.push(&node);
                        }
                        if pairs.len() == ROWS {
                            print(&mut rows, &mut pairs)?;
                        }
                        scope = 1;
                    }
                }
                print(&mut rows, &mut pairs)?;
            }
            run.records.fetch_add(std::mem::take(&mut batch.records), Ordering::Relaxed);
            Ok(())
        }
    })?;
    Ok(Tally { skipped, lines: printer.finish()?, flushes: 0 })
}

/// For each measure, a state for each record on its own.
fn states_of_each(
    mut columns: Vec<Box<dyn Column>>,
    values: &[Values],
    records: usize,
) -> Vec<Box<dyn Column>> {
    let slots: Vec<_> = (0..records as u32).collect();
    for (column, values) in columns.iter_mut().zip(values) {
        column.resize(records);
        column.add(&slots, values, &mut Vec::new());
    }
    columns
}
