//! `--sum`, and the measures that are sums of chosen values: `--sum-if` and `--count-if`.

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::decimal::Decimal;

/// `--sum`.
pub static SUM: MeasureKind = MeasureKind {
    flag: "sum",
    code: 's',
    argument: Argument::Number,
    answer: Answer::Additive,
    help: "The exact sum of a column, or of a product: 'size*replicas'",
    column: |_| column(Sum),
};

/// `--sum-if`.
pub static SUM_IF: MeasureKind = MeasureKind {
    flag: "sum-if",
    code: 'S',
    argument: Argument::NumberIf,
    help: "The sum where a condition holds: 'bytes:status >= 400'",
    ..SUM
};

/// `--count-if`.
pub static COUNT_IF: MeasureKind = MeasureKind {
    flag: "count-if",
    code: 'C',
    argument: Argument::Condition,
    help: "The number of records where a condition holds: 'size < 1024'",
    ..SUM
};

#[derive(Clone)]
struct Sum;

impl Measure for Sum {
    type State = Decimal;

    #[inline]
    fn add(&self, sum: &mut Decimal, values: &Values, record: usize) {
        if let Some(number) = &values.numbers[record] {
            *sum += number;
        }
    }

    #[inline]
    fn merge(&self, sum: &mut Decimal, other: &Decimal) {
        *sum += other;
    }

    fn encode(&self, sum: &Decimal, cells: &mut CellWriter) {
        sum.write(cells.line);
    }

    #[inline]
    fn decode(&self, cell: &[u8]) -> Option<Decimal> {
        Decimal::decode(cell)
    }

    #[inline(always)]
    fn answer(&self, sum: &Decimal) -> Cell {
        Cell::Number(sum.clone())
    }

    #[inline]
    fn heap(sum: &Decimal) -> usize {
        sum.heap()
    }
}
