//! What can be measured. To add a measure, write its file and list it in [`KINDS`].

mod approx_distinct;
mod column;
mod count;
mod distinct;
mod extreme;
mod mean;
mod quantile;
mod sum;
pub mod top;

pub use column::{Cells, Column, Growth};

use crate::decimal::Decimal;
use crate::strings::Strings;
use column::column;

/// The longest text that a measure keeps, in bytes.
pub const MAX_TEXT: usize = 256 << 10;

/// One way to sum up values. The same `merge` serves the table, its spills, the combiner and the
/// reducer, and must give the same answer for any order and grouping.
trait Measure: Clone + Send + Sync + 'static {
    /// What is known of some values. The default is what is known of none.
    type State: Clone + Default + Send + Sync;

    /// A bound on [`Measure::heap`], if there is one.
    const MAX_HEAP: usize = usize::MAX;

    /// Takes in the value of one record.
    fn add(&self, state: &mut Self::State, values: &Values, record: usize);

    /// Takes in all that another state knows.
    fn merge(&self, state: &mut Self::State, other: &Self::State);

    /// Does the work that `add` and `merge` put off. It precedes `encode` and `present`.
    fn settle(&self, _state: &mut Self::State) {}

    /// Writes the state for the next stage, with no tab or line end.
    fn encode(&self, state: &Self::State, cells: &mut Cells);

    /// Reads one cell that `encode` wrote and that is not empty.
    fn decode(&self, cell: &[u8]) -> Option<Self::State>;

    /// Writes the answer.
    fn present(&self, state: &Self::State, out: &mut Vec<u8>);

    /// Starts to load what `add` will touch outside the state.
    fn prefetch(_state: &Self::State) {}

    /// Starts to load what `merge` will read of the other state.
    fn prefetch_whole(state: &Self::State) {
        Self::prefetch(state);
    }

    /// Bytes that the state holds outside itself.
    fn heap(_state: &Self::State) -> usize {
        0
    }
}

/// What a batch of records gives one measure. Only the list that it reads is filled.
#[derive(Debug, Default)]
pub struct Values {
    /// `None` is a missing value.
    pub numbers: Vec<Option<Decimal>>,
    /// Escaped. An empty one is a missing value.
    pub texts: Strings,
}

impl Values {
    /// Whether a record's number is missing.
    #[inline]
    fn lacks(&self, record: usize) -> bool {
        matches!(self.numbers.get(record), Some(None))
    }

    /// Keeps the values of the first `records` records.
    pub fn truncate(&mut self, records: usize) {
        self.numbers.truncate(records);
        self.texts.truncate(records);
    }
}

/// What follows a measure's flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Nothing.
    Nothing,
    /// `COL` or `COL*COL`, read as a number.
    Number,
    /// `COL`, read as text.
    Text,
    /// `COND`: the value is 1 where it holds.
    Condition,
    /// `COL:COND`: the number where the condition holds.
    NumberIf,
    /// `Q:COL`: a parameter of the measure, and a number.
    ParameterAndNumber,
}

/// What a measure's answers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Numbers whose parts add up to the whole.
    Additive,
    /// Other numbers.
    Number,
    /// Text.
    Text,
}

/// A measure as users and the line format know it.
#[derive(Debug)]
pub struct Kind {
    /// Its option, without dashes.
    pub flag: &'static str,
    /// Its letter in a line's signature. Stored results depend on it.
    pub code: char,
    /// What follows the flag.
    pub argument: Argument,
    /// What its answers are.
    pub answer: Answer,
    /// Its line in `--help`.
    pub help: &'static str,
    /// Makes an empty column of states, if the parameter is valid.
    pub column: fn(parameter: &str) -> Option<Box<dyn Column>>,
}

/// Every measure of a roll-up.
pub static KINDS: [&Kind; 12] = [
    &count::COUNT,
    &sum::SUM,
    &sum::COUNT_IF,
    &sum::SUM_IF,
    &extreme::MIN,
    &extreme::MAX,
    &mean::MEAN,
    &extreme::MIN_TEXT,
    &extreme::MAX_TEXT,
    &distinct::DISTINCT,
    &approx_distinct::APPROX_DISTINCT,
    &quantile::QUANTILE,
];

pub use count::COUNT;
pub use extreme::MAX_TEXT as MAX_AS_TEXT;
pub use sum::SUM;
