//! Lines that are parsed one by one, as a source.

use std::path::PathBuf;

use bumpalo::Bump;
use pathroll_common::error::Result;
use pathroll_common::input::{Block, Input, LineFault, Sample, lines, whole_lines};
use pathroll_common::path::PathRules;
use pathroll_common::plan::Reading;
use pathroll_common::simd::Padded;
use pathroll_common::table::BATCH;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::value::Fault;

use super::batch::{Cell, CellBatch};
use crate::source::named;
use crate::source::traits::{Chunk, Description, Request, Source, Take};
use crate::source::triage::Triage;

/// How one line becomes the cells of a record.
pub trait LineSyntax: Sync + 'static {
    /// What the format is called, and how it was known.
    const FORMAT: (&str, &str);

    /// The columns of an input that starts so.
    fn columns(request: &Request, sample: &Sample) -> Result<Columns>;

    /// Prepares to read the `used` columns.
    fn new(reading: &Reading, columns: &Columns, used: &[usize]) -> Self;

    /// Whether the options say that a line is no record.
    fn skips(&self, _line: &[u8]) -> bool {
        false
    }

    /// What fills a cell for each used column from a line. Texts that no line spells go to the `arena`.
    fn reader<'a>(
        &'a self,
        paths: &'a PathRules,
        arena: &'a Bump,
    ) -> impl FnMut(Padded<'a>, &mut [Cell<'a>]) -> Result<(), Fault>;
}

/// Adds what the first records hold in each column, if the job has to know.
pub fn with_kinds<Syntax: LineSyntax>(
    mut columns: Columns,
    request: &Request,
    sample: &Sample,
) -> Columns {
    if !request.reading.pinned && !request.needs.matched.is_empty() {
        let records =
            first_records::<Syntax>(&sample.text, &columns, &request.reading, &request.scan.paths);
        columns.kinds = named::kinds(&records, columns.names.len());
    }
    columns
}

/// The text of each column in the first good records.
fn first_records<Syntax: LineSyntax>(
    sample: &[u8],
    columns: &Columns,
    reading: &Reading,
    paths: &PathRules,
) -> Vec<Vec<Vec<u8>>> {
    let (syntax, arena) =
        (Syntax::new(reading, columns, &Vec::from_iter(0..columns.names.len())), Bump::new());
    let mut read = syntax.reader(paths, &arena);
    let records = lines(sample).filter(|line| !syntax.skips(line)).filter_map(|line| {
        let mut cells = vec![Cell::default(); columns.names.len()];
        read(line.into(), &mut cells).ok()?;
        Some(cells.iter().map(|cell| cell.text.bytes().to_vec()).collect())
    });
    records.take(BATCH).collect()
}

struct LineSource<'a, Syntax> {
    input: Input<'a>,
    reading: Reading,
    paths: &'a PathRules,
    columns: Columns,
    /// The columns that the job reads, in order.
    used: Vec<usize>,
    syntax: Syntax,
    sample: Vec<u8>,
    is_small: bool,
}

/// Opens an input whose first lines have been sampled.
pub fn open<'a, Syntax: LineSyntax>(
    request: &Request<'a>,
    input: Input<'a>,
    sample: &Sample,
) -> Result<Box<dyn Source + 'a>> {
    let columns = Syntax::columns(request, sample)?;
    let used = columns.used(&request.needs);
    Ok(Box::new(LineSource {
        is_small: input.is_within_sample(),
        input,
        reading: request.reading.clone(),
        paths: &request.scan.paths,
        syntax: Syntax::new(&request.reading, &columns, &used),
        columns,
        used,
        sample: sample.text.clone(),
    }))
}

impl<Syntax: LineSyntax> Source for LineSource<'_, Syntax> {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn files(&self) -> &[PathBuf] {
        self.input.files()
    }

    fn is_small(&self) -> bool {
        self.is_small
    }

    fn describe(&self) -> Description {
        let records =
            first_records::<Syntax>(&self.sample, &self.columns, &self.reading, self.paths);
        named::describe(Syntax::FORMAT, &self.columns, records, self.paths.written_separator())
    }

    fn chunk(&self) -> Box<dyn Chunk + '_> {
        Box::new(LineChunk { source: self, block: Block::default() })
    }

    fn abandon(&self) {
        self.input.abandon();
    }

    fn finish(&self) -> Result<()> {
        self.input.finish()
    }
}

struct LineChunk<'a, Syntax> {
    source: &'a LineSource<'a, Syntax>,
    block: Block,
}

impl<Syntax: LineSyntax> Chunk for LineChunk<'_, Syntax> {
    fn refill(&mut self) -> bool {
        self.source.input.next(&mut self.block, &whole_lines)
    }

    fn read(&self, take: Take) -> Result<()> {
        let Self { source: LineSource { input, reading, paths, columns, used, syntax, .. }, block } =
            self;
        let (text, date_format) = (block.text(), reading.notation.date_format.as_deref());
        let (mut triage, mut unread, arena) =
            (Triage::new(reading.skip_bad), lines(text.bytes()), Bump::new());
        let (mut cells, mut line_numbers) = (Vec::new(), Vec::new());
        let mut read = syntax.reader(paths, &arena);
        while !triage.has_ended() {
            // A batch ends early, before a line that is no record.
            let mut misfit = None;
            cells.clear();
            line_numbers.clear();
            while line_numbers.len() < BATCH
                && misfit.is_none()
                && let Some(line) = unread.next()
            {
                triage.outcome.lines += 1;
                if line.trim_ascii_start().is_empty() || syntax.skips(line) {
                    continue;
                }
                let first = cells.len();
                cells.resize(first + used.len(), Cell::default());
                match read(within(text, line), &mut cells[first..]) {
                    Ok(()) => line_numbers.push(triage.outcome.lines - 1),
                    Err(fault) => misfit = Some((triage.outcome.lines - 1, fault)),
                }
            }
            let batch = CellBatch { file: block.file, columns, date_format, used, cells: &cells };
            let place =
                |record: usize, error| LineFault { lines_before: line_numbers[record], error };
            triage.offer(&batch, 0..line_numbers.len(), take, &place)?;
            match misfit {
                Some((lines_before, fault)) if !triage.has_ended() => {
                    triage.reject(fault, |error| LineFault { lines_before, error })?
                }
                _ if line_numbers.is_empty() => break,
                _ => {}
            }
        }
        input.report(block, triage.outcome);
        Ok(())
    }
}

/// A line of a text, with the rest of that as its padding.
#[inline(always)]
fn within<'t>(text: Padded<'t>, line: &[u8]) -> Padded<'t> {
    let start = line.as_ptr().addr() - text.bytes().as_ptr().addr();
    text.slice(start, start + line.len())
}
