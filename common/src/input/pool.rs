//! Hands out blocks of the input to any number of threads, and reports faults by file and line.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::blocks::{Block, BlockReader, Cut};
use super::compression::decompress;
use super::ledger::{BlockOutcome, Ledger, LineFault};
use super::lines::lines;
use super::sample::Sample;
use super::{binary, files};
use crate::context::{Context, Observer};
use crate::data_error;
use crate::error::{Error, IoResultExt, Result};
use crate::parallel::{Shared, lock};

/// The files that a job reads.
pub struct Input<'a> {
    files: Vec<PathBuf>,
    context: &'a Context,
    delimiter: Option<u8>,
    pool: Shared<Pool>,
    ledger: Mutex<Ledger>,
}

/// A thread reads on in an open file if one is idle, and else opens the next. So a single thread
/// gets its blocks in order, and many threads decompress many files side by side.
#[derive(Default)]
struct Pool {
    unopened: Range<usize>,
    idle: VecDeque<BlockReader>,
    /// The number of files that a thread is reading from right now.
    busy: usize,
    /// Files from this one on are given up. Earlier ones are still read, since they may hold an
    /// earlier fault.
    abandoned: Option<usize>,
}

impl<'a> Input<'a> {
    /// The input from these files, as [`files::list`] gives them.
    pub fn new(files: Vec<PathBuf>, context: &'a Context) -> Self {
        let size = |file: &PathBuf| {
            file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len())
        };
        context.observer.input_opened(files.iter().map(size).sum());
        let pool = Shared::<Pool>::default();
        pool.update(|pool| pool.unopened = 0..files.len());
        Self { files, context, delimiter: None, pool, ledger: Mutex::default() }
    }

    /// Lets the text have this byte between its fields, even if it is a control byte.
    pub fn with_delimiter(self, delimiter: Option<u8>) -> Self {
        Self { delimiter, ..self }
    }

    /// The files, in the order in which they are read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What to call a file in a message.
    fn name(&self, file: usize) -> String {
        let split = || self.context.split.as_ref()?.name.clone();
        match self.files.get(file).filter(|name| name.as_os_str() != files::STANDARD_INPUT) {
            Some(name) => name.display().to_string(),
            None => split().unwrap_or_else(|| "standard input".to_owned()),
        }
    }

    fn open(&self, file: usize) -> io::Result<BlockReader> {
        let name = &self.files[file];
        let stored = files::open(name)?;
        let bytes = if stored.metadata().is_ok_and(|about| about.is_file() && about.len() == 0) {
            Box::new(stored)
        } else {
            decompress(name, Observed(stored, self.context.observer.clone()))?
        };
        // Hadoop has already cut UTF-16 at the wrong bytes, so a task has to refuse it.
        let text = if self.context.split.is_some() { bytes } else { files::decode(bytes) };
        Ok(BlockReader::new(text, file))
    }

    /// The first lines of the input. They will still be read as part of the first blocks.
    pub fn sample(&self) -> Result<Sample> {
        let mut sample = Sample { name: self.name(0), ..Sample::default() };
        while !sample.is_enough() {
            let Some(file) = self.pool.update(|pool| pool.unopened.next()) else { break };
            let cannot_read = || format!("cannot read {}", self.name(file));
            let mut reader = self.open(file).or_fail(cannot_read)?;
            let head = reader.peek(Sample::BYTES).or_fail(cannot_read)?;
            binary::refuse(head, self.delimiter).map_err(|error| error.in_file(self.name(file)))?;
            sample.extend(file, self.name(file), head);
            if !reader.is_used_up() {
                self.pool.update(|pool| pool.idle.push_back(reader));
            }
        }
        Ok(sample)
    }

    /// Whether the sample was all of the input.
    pub fn is_within_sample(&self) -> bool {
        self.pool
            .update(|pool| pool.unopened.is_empty() && pool.idle.iter().all(BlockReader::has_ended))
    }

    /// Reads the next block, and says whether there is one. The caller has to [`Input::report`]
    /// what became of it.
    pub fn next(&self, block: &mut Block, cut: Cut) -> bool {
        loop {
            let mut pool = self.pool.wait_until(|pool| {
                pool.busy == 0 || !pool.idle.is_empty() || !pool.unopened.is_empty()
            });
            let idle = pool.idle.pop_front();
            let Some(file) = idle.as_ref().map(|open| open.file).or_else(|| pool.unopened.next())
            else {
                return false;
            };
            pool.busy += 1;
            drop(pool);

            (block.file, block.number) = (file, 0);
            let reader = self.read(idle, block, cut).map_err(|error| {
                let fatal = Some(LineFault { lines_before: 0, error });
                self.report(block, BlockOutcome { fatal, ..BlockOutcome::default() });
            });
            let is_filled = reader.is_ok() && !block.text().is_empty();
            self.pool.update(|pool| {
                pool.busy -= 1;
                if let Ok(reader) = reader
                    && !reader.is_used_up()
                    && pool.abandoned.is_none_or(|first| file < first)
                {
                    pool.idle.push_front(reader);
                }
            });
            if is_filled {
                return true;
            }
        }
    }

    /// Fills a block from an open file, or else from the start of the block's file.
    fn read(&self, open: Option<BlockReader>, block: &mut Block, cut: Cut) -> Result<BlockReader> {
        let mut reader = match open {
            Some(reader) => reader,
            None => self.open(block.file).or_fail(|| "cannot open the file".to_owned())?,
        };
        reader.read(block, cut)?;
        if block.number == 0 {
            binary::refuse(block.text().bytes(), self.delimiter)?;
        }
        Ok(reader)
    }

    /// Takes note of what became of a block. A fatal fault ends the input.
    pub fn report(&self, block: &Block, outcome: BlockOutcome) {
        if outcome.fatal.is_some() {
            self.abandon_from(block.file);
        }
        lock(&self.ledger).enter(block.file, block.number, outcome);
    }

    /// Ends the input for all threads.
    pub fn abandon(&self) {
        self.abandon_from(0);
    }

    fn abandon_from(&self, first: usize) {
        self.pool.update(|pool| {
            pool.abandoned = Some(pool.abandoned.unwrap_or(first).min(first));
            pool.unopened = 0..0;
            pool.idle.retain(|reader| reader.file < first);
        });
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

    /// To be called once all blocks are reported. Returns the earliest fatal fault; if there is
    /// none, it counts the skipped records and shows the first few.
    pub fn finish(&self) -> Result<()> {
        let Context { observer, counters, .. } = self.context;
        observer.input_ended();
        let Ledger { fatal, examples, skipped, .. } = std::mem::take(&mut *lock(&self.ledger));
        let placed = |file, line, error: Error| error.in_file(self.name(file)).at_line(line);
        if let Some(fault) = fatal {
            return Err(placed(fault.file, fault.line, fault.error));
        }
        for fault in examples {
            let skipped = data_error!("skipped: {}", fault.error);
            observer.note(&placed(fault.file, fault.line, skipped).to_string());
        }
        if skipped > 0 {
            let plural = if skipped == 1 { "" } else { "s" };
            observer.note(&format!("skipped {skipped} bad record{plural}"));
            counters.bad_records.add(skipped);
        }
        Ok(())
    }
}

/// Tells the observer how much of a file has been read.
struct Observed<R>(R, Arc<dyn Observer>);

impl<R: Read> Read for Observed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.input_read(count as u64))
    }
}
