//! `--inclusive`: turns records whose sums hold their descendants' into ordinary ones.
//!
//! Each record keeps its amount, and takes as much from the nearest node above it that has a record.
//! Which nodes those are is only known at the end, so the records wait on disk. They go by their paths
//! as written; the options that merge, cut or drop nodes then see ordinary records.

mod folders;
mod reading;
mod waiting;

use pathroll_common::bail_usage;
use pathroll_common::context::Context;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::measure::NO_SLOT;
use pathroll_common::parallel;
use pathroll_common::path::{PathOptions, PathRules};
use pathroll_common::plan::Rollup;
use pathroll_common::strings::Strings;
use pathroll_common::table::{Collector, UNKNOWN};

use self::folders::Folders;
use self::reading::Suspects;
use self::waiting::Waiting;
use crate::source::Source;

/// What all steps know of the job.
struct Job<'a> {
    rollup: &'a Rollup,
    /// The rules that only spell a path.
    as_written: PathRules,
    /// The indexes of the measures that are sums. There is at least one.
    sums: Vec<usize>,
    threads: usize,
    /// The bytes that the folders may take.
    memory: usize,
}

/// Fills the collector's tables with all records. The folders may take `memory` bytes.
pub fn fill(
    source: &dyn Source,
    rollup: &Rollup,
    collector: &Collector,
    memory: usize,
    context: &Context,
) -> Result<()> {
    if context.split.is_some() {
        bail_usage!("--inclusive has to see all records, so it works only on one machine");
    }
    let as_written = PathRules::new(PathOptions {
        rewrites: Vec::new(),
        fold_ids: false,
        lowercase: false,
        ..rollup.scan.paths.options().spelling()
    })?;
    let sums = (0..rollup.measures.len()).filter(|&at| rollup.measures[at].is_sum()).collect();
    let job = Job { rollup, as_written, sums, threads: collector.threads(), memory };

    let (mut waiting, suspects) = reading::read(source, &job, context)?;
    let folders = without_grand_totals(&job, &mut waiting, suspects)?;
    folders.refuse_negative_sizes()?;
    folders.into_deductions(&mut waiting)?;
    add_all(&waiting, collector)
}

/// `du -c` adds a record named `total`. A file may have that name too, so the amounts have to prove it:
/// all such records, or else the largest, make as much as the top ones of the others. Suspects that
/// are no grand totals join the records that wait. Returns the folders of those.
fn without_grand_totals<'j>(
    job: &'j Job,
    waiting: &mut Waiting,
    mut suspects: Vec<Suspects>,
) -> Result<Folders<'j>> {
    loop {
        let (folders, mut claimed) = (Folders::of(job, waiting)?, Decimal::default());
        suspects.iter().for_each(|it| claimed += &it.amount);
        match suspects.pop() {
            Some(cleared) if claimed != *folders.top_amount() => {
                waiting.extents.extend(cleared.extents);
            }
            _ => return Ok(folders),
        }
    }
}

fn add_all(waiting: &Waiting, collector: &Collector) -> Result<()> {
    let pass = waiting.pass();
    parallel::on_threads(collector.threads(), || {
        let (mut intake, mut keys) = (collector.intake(waiting.bytes()), Strings::default());
        pass.each(|records, values| {
            keys.truncate(0);
            records.iter().filter_map(|record| record.key).for_each(|key| keys.push(key));
            let ids = records.iter().map(|it| if it.key.is_some() { UNKNOWN } else { NO_SLOT });
            intake.add(&mut Vec::from_iter(ids), &keys, values)
        })?;
        intake.finish()
    })
}
