//! The first half of a job: from records to keys and values, combined as far as memory allows.
//!
//! A [`source`] turns files into batches of typed columns. `extract` gets each record's key and
//! values from those, without knowing how they were stored. A [`Mapper`] adds them up.

#![deny(missing_docs)]

pub mod source;

pub mod side_files;

mod extract;

mod jobs;

pub use jobs::{Combining, Mapper, NOTHING_KEPT, unmatched_note};
pub use source::delimited::{PinnedLayout, preset};
