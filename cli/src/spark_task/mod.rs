//! What Spark's executors run, between the two ends of a `TRANSFORM`. `launch::spark` writes the SQL.
//!
//! Spark's pipes carry lines of UTF-8, damage all other bytes, and are slow for each line. So records
//! come encoded ([`files`], [`table`]), and lines leave by the block ([`blocks`]).

mod blocks;
mod files;
mod report;
mod table;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use clap::{CommandFactory, Parser, ValueEnum};
use pathroll_command::arguments::CommandLine;
use pathroll_command::{JobOptions, terminal};
use pathroll_common::context::{Context, Split};
use pathroll_common::input::files::{STANDARD_INPUT, open};
use pathroll_common::output::Output;
use pathroll_common::plan::{Header, Plan, Presentation};
use pathroll_mapper::{Combining, Mapper, side_files};

use blocks::{ResultBlocks, ShuffleBlocks};
use report::Notes;

pub use blocks::REPORT;
pub use files::line_end;
pub use report::Report;
pub use table::{CellKind, TableColumn};

/// The word that calls this. No help lists it.
pub const COMMAND: &str = "spark-task";

#[derive(Parser)]
#[command(name = COMMAND)]
struct Arguments {
    stage: Stage,
    /// So many shares of the keys are dealt out to the reducers
    #[arg(long, default_value_t = 1)]
    buckets: usize,
    /// The input is a table's rows, which have these cells
    #[arg(long)]
    column: Vec<TableColumn>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    Map,
    Reduce,
}

pub fn run(arguments: &[OsString]) -> Result<()> {
    let command_line = CommandLine::new(Arguments::command(), Vec::new());
    let Some((job, own)) = command_line.parse::<Arguments>(arguments)? else { return Ok(()) };
    let mut input = BufReader::with_capacity(1 << 20, open(STANDARD_INPUT.as_ref())?);
    let output = terminal::standard_output()?;
    let outcome = match own.stage {
        Stage::Map => map(&job, &own, &mut input, &output),
        Stage::Reduce => reduce(&job, &mut input, &output),
    };
    // Spark would report a broken pipe, and not our message.
    let _ = io::copy(&mut input, &mut io::sink());
    outcome
}

fn map(
    job: &JobOptions,
    own: &Arguments,
    input: &mut (impl BufRead + Send),
    output: &dyn Output,
) -> Result<()> {
    let blocks: Box<dyn Output> = match job.plan {
        Plan::Expand(_) => Box::new(ResultBlocks::new(output)),
        _ => Box::new(ShuffleBlocks::new(output, own.buckets)?),
    };
    let (notes, mut report) = (Arc::new(Notes::default()), Report::default());
    let mut header = job.presentation.header == Header::Always;
    let plan = side_files::resolve(&job.plan)?;
    let map_one = |split: Split| {
        let inputs = copy_to_merge(&job.plan, &split);
        let context = Context { observer: notes.clone(), ..context(job, split) };
        let mapper = Mapper::open(&plan, &inputs, &context)?;
        match job.plan {
            Plan::Expand(_) => mapper.expand(&Uncommitted(&*blocks), std::mem::take(&mut header)),
            _ => mapper.write_lines(&Uncommitted(&*blocks), Combining::InMemory),
        }?;
        report.add_counts(&context.counters);
        Ok(())
    };
    match &own.column[..] {
        [] => files::each(input, job.plan.scan().and_then(|scan| scan.reading.format), map_one),
        columns => {
            piped("the rows of one task", |out| table::as_json(input, columns, out), map_one)
        }
    }?;
    blocks.commit()?;
    Ok(blocks::write_report(&report.with_notes(&notes), output)?)
}

fn reduce(job: &JobOptions, input: &mut (impl BufRead + Send), output: &dyn Output) -> Result<()> {
    let plan = Plan::Merge(job.merge_plan()?);
    let presentation = Presentation { omits_end_mark: true, ..job.presentation.clone() };
    piped(
        "the mappers' lines",
        |out| blocks::unpack(input, out, output),
        |split| {
            let (inputs, context) = (copy_to_merge(&plan, &split), context(job, split));
            let mapper = Mapper::open(&plan, &inputs, &context)?;
            Ok(pathroll::run_opened(&mapper, &presentation, &ResultBlocks::new(output))?)
        },
    )
}

/// Spark gives each executor a working folder on a disk that is meant for such files.
fn context(job: &JobOptions, split: Split) -> Context {
    Context { split: Some(split), temp_dir: ".".into(), exits_next: false, ..job.task_context() }
}

/// The other jobs find the copy in the split by themselves.
fn copy_to_merge(plan: &Plan, split: &Split) -> Vec<PathBuf> {
    split.copy.iter().filter(|_| plan.scan().is_none()).cloned().collect()
}

/// Lets `read` have, as a split of this `name`, what `fill` writes meanwhile.
fn piped(
    name: &str,
    fill: impl FnOnce(&mut dyn Write) -> Result<()> + Send,
    read: impl FnOnce(Split) -> Result<()>,
) -> Result<()> {
    let (reader, writer) = io::pipe()?;
    thread::scope(|scope| {
        let filling = scope.spawn(move || {
            let mut writer = BufWriter::with_capacity(256 << 10, writer);
            fill(&mut writer).and_then(|()| Ok(writer.flush()?))
        });
        let copy = Some(format!("/dev/fd/{}", reader.as_raw_fd()).into());
        let outcome = read(Split { name: Some(name.to_owned()), copy, ..Split::default() });
        drop(reader);
        outcome.and(filling.join().expect("no panic"))
    })
}

/// An output that goes on when one of several runs has ended.
struct Uncommitted<'a>(&'a dyn Output);

impl Output for Uncommitted<'_> {
    fn write(&self, bytes: &[u8]) -> pathroll::Result<()> {
        self.0.write(bytes)
    }

    fn commit(&self) -> pathroll::Result<()> {
        Ok(())
    }
}
