//! Records that are stored column by column: Parquet and ORC. Both are decoded to Arrow's arrays.

mod schema;
mod stored;

mod file;
mod orc;
mod orc_types;
mod parquet;

mod column;
mod table;

mod batch;
mod source;
mod whole;

pub use source::open;
pub use table::columnar_format;
pub use whole::WholeFile;
