//! Hands out blocks of whole lines to any number of threads.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::blocks::{Block, BlockReader, Cut};
use super::compression::decompress;
use super::ledger::{BlockOutcome, LineFault, Place};
use super::lines::lines;
use super::pool::Pool;
use super::sample::Sample;
use super::{binary, files, null_ended};
use crate::context::{Context, Observer};
use crate::error::{IoResultExt, Result};

/// Opens a file as text if it has some other format, and else returns `None`.
pub type Converter = fn(&Path) -> io::Result<Option<files::TextStream>>;

/// The files of text that a job reads.
pub struct Input<'a> {
    pool: Pool<'a, BlockReader>,
    delimiter: Option<u8>,
    null_ends: bool,
    converter: Option<Converter>,
}

impl<'a> Input<'a> {
    /// The input from these files, as [`files::list`] gives them.
    pub fn new(files: Vec<PathBuf>, context: &'a Context) -> Self {
        Self { pool: Pool::new(files, context), delimiter: None, null_ends: false, converter: None }
    }

    /// Lets the text have this byte between its fields, even if it is a control byte.
    pub fn with_delimiter(self, delimiter: Option<u8>) -> Self {
        Self { delimiter, ..self }
    }

    /// Says whether NUL ends its records. If so, they come as [`null_ended`] makes lines of them.
    pub fn with_null_ends(self, null_ends: bool) -> Self {
        Self { null_ends, ..self }
    }

    /// Lets it have files of a format that is not text.
    pub fn with_converter(self, converter: Option<Converter>) -> Self {
        Self { converter, ..self }
    }

    /// The files, in the order in which they are read.
    pub fn files(&self) -> &[PathBuf] {
        self.pool.files()
    }

    fn refuse_binary(&self, head: &[u8]) -> Result<()> {
        binary::refuse(head, if self.null_ends { Some(0) } else { self.delimiter })
    }

    fn open(&self, file: usize) -> io::Result<BlockReader> {
        let name = &self.files()[file];
        if let Some(text) = self.converter.map_or(Ok(None), |convert| convert(name))? {
            return Ok(BlockReader::new(text, file));
        }
        let stored = files::open(name)?;
        let bytes = if stored.metadata().is_ok_and(|about| about.is_file() && about.len() == 0) {
            Box::new(stored)
        } else {
            decompress(name, Observed(stored, self.pool.context.observer.clone()))?
        };
        // Hadoop has already cut UTF-16 at the wrong bytes, so a task has to refuse it.
        let text = if self.pool.context.split.is_some() { bytes } else { files::decode(bytes) };
        Ok(BlockReader::new(if self.null_ends { null_ended::as_lines(text) } else { text }, file))
    }

    /// The first lines of the input. They will still be read as part of the first blocks.
    pub fn sample(&self) -> Result<Sample> {
        let mut sample = Sample { name: self.pool.name(0), ..Sample::default() };
        while !sample.is_enough() {
            let Some(file) = self.pool.take_unopened() else { break };
            let cannot_read = || format!("cannot read {}", self.pool.name(file));
            let mut reader = self.open(file).or_fail(cannot_read)?;
            let head = reader.peek(Sample::BYTES).or_fail(cannot_read)?;
            self.refuse_binary(head).map_err(|error| error.in_file(self.pool.name(file)))?;
            sample.extend(file, self.pool.name(file), head);
            if !reader.is_used_up() {
                self.pool.add(file, reader);
            }
        }
        Ok(sample)
    }

    /// Whether the sample was all of the input.
    pub fn is_within_sample(&self) -> bool {
        self.pool.all(BlockReader::has_ended)
    }

    /// Reads the next block, and says whether there is one. The caller has to [`Input::report`]
    /// what became of it.
    pub fn next(&self, block: &mut Block, cut: Cut) -> bool {
        let mut is_filled = false;
        while !is_filled
            && self.pool.lend(
                |_| Some(0),
                |file, idle| {
                    (block.file, block.number) = (file, 0);
                    let reader = self.read(idle, block, cut);
                    let reader = reader
                        .map_err(|error| self.pool.fail(file, Place::Block(block.number), error));
                    is_filled = reader.is_ok() && !block.text().is_empty();
                    reader.ok().filter(|reader| !reader.is_used_up())
                },
            )
        {}
        is_filled
    }

    /// Fills a block from an open file, or else from the start of the block's file.
    fn read(&self, open: Option<BlockReader>, block: &mut Block, cut: Cut) -> Result<BlockReader> {
        let mut reader = match open {
            Some(reader) => reader,
            None => self.open(block.file).or_fail(|| "cannot open the file".to_owned())?,
        };
        reader.read(block, cut)?;
        if block.number == 0 {
            self.refuse_binary(block.text().bytes())?;
        }
        Ok(reader)
    }

    /// Takes note of what became of a block. A fatal fault ends the input.
    pub fn report(&self, block: &Block, outcome: BlockOutcome) {
        self.pool.report(block.file, Place::Block(block.number), outcome);
    }

    /// Ends the input for all threads.
    pub fn abandon(&self) {
        self.pool.abandon();
    }

    /// Calls `take` on each line of a block that is not empty, reports the outcome, and says
    /// whether all lines were taken.
    #[inline]
    pub fn each_line<'b>(
        &self,
        block: &'b Block,
        mut take: impl FnMut(&'b [u8]) -> Result<()>,
    ) -> bool {
        let mut outcome = BlockOutcome::default();
        for line in lines(block.text().bytes()) {
            if !line.is_empty()
                && let Err(error) = take(line)
            {
                outcome.fatal = Some(LineFault { lines_before: outcome.lines, error });
                break;
            }
            outcome.lines += 1;
        }
        let is_fine = outcome.fatal.is_none();
        self.report(block, outcome);
        is_fine
    }

    /// See [`Pool::finish`].
    pub fn finish(&self) -> Result<()> {
        self.pool.finish()
    }
}

/// Tells the observer how much of a file has been read.
struct Observed<R>(R, Arc<dyn Observer>);

impl<R: Read> Read for Observed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.input_read(count as u64))
    }
}
