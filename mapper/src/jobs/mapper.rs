//! A job with its input open.

use std::borrow::Cow;
use std::path::PathBuf;

use pathroll_common::budget::{self, Budget};
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::input::{Input, files};
use pathroll_common::line::{FAILED, Schema};
use pathroll_common::line_writer::LineWriter;
use pathroll_common::output::Output;
use pathroll_common::path::PathRules;
use pathroll_common::plan::{Plan, Rank, Rollup};
use pathroll_common::table::{Collector, Overflow, Sink};
use pathroll_common::{bail_data, bail_usage};
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::Needs;

use super::tree_rows::TreeRows;
use super::{combine, expand, inclusive, merge, threads, uncombined};
use crate::extract::Extractor;
use crate::side_files;
use crate::source::{self, Source};

/// What to say of a job whose filters have dropped every record.
pub const NOTHING_KEPT: &str = "no record is left after --where and the options that choose paths";

/// What to say of a job in which a look-up has lacked so many records.
pub fn unmatched_note(count: u64) -> Option<String> {
    let records = if count == 1 { "record has" } else { "records have" };
    (count > 0).then(|| format!("{count} {records} no match in --lookup, and so missing values"))
}

/// How far the mapper combines its records before it writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combining {
    /// Not at all: each prefix of each record gets a line.
    None,
    /// As far as memory allows. The lines then have to be sorted.
    InMemory,
    /// Each key gets one line, in order. What does not fit in memory waits on disk.
    Whole,
}

/// A job whose input is open, and whose layout is known.
pub struct Mapper<'a> {
    /// What it computes.
    pub plan: &'a Plan,
    /// The surroundings of the run.
    pub context: &'a Context,
    /// The plan, with its look-ups and its tree read.
    resolved: Cow<'a, Plan>,
    input: OpenInput<'a>,
    schema: Option<Schema>,
}

enum OpenInput<'a> {
    Records(Box<dyn Source + 'a>),
    Lines(Box<Input<'a>>),
}

impl<'a> Mapper<'a> {
    /// Opens files and folders, or else standard input, and checks the plan against their start.
    pub fn open(plan: &'a Plan, inputs: &'a [PathBuf], context: &'a Context) -> Result<Self> {
        let resolved = side_files::resolve(plan)?;
        let scan = match plan {
            Plan::Rollup(Rollup { scan, .. })
            | Plan::Rank(Rank { scan, .. })
            | Plan::Expand(scan) => scan,
            Plan::Merge(merge) => {
                let input = Input::new(files::list_outputs(inputs, context)?, context);
                let schema = Some(merge.schema(&input.sample()?)?);
                return Ok(Self {
                    plan,
                    context,
                    resolved,
                    input: OpenInput::Lines(input.into()),
                    schema,
                });
            }
        };
        let needs = Needs::of(&resolved)?;
        let source = source::open(inputs, scan, needs.clone(), context)?;
        Self::check(&resolved, source.columns())?;
        let signs = source.columns().currency_signs(&needs.amounts);
        let schema = match &*resolved {
            Plan::Rollup(rollup) => Some(rollup.schema(&signs)),
            Plan::Rank(rank) => Some(rank.schema(&signs)),
            Plan::Expand(_) | Plan::Merge(_) => None,
        };
        Ok(Self { plan, context, resolved, input: OpenInput::Records(source), schema })
    }

    /// Fails if a plan asks for a column that is not there. Its side files have to be read.
    pub fn check(plan: &Plan, columns: &Columns) -> Result<()> {
        Extractor::new(plan, columns).map(drop)
    }

    /// Where the records come from. A merge reads none.
    pub fn source(&self) -> Option<&dyn Source> {
        if let OpenInput::Records(source) = &self.input { Some(&**source) } else { None }
    }

    /// The files that are read.
    pub fn files(&self) -> &[PathBuf] {
        match &self.input {
            OpenInput::Records(source) => source.files(),
            OpenInput::Lines(input) => input.files(),
        }
    }

    /// What the combined rows hold. Fails for `expand`, which combines nothing.
    pub fn schema(&self) -> Result<&Schema> {
        let Some(schema) = &self.schema else { bail_usage!("expand writes records, not rows") };
        Ok(schema)
    }

    /// Gives the sink each key once, in order, with all that counts on it.
    pub fn aggregate(&self, sink: &dyn Sink) -> Result<()> {
        self.collect(Overflow::Spill, sink).and_then(|()| self.check_outcome())
    }

    /// Writes lines for the reducer.
    pub fn write_lines(&self, output: &dyn Output, combining: Combining) -> Result<()> {
        let context = self.context;
        let sink = LineWriter::new(output, &context.counters, false)?;
        let written = match (combining, self.source()) {
            (Combining::None, _) if self.inclusive().is_some() => {
                bail_usage!("--inclusive has to see all records first, so it takes no --no-combine")
            }
            (Combining::None, Some(source)) => {
                let extractor = Extractor::new(&self.resolved, source.columns())?;
                uncombined::write(
                    source,
                    &extractor,
                    (self.schema()?, self.hierarchy()),
                    output,
                    context,
                )
            }
            (Combining::Whole, _) => self.collect(Overflow::Spill, &sink),
            _ => self.collect(Overflow::Flush, &sink),
        };
        // Hadoop drops the lines of a failed task by itself, but a pipe does not.
        if written.is_err() && context.counters.written.get() > 0 && context.split.is_none() {
            let _ = output.write(FAILED);
        }
        written.and_then(|()| self.check_outcome()).and_then(|()| sink.finish())
    }

    /// Writes each record once for each prefix of its path; first the input's `header`, if wanted.
    pub fn expand(&self, output: &dyn Output, header: bool) -> Result<()> {
        let (Plan::Expand(scan), Some(source)) = (self.plan, self.source()) else {
            bail_usage!("only the job expand writes records");
        };
        if let Some(line) = source.header_line().filter(|_| header) {
            output.write(&[line, b"\n"].concat())?;
        }
        let extractor = Extractor::new(self.plan, source.columns())?;
        expand::write(source, &extractor, &scan.paths, output, self.context)?;
        self.check_outcome()?;
        output.commit()
    }

    /// An empty result needs a reason. A task cannot tell, since it sees only its own split.
    fn check_outcome(&self) -> Result<()> {
        let Context { counters, observer, split, .. } = self.context;
        match (counters.records.get(), counters.kept.get(), counters.bad_records.get()) {
            _ if split.is_some() || self.source().is_none() => {}
            (0, _, 1..) => {
                bail_data!("every record is bad; see pathroll inspect for how the input is read")
            }
            (1.., 0, _) => observer.note(NOTHING_KEPT),
            _ => {}
        }
        if let Some(note) = unmatched_note(counters.unmatched.get()).filter(|_| split.is_none()) {
            observer.note(&note);
        }
        Ok(())
    }

    /// The rules by which a key also counts on those above it. Stored lines are rolled up already.
    fn hierarchy(&self) -> Option<&'a PathRules> {
        if let Plan::Rollup(rollup) = self.plan { Some(&rollup.scan.paths) } else { None }
    }

    fn inclusive(&self) -> Option<&Rollup> {
        if let Plan::Rollup(rollup @ Rollup { inclusive: true, .. }) = &*self.resolved {
            Some(rollup)
        } else {
            None
        }
    }

    fn collect(&self, overflow: Overflow, sink: &dyn Sink) -> Result<()> {
        let (schema, plan, context) = (self.schema()?, &*self.resolved, self.context);
        let memory =
            budget::beside_side_files(context.memory, side_files::memory(plan, context.threads));
        let threads = self.source().map_or(context.threads, |it| threads::count(it, context));
        let collector_with = |memory| {
            let budget = Budget { memory, threads };
            Collector::new(schema, self.hierarchy(), context, budget, overflow, sink)
        };
        let collector;
        match (&self.input, self.inclusive()) {
            (OpenInput::Lines(input), _) => {
                collector = collector_with(memory);
                merge::fill(input, schema, &collector, context)?;
            }
            (OpenInput::Records(source), Some(rollup)) => {
                collector = collector_with(memory / 2);
                inclusive::fill(&**source, rollup, &collector, memory / 2, context)?;
            }
            (OpenInput::Records(source), None) => {
                let extractor = Extractor::new(plan, source.columns())?;
                let tallied = |tree: &TreeRows| threads * tree.tally_bytes();
                let tree =
                    self.hierarchy().and_then(|rules| TreeRows::of(&extractor, schema, rules));
                let tree = tree.filter(|tree| tallied(tree) <= memory / 2);
                collector = collector_with(memory - tree.as_ref().map_or(0, tallied));
                combine::fill(&**source, &extractor, tree.as_ref(), &collector, context)?;
            }
        }
        collector.finish()
    }
}
