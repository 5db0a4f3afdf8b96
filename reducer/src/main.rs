//! `pathroll-reducer`: sorted lines in, one row for each key out.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use pathroll_command::alloc::Allocator;
use pathroll_command::arguments::CommandLine;
use pathroll_command::{JobKind, JobOptions, exit, provenance, task, terminal};
use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::plan::Presentation;
use pathroll_reducer::{Arrival, format, view_command};

const PROGRAM: &str = "pathroll-reducer";

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const ABOUT: &str = "\
Adds up sorted lines, from pathroll-mapper or from any mapper that writes a key, a tab and numbers.

  $ printf 'a\\t1\\na\\t2\\nb\\t5\\n' | pathroll-reducer
  a  3
  b  5

It needs no options, and takes the mapper's so that one list can serve both. With --partial it is \
the combiner. To look at a result, see: pathroll-reducer view --help";

#[derive(Parser)]
#[command(name = PROGRAM, about = ABOUT, override_usage = "pathroll-reducer [JOB] [OPTIONS] [FILE]...")]
struct Arguments {
    /// Files to read, as one sorted stream [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

fn main() -> ExitCode {
    exit::run(PROGRAM, || {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        if arguments.first().is_some_and(|first| first == "view") {
            return view_command::run(PROGRAM, &arguments[1..]);
        }
        let subcommands = || vec![view_command::command_line(PROGRAM)];
        let command_line = CommandLine {
            subcommands,
            ..CommandLine::new(Arguments::command(), format::names(|_| true))
        };
        Ok(command_line.parse(&arguments)?.map_or(Ok(()), |(job, own)| reduce(&job, &own))?)
    })
}

fn reduce(job: &JobOptions, Arguments { files }: &Arguments) -> Result<()> {
    if job.kind == JobKind::Expand {
        bail_usage!("expand has no reducer: the mapper's output is the result");
    } else if task::is_task() {
        format::check_parts(&job.presentation)?;
    }
    let presentation = Presentation {
        omits_end_mark: true,
        screen: terminal::screen(),
        provenance: provenance::of(job, &[], false),
        ..job.presentation.clone()
    };
    let arrival = if job.settings.is_on("grouped") { Arrival::Grouped } else { Arrival::Sorted };
    let (context, output) = (job.context(false), terminal::standard_output()?);
    pathroll_reducer::reduce(
        (&job.merge_plan()?, &presentation),
        files,
        arrival,
        &output,
        &context,
    )?;
    // Combiners run any number of times, so their counts would mean nothing.
    if !presentation.partial {
        task::leave_job(&job.settings.to_string());
        task::count(&[("rows written", context.counters.written.get())]);
    }
    Ok(())
}
