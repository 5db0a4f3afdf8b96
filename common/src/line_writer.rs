//! Writes rows as lines for the next stage.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::context::Counters;
use crate::end_mark;
use crate::error::Result;
use crate::output::Output;
use crate::parallel::Spool;
use crate::rows::Rows;
use crate::table::Sink;

/// The sink of the mapper, of the combiner and of `--partial`.
pub struct LineWriter<'a> {
    output: &'a dyn Output,
    counters: &'a Counters,
    /// The lines so far, if they get an end mark.
    counted: Option<AtomicU64>,
}

impl<'a> LineWriter<'a> {
    /// Lines that `are_stored` get [marks](end_mark). Those of a mapper or a combiner cannot: they are
    /// dealt out to many reducers.
    pub fn new(output: &'a dyn Output, counters: &'a Counters, are_stored: bool) -> Result<Self> {
        if are_stored {
            output.write(format!("{}\n", end_mark::BEGIN).as_bytes())?;
        }
        Ok(Self { output, counters, counted: are_stored.then(AtomicU64::default) })
    }

    /// Completes the output.
    pub fn finish(self) -> Result<()> {
        self.counted.map_or(Ok(()), |count| {
            self.output.write(end_mark::line(count.into_inner()).as_bytes())
        })?;
        self.output.commit()
    }
}

impl Sink for LineWriter<'_> {
    fn format(&self, rows: &mut Rows, count: usize, out: &mut Spool) -> Result<()> {
        let lines = rows.encode(count, self.counted.is_some(), out)?;
        self.counters.written.add(lines);
        self.counted.iter().for_each(|count| _ = count.fetch_add(lines as u64, Ordering::Relaxed));
        Ok(())
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        self.output.write(bytes)
    }
}
