//! Gets each record's key and values from a batch of typed columns, whatever their source.

mod text;

mod key;
mod ranked;
mod recent_keys;

mod misses;
mod operand;

mod known_ids;

mod extractor;

pub use extractor::{Extracted, Extractor, Target};
