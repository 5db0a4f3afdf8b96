//! What can be measured.
//!
//! To add a measure, write one file like `mean.rs`, and list its kind in [`MEASURES`].

mod cell;
mod column;
mod kind;
mod long_list;
pub mod score;
mod state;
#[cfg(test)]
mod tests;
mod values;

mod approx_distinct;
mod count;
mod distinct;
mod extreme;
mod mean;
mod quantile;
mod sum;
pub mod top;

pub use cell::Cell;
pub use column::{Growth, NO_SLOT, StateColumn};
pub use count::COUNT;
pub use kind::{Answer, Argument, MeasureKind};
pub use long_list::{LongList, RowLists};
pub use state::CellWriter;
pub use sum::{COUNT_IF, SUM};
pub use values::{MAX_TEXT, Values};

/// Every measure of a roll-up.
pub static MEASURES: &[&MeasureKind] = &[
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
