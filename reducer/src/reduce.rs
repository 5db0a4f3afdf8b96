//! Merges the lines of each key, holding one block of rows at a time.

use std::cmp::Ordering;
use std::path::PathBuf;

use anyhow::{Context, Result};
use pathroll_common::input::{Block, Input, files, whole_lines};
use pathroll_common::job::{Job, JobKind};
use pathroll_common::output::Output;
use pathroll_common::present::Printer;
use pathroll_common::rows::Rows;
use pathroll_common::system::{Resources, task};
use pathroll_common::table::Sink;
use pathroll_common::usage;

use crate::order::Order;

pub fn run(job: &Job, names: &[PathBuf]) -> Result<()> {
    if job.kind == JobKind::Expand {
        usage!("expand has no reducer: the mapper's output is the result");
    }
    let mut input = Input::new(files::list(names)?);
    input.hide_progress();
    let output = Output::standard()?;
    let (file, sample) = input.sample()?;
    let schema =
        job.schema_of_lines(&sample).with_context(|| format!("{}, line 1", input.name(file)))?;
    let printer = Printer::of_result(&output, job, &schema)?;
    let memory = Resources::new(&job.flags.run).memory;

    let (mut rows, mut block, mut bytes) = (Rows::new(&schema), Block::default(), Vec::new());
    let mut order = Some(Order::default()).filter(|_| !job.flags.run.grouped);
    let mut print = |rows: &mut Rows, count: usize| {
        rows.check_size(memory)?;
        bytes.clear();
        printer.format(rows, count, &mut bytes)?;
        printer.write(&bytes)
    };
    while input.next(&mut block, &whole_lines)
        && input.each_line(&block, |line| take(line, &mut rows, &mut order))
    {
        // The last key may go on in the next block.
        let whole = rows.keys.len().saturating_sub(1);
        print(&mut rows, whole)?;
        rows.keep_last();
    }
    input.finish()?;
    let rest = rows.keys.len();
    print(&mut rows, rest)?;
    let written = printer.finish()?;
    // Combiners run any number of times, so their counts would mean nothing.
    if !job.flags.output.partial {
        task::count(&[("rows written", written)]);
    }
    Ok(())
}

#[inline]
fn take(line: &[u8], rows: &mut Rows, order: &mut Option<Order>) -> Result<()> {
    let (key, cells) = rows.schema.split(line)?;
    match rows.keys.last().map(|previous| (previous, key.cmp(previous))) {
        Some((_, Ordering::Equal)) => {}
        Some((previous, direction)) => {
            order.as_mut().map_or(Ok(()), |order| order.check(previous, key, direction.is_gt()))?;
            rows.push(key);
        }
        None => rows.push(key),
    }
    if rows.decode(rows.keys.len() - 1, cells) { Ok(()) } else { Err(rows.schema.mismatch(line)) }
}
