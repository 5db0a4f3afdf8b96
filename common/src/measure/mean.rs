//! `--mean`: an exact sum and a count, divided once, at the end.

use bstr::ByteSlice;

use super::cell::Cell;
use super::column::column;
use super::count::Count;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::decimal::{Decimal, write_count};

pub static MEAN: MeasureKind = MeasureKind {
    flag: "mean",
    code: 'm',
    argument: Argument::Number,
    answer: Answer::Number,
    help: "The mean, rounded half to even at six places",
    column: |_| column(Mean),
};

#[derive(Clone)]
struct Mean;

impl Measure for Mean {
    type State = (Decimal, u64);

    fn add(&self, (sum, count): &mut Self::State, values: &Values, record: usize) {
        if let Some(number) = &values.numbers[record] {
            *sum += number;
            *count += 1;
        }
    }

    fn merge(&self, (sum, count): &mut Self::State, other: &Self::State) {
        *sum += &other.0;
        Count.merge(count, &other.1);
    }

    fn encode(&self, (sum, count): &Self::State, cells: &mut CellWriter) {
        if *count > 0 {
            sum.write(cells.line);
            cells.line.push(b'/');
            write_count(*count, cells.line);
        }
    }

    fn decode(&self, cell: &[u8]) -> Option<Self::State> {
        let (sum, count) = cell.split_once_str("/")?;
        Some((Decimal::decode(sum)?, Count.decode(count)?))
    }

    fn answer(&self, (sum, count): &Self::State) -> Cell {
        sum.divide(&Decimal::from_count(*count)).into()
    }

    fn heap((sum, _): &Self::State) -> usize {
        sum.heap()
    }
}
