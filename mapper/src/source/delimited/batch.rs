//! Scanned records as a batch of typed columns.

use bumpalo::Bump;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::input::null_ended;
use pathroll_common::parallel::Spool;
use pathroll_common::path::PathRules;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::value::Fault;
use pathroll_evaluator::value::time::read_times;

use super::copies;
use super::layout::Layout;
use super::scan::Records;

pub struct TextBatch<'a> {
    pub file: usize,
    pub records: &'a Records<'a>,
    pub layout: &'a Layout,
    pub paths: &'a PathRules,
    /// Holds the fields whose true text is not as it is written.
    pub arena: Bump,
}

pub fn totals_fault(line: &[u8]) -> Fault {
    Fault::bad(format!(
        "{} looks like a row of totals, which would count records twice; give --totals skip to drop such rows, or --totals keep to count them",
        quote(line)
    ))
}

impl TextBatch<'_> {
    /// A record with no path counts on the root, but a spreadsheet's sum row would count all twice.
    #[cold]
    fn check_pathless(&self, line: &[u8]) -> Result<(), Fault> {
        if self.layout.recognizer().has_total_label(line) {
            Err(totals_fault(line))
        } else {
            Ok(())
        }
    }

    /// The true text of a field that stands in quotes which backslashes protect.
    #[cold]
    fn unescaped(&self, mut field: &[u8]) -> Padded<'_> {
        let mut text = Vec::new();
        while let Some(&byte) = field.first() {
            let (byte, len) = match field {
                [b'\\', next @ (b'"' | b'\\'), ..] => (*next, 2),
                [b'\\', b'x', high, low, ..] if self.layout.dialect.is_access_log => {
                    let digits = [high, low].map(|&digit| char::from(digit).to_digit(16));
                    digits[0]
                        .zip(digits[1])
                        .map_or((byte, 1), |(high, low)| ((16 * high + low) as u8, 4))
                }
                _ => (byte, 1),
            };
            text.push(byte);
            field = &field[len..];
        }
        Padded::from(&*self.arena.alloc_slice_copy(&text))
    }
}

impl Batch for TextBatch<'_> {
    fn file(&self) -> usize {
        self.file
    }

    fn texts(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        let mut texts: Vec<_> = wanted.iter().copied().map(self.records.column(column)).collect();
        if self.records.has_backslashes {
            for (text, &index) in texts.iter_mut().zip(wanted) {
                if text.places_of(*b"\\").next().is_some()
                    && self.records.get(index).place(column).1
                {
                    *text = self.unescaped(text.bytes());
                }
            }
        }
        if self.layout.reading.fields.null_ends {
            for text in texts.iter_mut().filter(|text| text.places_of([0]).next().is_some()) {
                *text =
                    Padded::from(&*self.arena.alloc_slice_copy(&null_ended::restore(text.bytes())));
            }
        }
        Ok(texts)
    }

    fn paths(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        let paths = self.texts(column, wanted)?;
        // Between spaces, only its quotes show that a field is the request line.
        let wants_quotes =
            self.paths.options().request_line && self.layout.dialect.delimiter == b' ';
        for (path, &index) in paths.iter().zip(wanted) {
            let record = self.records.get(index);
            if path.is_empty() {
                self.check_pathless(record.raw())?;
            } else if wants_quotes && !record.place(column).1 {
                return Err(Fault::bad(format!(
                    "{} in column {} is no request in quotes; if the log has other fields, name them with --columns",
                    quote(path.bytes()),
                    column + 1
                )));
            }
        }
        Ok(paths)
    }

    fn numbers(
        &self,
        column: usize,
        wanted: &[usize],
        out: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault> {
        let fields = wanted.iter().copied().map(self.records.column(column));
        self.layout.columns.number_style(column).read_all(fields, out)
    }

    fn times(&self, column: usize, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault> {
        let format = self.layout.reading.notation.date_format.as_deref();
        read_times(wanted.iter().copied().map(self.records.column(column)), format, column)
    }

    fn write_copies(
        &self,
        record: usize,
        deepest: &[u8],
        nodes: &mut dyn Iterator<Item = &[u8]>,
        out: &mut Spool,
    ) -> Result<()> {
        let field = (self.records.get(record), self.layout.columns.path.unwrap_or(0));
        copies::write(field, (self.paths, &self.layout.dialect), deepest, nodes, out)
    }
}
