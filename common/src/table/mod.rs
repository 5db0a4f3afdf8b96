//! Combines states by key within a limit on memory, and hands them on in key order.
//!
//! Records are combined in a [`Table`], in which each counts on its own node only. A table that is
//! full, or finished, is *sealed*: each node is added to its parent once, and the keys are sorted.
//! That makes a sorted run, and one merge takes all runs, in memory or from disk, to a [`Sink`].
//!
//! Each thread has an [`Intake`] with a table of its own. Where there are many keys, every thread
//! would come to hold nearly all of them. So from then on the intakes route new keys to
//! *partitions*, which all threads share, and which each hold one range of keys. The [`Collector`]
//! owns what is shared.

mod backlog;
mod collector;
mod forecast;
mod gathered;
mod index;
mod intake;
mod key_set;
mod merge;
mod order;
mod packed;
mod partition;
mod queue;
mod ranges;
mod router;
mod routing;
mod runs;
mod sealed;
mod sink;
mod spill;
mod states;
mod tally;
mod tree;

pub use collector::Collector;
pub use index::KeyIndex;
pub use intake::Intake;
pub use packed::{Packed, pack};
pub use runs::Overflow;
pub use sink::Sink;
pub use states::Table;
pub use tally::Tally;
pub use tree::{BATCH, UNKNOWN};
