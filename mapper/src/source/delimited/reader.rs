//! Reads the records of one block in batches, and accounts for those that are bad.

use std::ops::Range;

use bumpalo::Bump;
use pathroll_common::data_error;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::input::{Block, BlockOutcome, LineFault, lines};
use pathroll_common::path::PathRules;
use pathroll_common::plan::{Surplus, Totals};
use pathroll_common::table::BATCH;
use pathroll_evaluator::value::Fault;

use super::batch::{TextBatch, totals_fault};
use super::fit::fit;
use super::layout::{Layout, NonRecord};
use super::scan::Scanner;
use crate::source::traits::Take;
use crate::source::triage::Triage;

pub struct RecordReader<'a> {
    layout: &'a Layout,
    paths: &'a PathRules,
    scanner: Scanner<'a>,
    file: usize,
    triage: Triage,
}

impl<'a> RecordReader<'a> {
    pub fn new(block: &'a Block, layout: &'a Layout, paths: &'a PathRules) -> Self {
        let wanted = (layout.reading.fields.surplus == Surplus::Ignored).then_some(layout.width);
        let scanner = Scanner::new(block.text(), &layout.dialect, wanted);
        Self {
            layout,
            paths,
            scanner,
            file: block.file,
            triage: Triage::new(layout.reading.skip_bad),
        }
    }

    /// For a text that starts a later file: checks its layout, and skips its titles.
    pub fn check_head(&mut self) {
        match self.layout.recognizer().check_head(self.scanner.records.text.bytes()) {
            Ok(titles) => (0..titles).for_each(|_| _ = self.scanner.advance()),
            Err(fault) => self.triage.outcome.fatal = Some(fault),
        }
    }

    /// Gives all records to `take`, or those before a fatal fault.
    pub fn read_all(mut self, take: Take) -> Result<BlockOutcome> {
        while !self.triage.has_ended() {
            let misfit = self.fill().err();
            let count = self.scanner.records.len();
            self.offer(0..count, take)?;
            match misfit {
                Some(fault) if !self.triage.has_ended() => {
                    self.reject(self.scanner.last.extent.range(), fault)?
                }
                _ if count == 0 => break,
                _ => {}
            }
        }
        Ok(BlockOutcome { lines: self.scanner.lines.into(), ..self.triage.outcome })
    }

    /// Scans a batch. It ends early, before a record that does not fit the layout.
    fn fill(&mut self) -> Result<(), Fault> {
        let (scanner, Layout { width, used, .. }) = (&mut self.scanner, self.layout);
        // Wide records in full batches would overflow the cache.
        let limit = BATCH.min(1 + 16 * BATCH / used.len());
        scanner.records.clear();
        loop {
            scanner.add_alike(used, limit);
            if scanner.records.len() >= limit || !scanner.advance() {
                return Ok(());
            } else if scanner.last.flaw.is_some()
                || scanner.last.fields.len() != *width
                || scanner.lines > scanner.last.line + 1
            {
                fit(scanner, self.layout)?;
            }
            scanner.add_last(used);
        }
    }

    /// Gives some lines of the batch to `take`. If one of them is bad or is no record, it gives
    /// each half instead, which finds all such lines in their order.
    fn offer(&mut self, range: Range<usize>, take: Take) -> Result<()> {
        if range.is_empty() || self.triage.has_ended() {
            return Ok(());
        }
        let (records, layout) = (&self.scanner.records, self.layout);
        let (non_record, extent) =
            (self.first_non_record(range.clone()), records.extents[range.start].range());
        let fault = match non_record {
            Some(_) => None,
            None => match take(
                &TextBatch {
                    file: self.file,
                    records,
                    layout,
                    paths: self.paths,
                    arena: Bump::new(),
                },
                range.clone(),
            ) {
                Ok(()) => return Ok(()),
                Err(Fault::Failure(error)) => return Err(error),
                Err(fault) => Some(fault),
            },
        };
        if range.len() > 1 {
            let middle = range.start.midpoint(range.end);
            self.offer(range.start..middle, take)?;
            return self.offer(middle..range.end, take);
        }
        match non_record {
            Some(kind) => self.pass(extent, kind),
            None => fault.map_or(Ok(()), |fault| self.reject(extent, fault)),
        }
    }

    /// A header or a title can have the fields of a record.
    fn first_non_record(&self, mut range: Range<usize>) -> Option<NonRecord> {
        let (records, recognizer) = (&self.scanner.records, self.layout.recognizer());
        let (key, prefilter) = (records.column(recognizer.key()), self.layout.prefilter.as_ref()?);
        range.find_map(|index| {
            let is_suspect = prefilter.may_match(key(index).bytes());
            is_suspect.then(|| recognizer.recognize(records.get(index).raw(), false))?
        })
    }

    /// Accounts for a line that could not be used as a record.
    #[cold]
    fn reject(&mut self, extent: Range<usize>, fault: Fault) -> Result<()> {
        let line = &self.scanner.records.text.bytes()[extent.clone()];
        match self.layout.recognizer().recognize(line, true) {
            Some(kind) => self.pass(extent, kind),
            None => self.count(extent, fault),
        }
    }

    /// Passes a line that is no record.
    #[cold]
    fn pass(&mut self, extent: Range<usize>, kind: NonRecord) -> Result<()> {
        let line = &self.scanner.records.text.bytes()[extent.clone()];
        match kind {
            NonRecord::Repeat => Ok(()),
            NonRecord::Totals if self.layout.reading.totals == Some(Totals::Skip) => Ok(()),
            NonRecord::OtherHeader => {
                self.count(extent, Fault::Doubt(self.layout.recognizer().other_header(line)))
            }
            NonRecord::Totals => self.count(extent, totals_fault(line)),
        }
    }

    fn count(&mut self, extent: Range<usize>, fault: Fault) -> Result<()> {
        let text = self.scanner.records.text.bytes();
        self.triage.reject(fault, |mut error| {
            // A line number within a split is of little help in finding the record.
            if self.layout.columns.is_split {
                error = data_error!("{error}, in the record {}", quote(&text[extent.clone()]));
            }
            LineFault { lines_before: lines(&text[..extent.start]).count() as u64, error }
        })
    }
}
