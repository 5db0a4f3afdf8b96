//! `--sum`, and the measures that are sums of chosen values: `--sum-if` and `--count-if`.

use super::{Answer, Argument, Cells, Kind, Measure, Values, column};
use crate::decimal::Decimal;

/// `--sum`.
pub static SUM: Kind = Kind {
    flag: "sum",
    code: 's',
    argument: Argument::Number,
    answer: Answer::Additive,
    help: "The exact sum of a column, or of a product: 'size*replicas'",
    column: |_| column(Sum),
};

pub static SUM_IF: Kind = Kind {
    flag: "sum-if",
    code: 'S',
    argument: Argument::NumberIf,
    help: "The sum where a condition holds: 'bytes:status >= 400'",
    ..SUM
};

pub static COUNT_IF: Kind = Kind {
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

    fn encode(&self, sum: &Decimal, cells: &mut Cells) {
        sum.write(cells.line);
    }

    #[inline]
    fn decode(&self, cell: &[u8]) -> Option<Decimal> {
        Decimal::decode(cell)
    }

    #[inline]
    fn present(&self, sum: &Decimal, out: &mut Vec<u8>) {
        sum.write(out);
    }

    #[inline]
    fn heap(sum: &Decimal) -> usize {
        sum.heap()
    }
}
