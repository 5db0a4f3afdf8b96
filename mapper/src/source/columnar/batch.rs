//! Decoded rows as a batch of typed columns.

use bstr::ByteSlice;
use bumpalo::Bump;
use pathroll_common::decimal::Decimal;
use pathroll_common::path::PathRules;
use pathroll_common::plan::{DecimalMark, Reading};
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::batch::Codes;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::value::Fault;
use pathroll_evaluator::value::number::NumberStyle;
use pathroll_evaluator::value::time::read_times;

use super::column::Column;

pub struct ColumnarBatch<'a> {
    pub file: usize,
    pub columns: &'a Columns,
    pub reading: &'a Reading,
    pub paths: &'a PathRules,
    /// The columns that are read, in order, and their values.
    pub used: &'a [usize],
    pub values: &'a [Column],
    /// Holds the texts that the arrays do not spell.
    pub arena: Bump,
}

impl ColumnarBatch<'_> {
    fn column(&self, column: usize) -> &Column {
        &self.values[self.used.binary_search(&column).expect("a column that the job has asked for")]
    }
}

impl Batch for ColumnarBatch<'_> {
    fn file(&self) -> usize {
        self.file
    }

    fn texts(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        let mut texts = self.column(column).texts(wanted, self.paths, &self.arena)?;
        // The preset decodes an inventory's keys, which only its CSV encodes. Encoding them here keeps
        // one job for all three formats, so that their stored results add up.
        if self.reading.manifest
            && Some(column) == self.columns.path
            && self.paths.options().decode.is_some()
        {
            for key in texts.iter_mut().filter(|key| key.places_of(*b"%+").next().is_some()) {
                let encoded = key.bytes().replace("%", "%25").replace("+", "%2B");
                *key = Padded::from(&*self.arena.alloc_slice_copy(&encoded));
            }
        }
        Ok(texts)
    }

    fn codes(&self, column: usize, wanted: &[usize]) -> Option<Codes> {
        self.column(column).codes(wanted)
    }

    fn is_list(&self, column: usize, _record: usize) -> bool {
        self.column(column).is_list()
    }

    fn numbers(
        &self,
        column: usize,
        wanted: &[usize],
        out: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault> {
        let values = self.column(column);
        if values.numbers(wanted, out) {
            return Ok(());
        }
        let style = self.columns.number_style(column);
        let mark = if values.has_floats() { DecimalMark::Point } else { style.mark };
        NumberStyle { mark, ..style }.read_all(self.texts(column, wanted)?.into_iter(), out)
    }

    fn times(&self, column: usize, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault> {
        self.column(column).times(wanted).unwrap_or_else(|| {
            let format = self.reading.notation.date_format.as_deref();
            read_times(self.texts(column, wanted)?.into_iter(), format, column)
        })
    }
}
