//! The values of some lines as a batch of typed columns.

use pathroll_common::decimal::Decimal;
use pathroll_common::escape::quote;
use pathroll_common::plan::DecimalMark;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::value::Fault;
use pathroll_evaluator::value::number::NumberStyle;
use pathroll_evaluator::value::time::read_times;

/// What a value was in its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// Its key is not there.
    Absent,
    /// What a regex has matched. In JSON: a string, `true` or `false`; or `null`, whose text is empty.
    Text,
    Number,
    /// An array of strings. Its text is the path that they make.
    List,
    /// An object, or another array. Its text is its JSON.
    Nested,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub text: Padded<'a>,
    pub kind: CellKind,
}

impl Default for Cell<'_> {
    fn default() -> Self {
        Self { text: b""[..].into(), kind: CellKind::Absent }
    }
}

pub struct CellBatch<'a> {
    pub file: usize,
    pub columns: &'a Columns,
    pub date_format: Option<&'a str>,
    /// The columns that are read, in order.
    pub used: &'a [usize],
    /// Record by record, a cell for each of those.
    pub cells: &'a [Cell<'a>],
}

impl CellBatch<'_> {
    #[inline(always)]
    fn cells(&self, column: usize, wanted: &[usize]) -> impl ExactSizeIterator<Item = &Cell<'_>> {
        let slot = self.used.binary_search(&column).expect("a column that the job has asked for");
        wanted.iter().map(move |record| &self.cells[record * self.used.len() + slot])
    }
}

impl Batch for CellBatch<'_> {
    fn file(&self) -> usize {
        self.file
    }

    fn texts(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault> {
        let mut texts = Vec::with_capacity(wanted.len());
        for cell in self.cells(column, wanted) {
            if cell.kind == CellKind::Nested && Some(column) == self.columns.path {
                let text = quote(cell.text.bytes());
                return Err(Fault::bad(format!(
                    "{text} is no path: no string, and no array of them"
                )));
            }
            texts.push(cell.text);
        }
        Ok(texts)
    }

    fn is_list(&self, column: usize, record: usize) -> bool {
        self.cells(column, &[record]).any(|cell| cell.kind == CellKind::List)
    }

    fn numbers(
        &self,
        column: usize,
        wanted: &[usize],
        out: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault> {
        let style = self.columns.number_style(column);
        if style.reads_plainly() {
            return style.read_all(self.cells(column, wanted).map(|cell| cell.text), out);
        }
        // `--decimal` is for numbers in strings. JSON's own always have a point.
        let plain = NumberStyle { mark: DecimalMark::Point, ..style.clone() };
        self.cells(column, wanted).try_for_each(|cell| {
            let style = if cell.kind == CellKind::Number { &plain } else { &style };
            style.read(cell.text, |number| out.push(number.cloned()))
        })
    }

    fn times(&self, column: usize, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault> {
        read_times(self.cells(column, wanted).map(|cell| cell.text), self.date_format, column)
    }
}
