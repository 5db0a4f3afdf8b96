//! Writes a result in its format, behind its header.

use std::sync::Mutex;

use pathroll_common::bail_usage;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::line::Schema;
use pathroll_common::line_writer::LineWriter;
use pathroll_common::output::{Output, Stream};
use pathroll_common::parallel::{self, Spool, lock};
use pathroll_common::plan::{Plan, Presentation};
use pathroll_common::result::{ResultRows, Shape};
use pathroll_common::rows::Rows;
use pathroll_common::table::Sink;

use crate::format::{self, Renderer, Shows};
use crate::refine::Refiner;

/// Lets `fill` give merged rows to a sink that writes them as the presentation says, and then
/// completes the output.
pub fn write_result(
    (plan, schema): (&Plan, &Schema),
    presentation: &Presentation,
    output: &dyn Output,
    context: &Context,
    fill: impl FnOnce(&dyn Sink) -> Result<()>,
) -> Result<()> {
    if presentation.partial {
        let writer = LineWriter::new(output, &context.counters, !presentation.omits_end_mark)?;
        return fill(&writer).and_then(|()| writer.finish());
    }
    let writer = ResultWriter::new(
        Shape::new(plan, schema),
        Origin::Computed,
        presentation,
        output,
        context,
    )?;
    fill(&writer)?;
    writer.finish()
}

/// Checks a presentation before any input is read, and returns any command that loads the
/// result. Only its lines say what a merge holds, so less is checked for that.
pub fn check(plan: &Plan, presentation: &Presentation) -> Result<Option<String>> {
    format::find(presentation)?;
    let schema = match plan {
        Plan::Rollup(rollup) => rollup.schema(&[]),
        Plan::Rank(rank) => rank.schema(&[]),
        Plan::Expand(_) | Plan::Merge(_) => return Ok(None),
    };
    let (nowhere, context) = (Stream::new("nowhere", std::io::sink()), Context::with_one_thread());
    let writer = ResultWriter::new(
        Shape::new(plan, &schema),
        Origin::Computed,
        presentation,
        &nowhere,
        &context,
    )?;
    Ok(writer.renderer.load_command().filter(|_| !presentation.partial))
}

/// Where the rows of a result come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Straight from a job.
    Computed,
    /// From a file, which may have the derived measures already.
    Stored,
}

/// Writes one result. Threads may render rows side by side, but have to write them in order.
pub struct ResultWriter<'a> {
    /// That of the rows that it takes.
    shape: Shape,
    refiner: Option<Refiner<'a>>,
    renderer: Box<dyn Renderer>,
    output: &'a dyn Output,
    context: &'a Context,
    header: Mutex<Header>,
}

/// A header depends on the first rows, which may be rendered after later ones.
enum Header {
    Unknown,
    /// It is that of the earliest rows so far, which start with this key.
    Waiting {
        key: Vec<u8>,
        bytes: Vec<u8>,
    },
    Written,
}

impl<'a> ResultWriter<'a> {
    /// Fails if the format does not suit rows of this shape.
    pub fn new(
        shape: Shape,
        origin: Origin,
        presentation: &Presentation,
        output: &'a dyn Output,
        context: &'a Context,
    ) -> Result<Self> {
        let (format, refinement) = (format::find(presentation)?, &presentation.refinement);
        if refinement.is_flat() && format.shows != Shows::Everything {
            bail_usage!(
                "--format {} needs a whole tree, so it takes no --having, --sort, --scope or --with",
                format.name
            );
        }
        let mut refined = shape.clone();
        let refiner = (!refinement.is_empty())
            .then(|| Refiner::new(&mut refined, refinement, origin == Origin::Stored, context));
        let (refiner, mut renderer) =
            (refiner.transpose()?, (format.open)(&refined, presentation)?);
        renderer.settle_in(context);
        Ok(Self { shape, refiner, renderer, output, context, header: Header::Unknown.into() })
    }

    /// For each measure, whether its cells are looked at.
    pub fn wanted_measures(&self) -> Vec<bool> {
        (0..self.shape.measures.len())
            .map(|it| self.refiner.is_some() || self.renderer.reads(it))
            .collect()
    }

    /// Renders and writes some rows.
    pub fn take(&self, rows: ResultRows) -> Result<()> {
        parallel::alone(|out| self.refine(rows, out), |bytes| self.write(bytes))
    }

    fn refine(&self, rows: ResultRows, out: &mut Spool) -> Result<()> {
        match &self.refiner {
            Some(refiner) => refiner.push(rows, &mut |rows| self.render(rows, out)),
            None => self.render(&rows, out),
        }
    }

    fn render(&self, rows: &ResultRows, out: &mut Spool) -> Result<()> {
        let Some(first) = rows.keys.iter().next() else { return Ok(()) };
        let mut header = lock(&self.header);
        if matches!(&*header, Header::Unknown)
            || matches!(&*header, Header::Waiting { key, .. } if first < key.as_slice())
        {
            *header = Header::Waiting { key: first.to_vec(), bytes: self.make_header(Some(rows)) };
        }
        drop(header);
        self.context.counters.written.add(rows.len());
        self.renderer.render(rows, out)
    }

    fn make_header(&self, first: Option<&ResultRows>) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.renderer.header(first, &mut bytes);
        bytes
    }

    fn write_header(&self) -> Result<()> {
        match std::mem::replace(&mut *lock(&self.header), Header::Written) {
            Header::Unknown => self.output.write(&self.make_header(None)),
            Header::Waiting { bytes, .. } => self.output.write(&bytes),
            Header::Written => Ok(()),
        }
    }

    /// Completes the output.
    pub fn finish(mut self) -> Result<()> {
        if let Some(refiner) = self.refiner.take() {
            refiner.finish(&mut |rows| {
                parallel::alone(|out| self.render(rows, out), |bytes| self.write(bytes))
            })?;
        }
        self.write_header()?;
        self.renderer.finish(self.output)?;
        self.output.commit()?;
        // Nobody reads what a task says, so there the launcher says it.
        if let Some(command) = self.renderer.load_command().filter(|_| self.context.split.is_none())
        {
            self.context.observer.note(&format!("load this with {command}"));
        }
        Ok(())
    }
}

impl Sink for ResultWriter<'_> {
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Spool) -> Result<()> {
        self.refine(ResultRows::answers(&self.shape, rows, count)?, out)
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.write_header()?;
        self.output.write(bytes)
    }

    fn is_sequential(&self) -> bool {
        self.renderer.is_sequential()
    }
}
