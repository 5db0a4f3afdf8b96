//! Reads a stored result back as typed rows: TSV with or without a header, or JSON lines.

mod extent;
mod fields;

mod infer;

mod reader;

pub use fields::cell_of;
pub use reader::StoredResult;
