//! `--count`: the number of records.

use super::{Answer, Argument, Cells, Kind, Measure, Values, column};
use crate::decimal::write_count;

/// `--count`.
pub static COUNT: Kind = Kind {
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

    fn encode(&self, count: &u64, cells: &mut Cells) {
        write_count(*count, cells.line);
    }

    #[inline]
    fn decode(&self, cell: &[u8]) -> Option<u64> {
        cell.iter().try_fold(0_u64, |count, &byte| {
            count.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
        })
    }

    #[inline]
    fn present(&self, count: &u64, out: &mut Vec<u8>) {
        write_count(*count, out);
    }
}
