//! `--min` and `--max` of numbers, `--min-text` and `--max-text` of text.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::decimal::Decimal;

pub static MIN: MeasureKind = MeasureKind {
    flag: "min",
    code: 'l',
    argument: Argument::Number,
    answer: Answer::Number,
    help: "The smallest number",
    column: |_| column(ExtremeNumber(Ordering::Less)),
};

pub static MAX: MeasureKind = MeasureKind {
    flag: "max",
    code: 'g',
    help: "The largest number",
    column: |_| column(ExtremeNumber(Ordering::Greater)),
    ..MIN
};

pub static MIN_TEXT: MeasureKind = MeasureKind {
    flag: "min-text",
    code: 'L',
    argument: Argument::Text,
    answer: Answer::Text,
    help: "The first text in byte order, such as the earliest ISO time",
    column: |_| column(ExtremeText(Ordering::Less)),
};

/// `--max-text`.
pub static MAX_TEXT: MeasureKind = MeasureKind {
    flag: "max-text",
    code: 'G',
    help: "The last text in byte order, such as the latest ISO time",
    column: |_| column(ExtremeText(Ordering::Greater)),
    ..MIN_TEXT
};

/// Holds how a better value compares to a worse one.
#[derive(Clone)]
struct ExtremeNumber(Ordering);

impl Measure for ExtremeNumber {
    type State = Option<Decimal>;

    fn add(&self, best: &mut Self::State, values: &Values, record: usize) {
        self.merge(best, &values.numbers[record]);
    }

    /// The result takes the most places of all, or `1.0` against `1.00` would depend on order.
    #[inline(always)]
    fn merge(&self, best: &mut Self::State, other: &Self::State) {
        let Some(other) = other else { return };
        let best = best.get_or_insert_with(|| other.clone());
        let places = best.places().max(other.places());
        if other.cmp(best) == self.0 {
            best.clone_from(other);
        }
        best.widen(places);
    }

    fn encode(&self, best: &Self::State, cells: &mut CellWriter) {
        best.iter().for_each(|best| best.write(cells.line));
    }

    fn decode(&self, cell: &[u8]) -> Option<Self::State> {
        Decimal::decode(cell).map(Some)
    }

    fn answer(&self, best: &Self::State) -> Cell {
        best.clone().into()
    }

    fn heap(best: &Self::State) -> usize {
        best.as_ref().map_or(0, Decimal::heap)
    }
}

/// Holds how a better value compares to a worse one.
#[derive(Clone)]
struct ExtremeText(Ordering);

/// An ISO time with milliseconds fits without an allocation. Empty means no value.
type Text = SmallVec<u8, 24>;

impl ExtremeText {
    #[inline(always)]
    fn offer(&self, best: &mut Text, text: &[u8]) {
        if !text.is_empty() && (best.is_empty() || compare(text, best) == self.0) {
            best.clear();
            best.extend(text);
        }
    }
}

/// Times are the usual texts here. Their first 16 bytes mostly decide, in one step and with no call.
#[inline(always)]
fn compare(a: &[u8], b: &[u8]) -> Ordering {
    match (a.split_first_chunk(), b.split_first_chunk()) {
        (Some((&a, a_rest)), Some((&b, b_rest))) => u128::from_be_bytes(a)
            .cmp(&u128::from_be_bytes(b))
            .then_with(|| a_rest.iter().cmp(b_rest)),
        _ => a.cmp(b),
    }
}

impl Measure for ExtremeText {
    type State = Text;

    #[inline(always)]
    fn add(&self, best: &mut Text, values: &Values, record: usize) {
        self.offer(best, values.texts.get(record));
    }

    fn merge(&self, best: &mut Text, other: &Text) {
        self.offer(best, other);
    }

    fn encode(&self, best: &Text, cells: &mut CellWriter) {
        cells.line.extend_from_slice(best);
    }

    fn decode(&self, cell: &[u8]) -> Option<Text> {
        Some(cell.into())
    }

    fn answer(&self, best: &Text) -> Cell {
        if best.is_empty() { Cell::Missing } else { Cell::Text(best[..].into()) }
    }

    fn heap(best: &Text) -> usize {
        if best.spilled() { best.capacity() + 16 } else { 0 }
    }
}
