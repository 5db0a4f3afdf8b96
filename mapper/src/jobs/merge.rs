//! `merge`: adds up the lines of stored results, in whatever order they come.

use std::sync::Mutex;

use pathroll_common::context::Context;
use pathroll_common::end_mark::Tally;
use pathroll_common::error::Result;
use pathroll_common::input::{Block, Input, whole_lines};
use pathroll_common::line::Schema;
use pathroll_common::parallel::{self, lock};
use pathroll_common::rows::Rows;
use pathroll_common::table::Collector;

/// Fills the collector's tables with all lines.
pub fn fill(
    input: &Input,
    schema: &Schema,
    collector: &Collector,
    context: &Context,
) -> Result<()> {
    let tally = Mutex::new(Tally::default());
    let work = || {
        let (mut intake, mut rows, mut block) =
            (collector.intake(0), Rows::new(schema), Block::default());
        while input.next(&mut block, &whole_lines) {
            rows.clear();
            input.each_line(&block, |line| rows.push_line(line, |_, _| Ok(false)));
            context.counters.records.add(rows.keys.len());
            intake.absorb(&rows)?;
        }
        lock(&tally).add(rows.tally);
        intake.finish()
    };
    parallel::on_threads(collector.threads(), || work().inspect_err(|_| input.abandon()))?;
    input.finish()?;
    lock(&tally).check(context)
}
