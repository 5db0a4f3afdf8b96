//! Merges the lines of each key, holding one block of rows at a time.

use std::path::PathBuf;

use pathroll_common::budget::Budget;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::input::{Block, Input, files, whole_lines};
use pathroll_common::line::Schema;
use pathroll_common::output::Output;
use pathroll_common::parallel::{self, Spool};
use pathroll_common::plan::{Merge, Plan, Presentation};
use pathroll_common::rows::Rows;
use pathroll_common::table::Sink;
use pathroll_common::temp_file::TempFile;

use crate::order::Order;
use crate::writer::write_result;

/// The order in which the lines come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// Keys ascend, and that is checked.
    Sorted,
    /// Equal keys are together, but in any order.
    Grouped,
}

/// Reads the lines in some files, or else on standard input, and writes their result.
pub fn reduce(
    (merge, presentation): (&Merge, &Presentation),
    inputs: &[PathBuf],
    arrival: Arrival,
    output: &dyn Output,
    context: &Context,
) -> Result<()> {
    let input = Input::new(files::list_outputs(inputs, context)?, context);
    let (schema, plan) = (merge.schema(&input.sample()?)?, Plan::Merge(merge.clone()));
    write_result((&plan, &schema), presentation, output, context, |sink| {
        let merge = |out: &mut Spool| merge_lines(&input, &schema, arrival, (sink, out), context);
        parallel::alone(merge, |bytes| sink.write(bytes))
    })
}

fn merge_lines(
    input: &Input,
    schema: &Schema,
    arrival: Arrival,
    (sink, out): (&dyn Sink, &mut Spool),
    context: &Context,
) -> Result<()> {
    let (mut rows, mut block) = (Rows::new(schema), Block::default());
    let (budget, mut file) =
        (Budget { memory: context.memory, threads: 1 }, TempFile::new(&context.temp_dir));
    let mut order = Order::default();
    let mut continues = |last: &[u8], key: &[u8]| {
        let direction = key.cmp(last);
        if direction.is_ne() && arrival == Arrival::Sorted {
            order.check(last, key, direction.is_gt())?;
        }
        Ok(direction.is_eq())
    };
    let mut write = |rows: &mut Rows, held_back: usize| {
        // Once no list lies in the file, a new one gives its space back.
        if rows.long_lists.is_empty() {
            file = TempFile::new(&context.temp_dir);
        }
        rows.evict_if_over(budget.list(), &file)?;
        sink.format(rows, rows.keys.len().saturating_sub(held_back), out)?;
        out.flush()
    };
    while input.next(&mut block, &whole_lines)
        && input.each_line(&block, |line| rows.push_line(line, &mut continues))
    {
        // The last key may go on in the next block.
        write(&mut rows, 1)?;
        rows.keep_last();
    }
    input.finish()?;
    rows.tally.check(context)?;
    write(&mut rows, 0)
}
