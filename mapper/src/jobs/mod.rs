//! The ways to take records on: combined in a table, as a line each, or expanded.

mod threads;
mod tree_rows;

mod combine;
mod expand;
mod merge;
mod uncombined;

mod inclusive;
mod mapper;

pub use mapper::{Combining, Mapper, NOTHING_KEPT, unmatched_note};
