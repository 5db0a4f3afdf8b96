//! Where merged rows go.

use crate::error::Result;
use crate::parallel::Spool;
use crate::rows::Rows;

/// Takes merged rows in two steps, so that only the cheap one has to wait for its turn.
pub trait Sink: Sync {
    /// Turns the first `count` rows into bytes. Threads call this side by side. It may take
    /// the keys and states of those rows.
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Spool) -> Result<()>;

    /// Takes those bytes, in key order.
    fn write(&self, bytes: &[u8]) -> Result<()>;

    /// Whether even [`Sink::format`] has to see the rows in key order.
    fn is_sequential(&self) -> bool {
        false
    }
}
