//! Runs a job on files: opens its input and output, and hands them to the form that it takes.

mod combine;
mod expand;
mod merge;
mod uncombined;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use pathroll_common::input::{Block, Input, files};
use pathroll_common::job::{Job, JobKind};
use pathroll_common::line::{FAILED, Schema};
use pathroll_common::output::Output;
use pathroll_common::present::Printer;
use pathroll_common::system::parallel::{self, Spool};
use pathroll_common::system::{Resources, task};
use pathroll_common::table::Overflow;

use crate::layout::{Layout, manifest};
use crate::record::Reader;

/// How far this process takes the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal<'a> {
    /// Lines for the reducer.
    Lines,
    /// The result itself, in this file or on standard output. That is what the reducer would make
    /// of `--sorted` lines, by the same code, without writing and reading the lines.
    Result(Option<&'a Path>),
}

/// All that a running job has.
struct Run<'a> {
    job: &'a Job,
    goal: Goal<'a>,
    input: Input,
    output: Output,
    resources: Resources,
    records: AtomicU64,
}

/// What a job did, besides reading records.
#[derive(Default)]
struct Tally {
    skipped: u64,
    lines: u64,
    flushes: u64,
}

pub fn run(job: Job, names: &[PathBuf], goal: Goal) -> Result<()> {
    let mut files = files::list(names);
    let names = if names.is_empty() { &[files::STANDARD_INPUT.into()] } else { names };
    let mut job = job;
    if manifest::is_wanted(&job, names.iter().filter_map(|name| name.to_str())) {
        let listed;
        (job, listed) = manifest::apply_local(&job, names)?;
        files = Ok(listed);
    }
    let files = files?;
    let target = if let Goal::Result(target) = goal { target } else { None };
    let output = Output::open(target, files.iter().chain(names).chain(&job.file))?;
    let mut input = Input::new(files);
    if target.is_none()
        && std::io::stdout().is_terminal()
        && (job.kind == JobKind::Expand || goal == Goal::Lines)
    {
        input.hide_progress();
    }
    let run = Run {
        job: &job,
        goal,
        input,
        output,
        resources: Resources::new(&job.flags.run),
        records: AtomicU64::new(0),
    };
    let tally = run.work().inspect_err(|_| {
        if goal == Goal::Lines
            && job.kind != JobKind::Expand
            && !run.output.is_empty()
            && !task::is_task()
        {
            let _ = run.output.write(FAILED);
        }
    })?;
    let records = run.records.load(Ordering::Relaxed);
    task::count(&[
        ("records", records),
        ("bad records", tally.skipped),
        ("lines written", tally.lines),
        ("flushes", tally.flushes),
    ]);
    Ok(())
}

impl Run<'_> {
    fn work(&self) -> Result<Tally> {
        let (file, sample) = self.input.sample()?;
        if self.job.kind == JobKind::Merge {
            return merge::run(self, &sample, file);
        }
        let layout =
            Layout::settle(self.job, &sample, file).with_context(|| self.input.name(file))?;
        // Starting threads would be most of the work on a small input.
        let is_small = self.input.is_within_sample();
        let threads = if is_small { 1 } else { self.resources.threads };
        match self.job.kind {
            JobKind::Expand => expand::run(self, &layout, threads),
            _ if self.job.flags.run.no_combine && self.goal == Goal::Lines => {
                uncombined::run(self, &layout, threads)
            }
            _ => combine::run(self, &layout, threads),
        }
    }

    fn printer(&self, schema: &Schema) -> Result<Printer<'_>> {
        match self.goal {
            Goal::Lines => Ok(Printer::of_lines(&self.output)),
            Goal::Result(_) => Printer::of_result(&self.output, self.job, schema),
        }
    }

    fn overflow(&self) -> Overflow {
        if self.job.flags.run.sorted || self.goal != Goal::Lines {
            Overflow::Spill
        } else {
            Overflow::Flush
        }
    }

    /// Runs `work` on each thread, and ends the input for all if one fails.
    fn on_threads(&self, threads: usize, work: impl Fn() -> Result<()> + Sync) -> Result<u64> {
        parallel::on_threads(threads, || work().inspect_err(|_| self.input.abandon(0)))?;
        self.input.finish()
    }

    /// Turns each block into bytes on any thread, and writes those in the order of the input.
    fn in_order<Worker>(
        &self,
        layout: &Layout,
        threads: usize,
        worker: impl Fn() -> Worker + Sync,
    ) -> Result<u64>
    where
        Worker: FnMut(&mut Reader, &mut Spool) -> Result<()>,
    {
        let next = || {
            let mut block = Block::default();
            Ok(self.input.next(&mut block, &|text| layout.dialect.cut(text)).then_some(block))
        };
        let worker = || {
            let mut work = worker();
            move |block: Block, out: &mut Spool| {
                let mut reader = Reader::new(&block, layout);
                work(&mut reader, out)?;
                reader.report(&block, &self.input);
                Ok(())
            }
        };
        parallel::in_order(threads, next, worker, |bytes| self.output.write(bytes))?;
        self.input.finish()
    }
}
