//! What a reader of one columnar format has to implement.

use std::fmt::Display;

use arrow_array::RecordBatch;
use pathroll_common::data_error;
use pathroll_common::error::{Error, Result};

use super::schema::Leaf;

/// A file whose footer has been read.
pub trait ColumnarFile: Send + Sync {
    /// Its columns.
    fn leaves(&self) -> &[Leaf];

    /// The number of rows in each of its parts that can be read alone: row groups, or stripes.
    fn groups(&self) -> Vec<u64>;

    /// Starts to read some columns of one such part.
    fn read(&self, group: usize, columns: &[&Leaf]) -> Result<Batches>;

    /// What its writer has noted under this key.
    fn note(&self, _key: &str) -> Option<String> {
        None
    }
}

/// The rows of one part of a file, some thousands at a time.
pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// The rows to decode at once, of a part that has so many in so many bytes. They should stay in the
/// cache until they are used.
pub fn batch_rows(rows: u64, bytes: u64) -> usize {
    (rows.saturating_mul(1 << 20) / bytes.max(1)).clamp(1, 4096) as usize
}

/// The error for a file that a library could not read.
pub fn unreadable(cause: impl Display) -> Error {
    data_error!("the file is damaged, or uses something that pathroll cannot read: {cause}")
}
