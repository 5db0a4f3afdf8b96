//! Writes rows as lines for the next stage.

use crate::context::Counters;
use crate::error::Result;
use crate::output::Output;
use crate::rows::Rows;
use crate::table::Sink;

/// The sink of the mapper, of the combiner and of `--partial`.
pub struct LineWriter<'a> {
    /// Where the lines go.
    pub output: &'a dyn Output,
    /// Where they are counted.
    pub counters: &'a Counters,
}

impl Sink for LineWriter<'_> {
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Vec<u8>) -> Result<()> {
        self.counters.written.add(rows.encode(count, out));
        Ok(())
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        self.output.write(bytes)
    }
}
