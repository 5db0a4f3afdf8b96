//! The columns of `--levels`, bound to those of a source.

use bstr::ByteSlice;
use bumpalo::Bump;
use pathroll_common::error::Result;
use pathroll_common::escape::{quote, unescaped};
use pathroll_common::expression::Levels;
use pathroll_common::path::PathRules;
use pathroll_common::simd::{Padded, STRIDE};

use crate::batch::Batch;
use crate::scope::Scope;
use crate::value::Fault;

const TOTAL_LABELS: [&str; 5] = ["total", "totals", "subtotal", "subtotals", "sub-total"];

/// Whether the first or the last word of a cell says that it is a total: `Total:`, `Grand Total` and
/// `Total Expenses`, but not `total.txt`.
pub fn is_total_label(cell: &[u8]) -> bool {
    let is_label = |word: &[u8]| {
        let word = word.trim_with(|character| !character.is_alphanumeric());
        TOTAL_LABELS.iter().any(|label| word.eq_ignore_ascii_case(label.as_bytes()))
    };
    cell.fields().next().into_iter().chain(cell.fields().last()).any(is_label)
}

pub struct LevelColumns {
    columns: Vec<usize>,
    paths: PathRules,
    are_escaped: bool,
    refuses_totals: bool,
}

impl LevelColumns {
    pub fn new(levels: &Levels, scope: &Scope) -> Result<Self> {
        let mut columns: Vec<_> =
            levels.columns.iter().map(|it| scope.index(it)).collect::<Result<_>>()?;
        if let Some(&last) = columns.last().filter(|_| levels.is_open) {
            columns.extend(last + 1..scope.columns.count.unwrap_or(0));
        }
        Ok(Self {
            columns,
            paths: scope.scan.paths.clone(),
            are_escaped: scope.columns.are_escaped,
            refuses_totals: scope.scan.reading.totals.is_none(),
        })
    }

    /// Calls `take` on the segments of each record, from the root down.
    #[inline(always)]
    fn each(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
        mut take: impl FnMut(&mut [Padded]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let columns: Vec<_> =
            self.columns.iter().map(|&it| batch.texts(it, wanted)).collect::<Result<_, _>>()?;
        let (mut segments, trims) = (Vec::new(), self.paths.options().trim);
        let is_empty = |cell: &Padded| cell.is_empty() || (trims && cell.bytes().trim().is_empty());
        (0..wanted.len()).try_for_each(|record| {
            segments.clear();
            segments.extend(columns.iter().map(|column| column[record]));
            while segments.pop_if(|cell| is_empty(cell)).is_some() {}
            take(&mut segments)
        })
    }

    /// A sheet's row of totals ends in its label. On the last level, `Total Recall` is a name, and `Grand Total` is not.
    #[inline]
    fn is_total(&self, segments: &[Padded]) -> bool {
        let Some(last) = segments.last() else { return false };
        let is_word = |at: usize| {
            last.bytes()[..=at]
                .last_chunk::<5>()
                .is_some_and(|it| it.eq_ignore_ascii_case(b"total"))
        };
        last.places_of(*b"lL").any(is_word)
            && is_total_label(last.bytes())
            && (segments.len() < self.columns.len()
                || last.bytes().fields().last().is_some_and(is_total_label))
    }

    /// Whether each record is a row of totals.
    pub fn totals(&self, batch: &dyn Batch, wanted: &[usize]) -> Result<Vec<bool>, Fault> {
        let mut totals = Vec::with_capacity(wanted.len());
        self.each(batch, wanted, |segments| {
            totals.push(self.is_total(segments));
            Ok(())
        })?;
        Ok(totals)
    }

    /// Each record's path, as a list.
    pub fn paths<'b>(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
        arena: &'b Bump,
    ) -> Result<Vec<Padded<'b>>, Fault> {
        let (mut text, mut bounds) = (Vec::with_capacity(64 * wanted.len()), vec![0]);
        self.each(batch, wanted, |segments| {
            if self.refuses_totals && self.is_total(segments) {
                return Err(Fault::bad(format!(
                    "{} looks like a row of totals, which would count others twice; give --totals skip, or --totals keep if it is a record",
                    quote(segments[segments.len() - 1].bytes())
                )));
            } else if self.paths.options().reverse {
                segments.reverse();
            }
            if self.are_escaped {
                let plain: Vec<_> = segments.iter().map(|it| unescaped(it.bytes())).collect();
                self.paths.join_segments(plain.iter().map(Vec::as_slice), &mut text);
            } else {
                self.paths.join_segments(segments.iter().copied(), &mut text);
            }
            bounds.push(text.len());
            Ok(())
        })?;
        text.extend([0; STRIDE]);
        let text = &*arena.alloc_slice_copy(&text);
        Ok(bounds.array_windows().map(|&[start, end]| Padded::within(text, start, end)).collect())
    }
}
