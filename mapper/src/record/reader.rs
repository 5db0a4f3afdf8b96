//! Reads the records of one block in batches, and accounts for those that are bad.

use std::ops::Range;

use pathroll_common::escape::quote;
use pathroll_common::input::{BYTE_ORDER_MARK, Block, EXAMPLES, Fault, Input, Outcome, lines};
use pathroll_common::system::task;
use pathroll_common::table::BATCH;

use super::fields::Span;
use super::{Bad, Flaw, Records, Scanner};
use crate::layout::{Furniture, Layout};

pub struct Reader<'a> {
    layout: &'a Layout,
    scanner: Scanner<'a>,
    outcome: Outcome,
}

impl<'a> Reader<'a> {
    pub fn new(block: &'a Block, layout: &'a Layout) -> Self {
        let mut scanner = Scanner::new(
            block.text(),
            &layout.dialect,
            layout.flags.ignore_rest.then_some(layout.width),
        );
        let mut outcome = Outcome::default();
        match layout.check_head(block) {
            Ok(titles) => (0..titles).for_each(|_| _ = scanner.advance()),
            Err(fault) => outcome.fatal = Some(fault),
        }
        Self { layout, scanner, outcome }
    }

    /// Gives the next batch of records to `take`, and says whether there was one.
    ///
    /// `take` works on a whole range, column by column. If it fails, it must leave no trace of
    /// that range: it is then given the records one by one, which finds the bad ones in order.
    #[inline(always)]
    pub fn read(
        &mut self,
        mut take: impl FnMut(&Records, Range<usize>) -> Result<(), Bad>,
    ) -> bool {
        if self.outcome.fatal.is_some() {
            return false;
        }
        let misfit = self.fill().err();
        let (layout, count) = (self.layout, self.scanner.records.len());
        let mut take = |records: &Records, range: Range<usize>| match layout
            .has_furniture(records, range.clone())
        {
            true => Err(Bad::new(String::new())),
            false => take(records, range),
        };
        if count > 0 && take(&self.scanner.records, 0..count).is_err() {
            for index in 0..count {
                if let Err(bad) = take(&self.scanner.records, index..index + 1) {
                    self.reject(self.scanner.records.extents[index], bad);
                }
                if self.outcome.fatal.is_some() {
                    return false;
                }
            }
        }
        misfit.map(|bad| self.reject(self.scanner.last.extent, bad)).is_some() || count > 0
    }

    /// Scans a batch. It ends early, before a record that does not fit the layout.
    fn fill(&mut self) -> Result<(), Bad> {
        let (scanner, Layout { width, used, .. }) = (&mut self.scanner, self.layout);
        // Wide records in full batches would overflow the cache.
        let limit = BATCH.min(1 + 16 * BATCH / used.len());
        scanner.records.clear();
        loop {
            scanner.add_alike(used, limit);
            if scanner.records.len() >= limit || !scanner.advance() {
                return Ok(());
            } else if scanner.last.flaw.is_some() || scanner.last.fields.len() != *width {
                fit(scanner, self.layout)?;
            }
            scanner.add_last(used);
        }
    }

    /// Accounts for a record that could not be used.
    #[cold]
    fn reject(&mut self, extent: Span, bad: Bad) {
        let text = self.scanner.records.text.bytes();
        let record = &text[extent.range()];
        let (mut message, is_fatal) = match self.layout.recognize(record, true) {
            Some(Furniture::Header | Furniture::Title) => return,
            Some(Furniture::OtherHeader) => (self.layout.other_header(record), true),
            Some(Furniture::Totals) => *Bad::totals(record).0,
            None => *bad.0,
        };
        // A line number within a split is of little help in finding the record.
        if task::is_task() {
            message = format!("{message}, in the record {}", quote(record));
        }
        let before = &text[..extent.start as usize];
        let before = before.strip_suffix(BYTE_ORDER_MARK).unwrap_or(before);
        let fault = |message| Fault { line: lines(before).count() as u64, message };
        if is_fatal {
            self.outcome.fatal = Some(fault(message));
        } else if !self.layout.flags.skip_bad {
            self.outcome.fatal = Some(fault(format!("{message}; --skip-bad skips such records")));
        } else {
            self.outcome.skipped += 1;
            let example = (self.outcome.examples.len() < EXAMPLES).then(|| fault(message));
            self.outcome.examples.extend(example);
        }
    }

    pub fn report(self, block: &Block, input: &Input) {
        input.report(block, Outcome { lines: self.scanner.lines.into(), ..self.outcome });
    }
}

/// Makes the last record's fields those of the layout, as far as the options allow.
fn fit(scanner: &mut Scanner, layout: &Layout) -> Result<(), Bad> {
    let (found, width) = (scanner.last.fields.len(), layout.width);
    match scanner.last.flaw {
        Some((Flaw::OpenAtTextEnd, _)) if task::is_task() => {
            return Err(Bad::fatal("a quote is open at the end of the split; if fields hold line ends, give --whole-files".to_owned()));
        }
        Some((Flaw::OpenAtTextEnd, _)) => {
            return Err(Bad::fatal("a quote opens here and never closes; if quotes are plain text, give --quoting none".to_owned()));
        }
        Some((flaw, index)) if index < width || !layout.flags.ignore_rest => {
            let problem = if flaw == Flaw::TextAfterQuote {
                "has text after its closing quote"
            } else {
                "opens a quote that its line does not close"
            };
            return Err(Bad::new(format!(
                "column {} {problem}; if quotes are plain text, give --quoting none",
                index + 1
            )));
        }
        _ => {}
    }
    match layout.path {
        _ if found >= width && layout.flags.ignore_rest => {}
        Some(path) if found > width && layout.flags.greedy_path => {
            scanner.absorb(path, found - width)
        }
        _ if found > width => {
            return Err(Bad::new(format!(
                "{found} fields where {width} are expected; quote a field that holds the delimiter, or give --greedy-path"
            )));
        }
        _ if found < width => {
            return Err(Bad::new(format!(
                "{found} field{} where {width} are expected, in {}",
                if found == 1 { "" } else { "s" },
                quote(&scanner.records.text.bytes()[scanner.last.extent.range()])
            )));
        }
        _ => {}
    }
    Ok(())
}
