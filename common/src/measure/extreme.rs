//! `--min` and `--max` of numbers, `--min-text` and `--max-text` of text.

use std::cmp::Ordering;
use std::sync::Arc;

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::budget::block_size;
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

/// An ISO time with milliseconds and a zone fits without an allocation.
const INLINE: usize = 30;

/// Empty means no value.
#[derive(Clone)]
enum Text {
    Inline(u8, [u8; INLINE]),
    /// One text can be the best of a thousand folders.
    Shared(Arc<[u8]>),
}

impl Default for Text {
    fn default() -> Self {
        Self::Inline(0, [0; INLINE])
    }
}

impl Text {
    #[inline]
    fn new(text: &[u8]) -> Self {
        let mut bytes = [0; INLINE];
        let Some(start) = bytes.get_mut(..text.len()) else { return Self::Shared(text.into()) };
        start.copy_from_slice(text);
        Self::Inline(text.len() as u8, bytes)
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Inline(len, bytes) => &bytes[..usize::from(*len)],
            Self::Shared(bytes) => bytes,
        }
    }
}

impl ExtremeText {
    #[inline(always)]
    fn prefers(&self, text: &[u8], best: &[u8]) -> bool {
        !text.is_empty() && (best.is_empty() || compare(text, best) == self.0)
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
        let text = values.texts.get(record);
        if self.prefers(text, best.bytes()) {
            *best = Text::new(text);
        }
    }

    fn merge(&self, best: &mut Text, other: &Text) {
        if self.prefers(other.bytes(), best.bytes()) {
            best.clone_from(other);
        }
    }

    fn encode(&self, best: &Text, cells: &mut CellWriter) {
        cells.line.extend_from_slice(best.bytes());
    }

    fn decode(&self, cell: &[u8]) -> Option<Text> {
        Some(Text::new(cell))
    }

    fn answer(&self, best: &Text) -> Cell {
        if best.bytes().is_empty() { Cell::Missing } else { Cell::Text(best.bytes().into()) }
    }

    fn heap(best: &Text) -> usize {
        if let Text::Shared(bytes) = best { block_size(bytes.len() + 16) } else { 0 }
    }
}
