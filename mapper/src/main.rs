//! `pathroll-mapper`: records in, one line for each path prefix out.

mod signals;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};
use pathroll_command::alloc::Allocator;
use pathroll_command::arguments::CommandLine;
use pathroll_command::{JobOptions, exit, task, terminal};
use pathroll_common::error::Result;
use pathroll_common::plan::{Header, Plan};
use pathroll_mapper::{Combining, Mapper};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const ABOUT: &str = "\
Rolls records up a hierarchy: for every node, how much is here, how much below, how much in all.

  $ printf '111,/A/B\\n222,/A\\n' | pathroll-mapper --sum 1 | LC_ALL=C sort | pathroll-reducer
  /       0    333  333
  /A      222  111  333
  /A/B    111  0    111

The first argument may name the job: rollup (the default), expand, merge or rank.";

#[derive(Parser)]
#[command(name = "pathroll-mapper", about = ABOUT, override_usage = "pathroll-mapper [JOB] [OPTIONS] [FILE]...")]
struct Arguments {
    /// Files or folders to read [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

fn main() -> ExitCode {
    exit::run("pathroll-mapper", || {
        let command_line = CommandLine::new(Arguments::command(), Vec::new());
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        Ok(command_line.parse(&arguments)?.map_or(Ok(()), |(job, own)| map(&job, &own))?)
    })
}

fn map(job: &JobOptions, Arguments { files }: &Arguments) -> Result<()> {
    let (mut context, output) =
        (job.context(!terminal::is_terminal()), Arc::new(terminal::standard_output()?));
    // Hadoop drops the lines of a failed task by itself.
    if !task::is_task() && !terminal::is_terminal() && !matches!(job.plan, Plan::Expand(_)) {
        signals::poison_on_signal(output.clone())?;
    }
    let is_columnar =
        job.plan.scan().and_then(|scan| scan.reading.format).is_some_and(|it| it.is_columnar());
    let split = context.split.as_mut().filter(|_| is_columnar && files.is_empty());
    let _copy = split.map(|split| task::fetch(split, &context.temp_dir)).transpose()?;
    let mapper = Mapper::open(&job.plan, files, &context)?;
    match job.plan {
        Plan::Expand(_) => mapper.expand(&*output, job.presentation.header == Header::Always),
        _ if job.settings.is_on("no-combine") => mapper.write_lines(&*output, Combining::None),
        _ if job.settings.is_on("sorted") => mapper.write_lines(&*output, Combining::Whole),
        _ => mapper.write_lines(&*output, Combining::InMemory),
    }?;
    let counters = &context.counters;
    task::count(&[
        ("records", counters.records.get()),
        ("bad records", counters.bad_records.get()),
        ("unmatched records", counters.unmatched.get()),
        ("lines written", counters.written.get()),
        ("flushes", counters.flushes.get()),
    ]);
    Ok(())
}
