//! Combines states by key within a limit on memory, and hands them on in key order.
//!
//! Each thread fills a [`Table`] of its own, in which a record counts on its own node only. A table
//! that is full, or finished, is *sealed*: each node is added to its parent once, and the keys are
//! sorted. The [`Collector`] merges the sealed tables, in memory or from disk, into a [`Sink`].

mod collector;
mod key_set;
mod merge;
mod order;
mod sealed;
mod sink;
mod spill;
mod states;
mod tree;

pub use collector::{Collector, Overflow};
pub use sink::Sink;
pub use states::Table;
pub use tree::{BATCH, UNKNOWN};
