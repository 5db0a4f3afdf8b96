//! Gets each record's key and values from a batch of typed columns, whatever their source.

mod scope;
mod text;

mod comparison;

mod filter;

mod formula;

mod computed;
mod key;
mod ranked;

mod operand;

mod known_ids;

mod extractor;

pub use extractor::{Extracted, Extractor};
