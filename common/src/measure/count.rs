//! `--count`: the number of records.

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::decimal::write_count;

/// `--count`.
pub static COUNT: MeasureKind = MeasureKind {
    flag: "count",
    code: 'c',
    argument: Argument::Nothing,
    answer: Answer::Additive,
    help: "The number of records (the default measure)",
    column: |_| column(Count),
};

#[derive(Clone)]
pub(super) struct Count;

impl Measure for Count {
    type State = u64;

    #[inline]
    fn add(&self, count: &mut u64, _: &Values, _: usize) {
        *count += 1;
    }

    /// Saturates only on lines that no mapper wrote: 2^64 records take millennia to read.
    #[inline]
    fn merge(&self, count: &mut u64, other: &u64) {
        *count = count.saturating_add(*other);
    }

    fn encode(&self, count: &u64, cells: &mut CellWriter) {
        write_count(*count, cells.line);
    }

    #[inline]
    fn decode(&self, cell: &[u8]) -> Option<u64> {
        cell.iter().try_fold(0_u64, |count, &byte| {
            count.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
        })
    }

    #[inline]
    fn answer(&self, count: &u64) -> Cell {
        Cell::count(*count)
    }
}
