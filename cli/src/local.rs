//! A job on this machine: `pathroll` itself, and `run-local.sh`.
//!
//! The two differ only in their defaults. The script writes what the reducer would. The command
//! adds a header, and draws the tree if a person is looking.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};
use pathroll_command::arguments::CommandLine;
use pathroll_command::view::MeasureFlags;
use pathroll_command::{JobKind, JobOptions, exit, provenance, terminal};
use pathroll_common::error::Result;
use pathroll_common::plan::{Header, Presentation};
use pathroll_common::result::{ResultKind, Shape};
use pathroll_common::{bail_usage, budget};
use pathroll_mapper::Mapper;
use pathroll_reducer::format::{self, Shows};

const ABOUT: &str = "\
Rolls records up a hierarchy: for every node, how much is here, how much below, how much in all.

  $ pathroll --sum size listing.csv

Jobs: rollup (the default), rank, expand, merge. Each has its own help, as in: pathroll rank -h
Other commands: view (show a result), inspect (explain an input), hadoop, oozie, spark (use a cluster)";

const SCRIPT_ABOUT: &str = "\
Runs a job on this machine, on all cores, and prints its result.

  $ printf '111,/A/B\\n222,/A\\n' | run-local.sh --sum 1

The first argument may name the job: rollup (the default), expand, merge or rank.";

#[derive(Parser)]
#[command(name = "pathroll", about = ABOUT, override_usage = "pathroll [JOB] [OPTIONS] [-o FILE] [FILE]...")]
struct Arguments {
    /// Write to this file; its suffix picks the format, as .csv and .html do
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    shown: MeasureFlags,
    /// Files or folders to read [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn command_line() -> CommandLine {
    CommandLine::new(Arguments::command(), format::names(|_| true))
}

/// Runs `pathroll`.
pub fn run(command_line: &CommandLine, arguments: &[OsString]) -> anyhow::Result<()> {
    let Some((job, own)) = command_line.parse::<Arguments>(arguments)? else { return Ok(()) };
    if own.files.is_empty() && io::stdin().is_terminal() {
        return command_line
            .parse::<Arguments>(&[job.kind.to_string().into(), "-h".into()])
            .map(drop);
    }
    let mut presentation = presentation(&job, &own)?;
    let is_default = presentation.header == Header::default();
    let may_draw = presentation.screen.is_terminal && presentation.format.is_none() && is_default;
    if is_default {
        presentation.header = Header::WherePossible;
    }
    Ok(execute(&job, &own, presentation, may_draw)?)
}

/// Runs `run-local.sh`.
pub fn run_script(arguments: &[OsString]) -> anyhow::Result<()> {
    let usage = "run-local.sh [JOB] [OPTIONS] [--output FILE] [FILE]...";
    let command =
        Arguments::command().name("run-local.sh").about(SCRIPT_ABOUT).override_usage(usage);
    let Some((job, own)) = CommandLine { command, ..command_line() }.parse(arguments)? else {
        return Ok(());
    };
    Ok(execute(&job, &own, presentation(&job, &own)?, false)?)
}

impl Arguments {
    fn output_file(&self) -> Option<&Path> {
        terminal::output_file(self.output.as_deref())
    }
}

/// What the options, the name of the output and the screen ask for.
fn presentation(job: &JobOptions, own: &Arguments) -> Result<Presentation> {
    let mut presentation = Presentation { tree: own.shown.tree(), ..job.presentation.clone() };
    let has_format =
        presentation.format.is_some() || presentation.partial || job.kind == JobKind::Expand;
    match own.output_file() {
        Some(file) if !has_format => presentation.format = format::of_file(file)?,
        Some(_) => {}
        None => presentation.screen = terminal::screen(),
    }
    if presentation.format.as_deref() == Some("html") {
        presentation.provenance = provenance::of(job, &own.files, false);
    }
    Ok(presentation)
}

fn execute(
    job: &JobOptions,
    own: &Arguments,
    mut presentation: Presentation,
    may_draw: bool,
) -> Result<()> {
    pathroll_reducer::check(&job.plan, &presentation)?;
    let output = terminal::open_output(own.output_file())?;
    output.refuse_to_replace(&[&own.files[..], job.file.as_slice(), &job.side_files()].concat())?;
    // Only expand prints while it reads, which would garble the progress bar.
    let mut context =
        job.context(!(presentation.screen.is_terminal && job.kind == JobKind::Expand));
    if format::holds_rows(&presentation)? {
        context.memory = budget::beside_held_rows(context.memory);
    }
    let mapper = Mapper::open(&job.plan, &own.files, &context)?;

    let draws = may_draw
        && !presentation.partial
        && !presentation.refinement.is_flat()
        && can_draw(&mapper);
    if draws {
        presentation.format = Some("terminal".to_owned());
    }
    let shows_one_measure =
        matches!(format::find(&presentation)?.shows, Shows::OneMeasure | Shows::Largest);
    if !shows_one_measure && (presentation.tree.bytes || presentation.tree.measure.is_some()) {
        bail_usage!(
            "--measure and --bytes are for a tree, and this output is rows; add --format terminal, or leave them out"
        );
    }
    pathroll::run_opened(&mapper, &presentation, &*output)?;
    if draws {
        let layout = mapper
            .source()
            .map_or(String::new(), |source| format!(" ({})", source.describe().summary));
        let (records, rows) = (context.counters.records.get(), context.counters.written.get());
        exit::note(format_args!(
            "read {records} records{layout}; for all {rows} rows, add --format tsv or -o FILE"
        ));
    }
    Ok(())
}

/// Whether the result will be a roll-up with some measure that is a number.
fn can_draw(mapper: &Mapper) -> bool {
    let shape = mapper.schema().map(|schema| Shape::new(mapper.plan, schema));
    shape.is_ok_and(|shape| shape.kind == ResultKind::Rollup && shape.numeric().next().is_some())
}
