//! `rollup` and `rank`: the threads combine the records in tables.

use std::path::PathBuf;

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::parallel;
use pathroll_common::table::Collector;

use crate::extract::{Extracted, Extractor};
use crate::source::Source;

/// Fills the collector's tables with all records.
pub fn fill(
    source: &dyn Source,
    extractor: &Extractor,
    collector: &Collector,
    context: &Context,
) -> Result<()> {
    let input_bytes = estimate_size(source.files());
    let work = || {
        let (mut intake, mut chunk) = (collector.intake(input_bytes), source.chunk());
        let mut extracted = Extracted::default();
        while chunk.refill() {
            chunk.read(&mut |batch, records| {
                extractor.extract(batch, records, Some(intake.table()), &mut extracted)?;
                Ok(intake.add(&mut extracted.ids, &extracted.keys, &extracted.values)?)
            })?;
        }
        extracted.report(&context.counters);
        intake.finish()
    };
    parallel::on_threads(collector.threads(), || work().inspect_err(|_| source.abandon()))?;
    source.finish()
}

/// The bytes of all files, to judge by the first few. A pipe has none.
fn estimate_size(files: &[PathBuf]) -> u64 {
    let first = &files[..files.len().min(64)];
    let bytes: u64 = first.iter().filter_map(|file| file.metadata().ok()).map(|it| it.len()).sum();
    bytes / first.len().max(1) as u64 * files.len() as u64
}
