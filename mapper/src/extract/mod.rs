//! Gets keys and values from the batches of any source.

mod filter;
mod text;

mod key;
mod ranked;

mod operand;

mod extractor;

pub use extractor::{Extracted, Extractor};
pub use key::KeyExtractor;
