//! Reads a source on all threads.

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::output::Output;
use pathroll_common::parallel::{self, Spool};

use crate::source::{Chunk, Source};

pub fn count(source: &dyn Source, context: &Context) -> usize {
    if source.is_small() { 1 } else { context.threads }
}

/// Turns each chunk into bytes on any thread, and writes those in the order of the input. Each
/// thread makes a `worker` of its own.
pub fn write_in_order<Worker: FnMut(&dyn Chunk, &mut Spool) -> Result<()>>(
    source: &dyn Source,
    context: &Context,
    output: &dyn Output,
    worker: impl Fn() -> Worker + Sync,
) -> Result<()> {
    let next = || {
        let mut chunk = source.chunk();
        Ok(chunk.refill().then_some(chunk))
    };
    let worker = || {
        let mut work = worker();
        move |chunk: Box<dyn Chunk + '_>, out: &mut Spool| work(&*chunk, out)
    };
    parallel::in_order(count(source, context), || (), next, worker, |bytes| output.write(bytes))?;
    source.finish()
}
