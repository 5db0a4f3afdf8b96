//! The first half of a job: from records to keys and values, combined as far as memory allows.
//!
//! A [`source`] turns files into batches of typed columns. `extract` gets each record's key and
//! values from those, without knowing how they were stored. A [`Mapper`] adds them up.

#![deny(missing_docs)]

mod value;

pub mod source;

mod extract;

mod jobs;

pub use jobs::{Combining, Mapper, NOTHING_KEPT};
pub use source::delimited::{PinnedLayout, preset};
