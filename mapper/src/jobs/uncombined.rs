//! `--no-combine`: one line for each prefix of each record.

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::line::Schema;
use pathroll_common::measure::{StateColumn, Values};
use pathroll_common::output::Output;
use pathroll_common::parallel::Spool;
use pathroll_common::path::PathRules;
use pathroll_common::rows::Rows;

use super::threads;
use crate::extract::{Extracted, Extractor, Target};
use crate::source::{Chunk, Source};

/// The rows that are made at once. Each may have a long key, and copies of long values.
const ROWS: usize = 32;

/// With `paths`, a record also gets a line for each node above its own.
pub fn write(
    source: &dyn Source,
    extractor: &Extractor,
    (schema, paths): (&Schema, Option<&PathRules>),
    output: &dyn Output,
    context: &Context,
) -> Result<()> {
    threads::write_in_order(source, context, output, || {
        let (mut extracted, mut node) = (Extracted::default(), Vec::new());
        move |chunk: &dyn Chunk, out: &mut Spool| {
            chunk.read(&mut |batch, records| {
                extractor.extract(batch, records, Target::Keys, &mut extracted)?;
                extracted.report(&context.counters);
                let mut lines =
                    Lines::new(schema, &extracted.values, extracted.keys.len(), context);
                for (key, record) in extracted.keys.iter().zip(0..) {
                    // A record is its own node's self, and a descendant of each node above.
                    let mut scope = 0;
                    let mut add = |node: &[u8]| {
                        lines.add(node, std::mem::replace(&mut scope, 1), record, out)
                    };
                    key.clone_into(&mut node);
                    match paths {
                        Some(paths) => paths.walk_up(&mut node, add),
                        None => add(key),
                    }?;
                }
                Ok(lines.flush(out)?)
            })
        }
    })
}

/// The lines of one batch that are not written yet.
struct Lines<'a> {
    /// For each measure, a state for each record on its own.
    records: Vec<Box<dyn StateColumn>>,
    rows: Rows<'a>,
    /// Each slot of the rows that a record counts in, with that record.
    pairs: Vec<(u32, u32)>,
    context: &'a Context,
}

impl<'a> Lines<'a> {
    fn new(schema: &'a Schema, values: &[Values], count: usize, context: &'a Context) -> Self {
        let (mut records, slots) = (schema.columns(), Vec::from_iter(0..count as u32));
        for (column, values) in records.iter_mut().zip(values) {
            column.resize(count);
            column.add(&slots, values, &mut Vec::new());
        }
        Self { records, rows: Rows::new(schema), pairs: Vec::new(), context }
    }

    fn add(&mut self, node: &[u8], scope: usize, record: u32, out: &mut Spool) -> Result<()> {
        if !PathRules::is_hidden(node) {
            self.pairs
                .push(((self.pairs.len() * self.rows.schema.scopes() + scope) as u32, record));
            self.rows.push(node);
        }
        if self.pairs.len() == ROWS { self.flush(out) } else { Ok(()) }
    }

    fn flush(&mut self, out: &mut Spool) -> Result<()> {
        for (column, records) in self.rows.columns.iter_mut().zip(&self.records) {
            column.merge(&**records, &self.pairs);
        }
        self.context.counters.written.add(self.rows.encode(self.pairs.len(), false, out)?);
        self.rows.clear();
        self.pairs.clear();
        out.flush_if_full()
    }
}
