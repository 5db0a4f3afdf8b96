//! `rollup` and `rank`: the threads combine the records in tables.

use std::path::PathBuf;
use std::sync::Mutex;

use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::parallel::{self, lock};
use pathroll_common::table::Collector;

use super::tree_rows::TreeRows;
use crate::extract::{Extracted, Extractor, Target};
use crate::source::Source;

/// Fills the collector's tables with all records. With a `tree`, they go through its tallies.
pub fn fill(
    source: &dyn Source,
    extractor: &Extractor,
    tree: Option<&TreeRows>,
    collector: &Collector,
    context: &Context,
) -> Result<()> {
    let input_bytes = estimate_size(source.files());
    let (intakes, tallies) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let read = || {
        let (mut intake, mut chunk) = (collector.intake(input_bytes), source.chunk());
        let (mut extracted, mut tally) = (Extracted::default(), tree.map(TreeRows::tally));
        while chunk.refill() {
            chunk.read(&mut |batch, records| {
                if let Some((tree, tally)) = tree.zip(tally.as_mut().filter(|it| it.is_open())) {
                    extractor.extract(batch, records, tree.target, &mut extracted)?;
                    tally.add(&extracted.ids, &extracted.values);
                } else {
                    let table = Target::Table(intake.table());
                    extractor.extract(batch, records, table, &mut extracted)?;
                    intake.add(&mut extracted.ids, &extracted.keys, &extracted.values)?;
                }
                Ok(())
            })?;
        }
        extracted.report(&context.counters);
        lock(&intakes).push(intake);
        lock(&tallies).extend(tally);
        Ok(())
    };
    parallel::on_threads(collector.threads(), || read().inspect_err(|_| source.abandon()))?;
    source.finish()?;

    // Only now are the tallies complete.
    let (tallies, next_intake) = (std::mem::take(&mut *lock(&tallies)), || lock(&intakes).pop());
    parallel::on_threads(collector.threads(), || {
        while let Some(mut intake) = next_intake() {
            tree.map_or(Ok(()), |tree| tree.hand_over(&tallies, &mut intake))?;
            intake.finish()?;
        }
        Ok(())
    })
}

/// The bytes of all files, to judge by the first few. A pipe has none.
fn estimate_size(files: &[PathBuf]) -> u64 {
    let first = &files[..files.len().min(64)];
    let bytes: u64 = first.iter().filter_map(|file| file.metadata().ok()).map(|it| it.len()).sum();
    bytes / first.len().max(1) as u64 * files.len() as u64
}
