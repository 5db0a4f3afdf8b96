//! From blocks of text to records, and from records to keys and values.

mod bag;
mod batch;
mod dialect;
mod filter;
mod key;
mod marks;
pub mod number;
mod ranked;
mod scanner;
pub mod time;

pub use bag::tuples;
pub use batch::{Batch, Plan};
pub use dialect::{Dialect, NO_DELIMITER};
pub use key::KeyPlan;
pub use scanner::{Flaw, Record, Scanner};

use pathroll_common::escape::{self, quote};
use pathroll_common::input::{Block, EXAMPLES, Fault, Input, Outcome};
use pathroll_common::measure::MAX_TEXT;
use pathroll_common::simd::Padded;
use pathroll_common::system::task;

use crate::layout::{Furniture, Layout};

/// Why a record cannot be used. Boxed, so that success costs the hot loop next to nothing.
#[derive(Debug)]
pub struct Bad(Box<(String, bool)>);

impl Bad {
    /// A fault of this record alone, which `--skip-bad` excuses.
    #[cold]
    pub fn new(message: String) -> Self {
        Self(Box::new((message, false)))
    }

    /// A fault that puts other records in doubt too.
    #[cold]
    pub fn fatal(message: String) -> Self {
        Self(Box::new((message, true)))
    }
}

/// Appends a field as escaped text, for a key or a state.
#[inline(always)]
fn write_text(field: Padded, is_escaped: bool, out: &mut Vec<u8>) -> Result<(), Bad> {
    if field.bytes().len() > MAX_TEXT {
        return Err(Bad::new(format!(
            "{} is longer than the limit of 256 KiB",
            quote(field.bytes())
        )));
    } else if is_escaped {
        escape::reescape(field, out);
    } else {
        escape::escape(field, out);
    }
    Ok(())
}

/// Reads the records of one block, and accounts for those that are bad.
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

    /// Gives records to `take` until it says that it is full, and says whether any may be left.
    #[inline(always)]
    pub fn read(&mut self, mut take: impl FnMut(&Record) -> Result<bool, Bad>) -> bool {
        while self.outcome.fatal.is_none() && self.scanner.advance() {
            let record = &mut self.scanner.record;
            let fitted = if record.len() == self.layout.width && record.flaw.is_none() {
                Ok(())
            } else {
                fit(record, self.layout)
            };
            let taken = fitted.and_then(|()| {
                match self
                    .layout
                    .suspects(record)
                    .then(|| self.layout.recognize(record, false))
                    .flatten()
                {
                    Some(_) => Err(Bad::new(String::new())),
                    None => take(record),
                }
            });
            match taken {
                Ok(true) => return true,
                Ok(false) => {}
                Err(bad) => self.reject(bad),
            }
        }
        false
    }

    #[cold]
    fn reject(&mut self, bad: Bad) {
        let record = &self.scanner.record;
        let (mut message, is_fatal) = match self.layout.recognize(record, true) {
            Some(Furniture::Header | Furniture::Title) => return,
            Some(Furniture::OtherHeader) => (self.layout.other_header(record.raw()), true),
            None => *bad.0,
        };
        // A line number within a split is of little help in finding the record.
        if task::is_task() {
            message = format!("{message}, in the record {}", quote(record.raw()));
        }
        if is_fatal {
            self.outcome.fatal = Some(Fault { line: record.line, message });
        } else if !self.layout.flags.skip_bad {
            self.outcome.fatal = Some(Fault {
                line: record.line,
                message: format!("{message}; --skip-bad skips such records"),
            });
        } else {
            self.outcome.skipped += 1;
            let example = (self.outcome.examples.len() < EXAMPLES)
                .then_some(Fault { line: record.line, message });
            self.outcome.examples.extend(example);
        }
    }

    pub fn report(self, block: &Block, input: &Input) {
        input.report(block, Outcome { lines: self.scanner.lines, ..self.outcome });
    }
}

/// Makes a record's fields those of the layout, as far as the options allow.
fn fit(record: &mut Record, layout: &Layout) -> Result<(), Bad> {
    let (found, width) = (record.len(), layout.width);
    match record.flaw {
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
            record.absorb(path, found - width)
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
                quote(record.raw())
            )));
        }
        _ => {}
    }
    Ok(())
}
