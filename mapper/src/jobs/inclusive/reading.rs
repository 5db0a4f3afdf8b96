//! Reads the records of `--inclusive`, and sets aside those that may be grand totals.

use std::sync::Mutex;

use pathroll_common::context::Context;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::JOIN;
use pathroll_common::measure::Values;
use pathroll_common::parallel::{self, lock};
use pathroll_common::plan::{Plan, Totals};
use pathroll_common::table::pack;
use pathroll_common::temp_file::{Extent, TempFile};

use super::Job;
use super::waiting::{Record, Waiting};
use crate::extract::{Extracted, Extractor, Target};
use crate::source::Source;

/// What stands before the node of a record that `--where` drops, as if it were one more group.
const FILTERED: [u8; 2] = [b'!', JOIN];

/// Some records named `total`.
#[derive(Default)]
pub struct Suspects {
    pub extents: Vec<Extent>,
    /// What they give the first sum.
    pub amount: Decimal,
}

/// What the threads have read so far.
#[derive(Default)]
struct Piles {
    ordinary: Vec<Extent>,
    /// The largest record named `total`, packed. Its bytes settle a tie, whichever thread is first.
    largest: Option<(Decimal, Vec<u8>)>,
    smaller: Suspects,
}

impl Piles {
    /// Takes a suspect, and returns the smaller of that and the largest so far, if there is one.
    fn keep_largest(&mut self, suspect: (Decimal, Vec<u8>)) -> Vec<u8> {
        let smaller = match &mut self.largest {
            Some(largest) if suspect <= *largest => Some(suspect),
            largest => largest.replace(suspect),
        };
        let (amount, packed) = smaller.unwrap_or_default();
        self.smaller.amount += &amount;
        packed
    }
}

/// Returns the ordinary records; and as far as there are any, the largest suspect and then the others.
pub fn read(source: &dyn Source, job: &Job, context: &Context) -> Result<(Waiting, Vec<Suspects>)> {
    let (scan, file) = (&job.rollup.scan, TempFile::new(&context.temp_dir));
    let (plan, mut unfiltered) = (Plan::Rollup(job.rollup.clone()), job.rollup.clone());
    unfiltered.scan.filters.clear();
    let unfiltered = Plan::Rollup(unfiltered);

    // The records of all, of those that pass `--where`, and of those that are kept, as far as they differ.
    let extractor = |plan| Extractor::new(plan, source.columns());
    let mut extractors = vec![extractor(&unfiltered)?.with_paths(&job.as_written)];
    if !scan.filters.is_empty() {
        extractors.push(extractor(&plan)?.with_paths(&job.as_written));
    }
    let passing = extractors.len() - 1;
    if scan.paths.options() != job.as_written.options() {
        extractors.push(extractor(&plan)?);
    }
    let keeping = extractors.len() - 1;

    let total = (scan.reading.totals != Some(Totals::Keep)).then(|| job.as_written.key_of("total"));
    let piles = Mutex::new(Piles::default());
    let work = || {
        let mut extracted = Vec::from_iter(extractors.iter().map(|_| Extracted::default()));
        let (mut chunk, mut label) = (source.chunk(), Vec::new());
        let (mut ordinary, mut smaller) = (Vec::new(), Vec::new());
        while chunk.refill() {
            chunk.read(&mut |batch, records| {
                for (extractor, out) in extractors.iter().zip(&mut extracted) {
                    extractor.extract(batch, records.clone(), Target::Keys, out)?;
                }
                let Extracted { values, .. } = &extracted[0];
                each_record([0, passing, keeping].map(|at| &extracted[at]), |index, record| {
                    label.clear();
                    record.write_label(&mut label);
                    match amount_if_named(total.as_deref(), record, &values[job.sums[0]], index) {
                        None => pack(&label, values, index, &mut ordinary),
                        Some(amount) => {
                            let mut packed = Vec::new();
                            pack(&label, values, index, &mut packed);
                            smaller.extend(lock(&piles).keep_largest((amount.clone(), packed)));
                        }
                    }
                });
                Ok(())
            })?;
            let extents = [flush(&mut ordinary, &file)?, flush(&mut smaller, &file)?];
            let ([of_ordinary, of_smaller], piles) = (extents, &mut *lock(&piles));
            piles.ordinary.extend(of_ordinary);
            piles.smaller.extents.extend(of_smaller);
        }
        extracted[keeping].report(&context.counters);
        Ok(())
    };
    parallel::on_threads(job.threads, || work().inspect_err(|_| source.abandon()))?;
    source.finish()?;

    let Piles { ordinary, largest, smaller } = std::mem::take(&mut *lock(&piles));
    let (amount, mut packed) = largest.unwrap_or_default();
    let largest = Suspects { extents: Vec::from_iter(flush(&mut packed, &file)?), amount };
    let suspects = [largest, smaller].into_iter().filter(|it| !it.extents.is_empty());
    Ok((
        Waiting { file, extents: ordinary, measures: job.rollup.measures.len() },
        suspects.collect(),
    ))
}

/// Calls `take` on all records of a batch, each with the index of its values.
fn each_record([all, passed, kept]: [&Extracted; 3], mut take: impl FnMut(usize, Record)) {
    let mut passed = passed.wanted.iter().peekable();
    let mut kept = kept.wanted.iter().zip(kept.keys.iter()).peekable();
    let mut filtered;
    for (index, (number, mut node)) in all.wanted.iter().zip(all.keys.iter()).enumerate() {
        if passed.next_if_eq(&number).is_none() {
            filtered = [&FILTERED, node].concat();
            node = &filtered;
        }
        let key = kept.next_if(|(it, _)| *it == number).map(|(_, key)| key);
        take(index, Record { node: node.into(), key });
    }
}

/// The amount of the record at `index`, if its path is `name`.
fn amount_if_named<'v>(
    name: Option<&[u8]>,
    record: Record,
    amounts: &'v Values,
    index: usize,
) -> Option<&'v Decimal> {
    name.filter(|&name| record.node.bytes().ends_with(name) && record.path().bytes() == name)?;
    amounts.numbers[index].as_ref()
}

/// Moves packed records to the file, if there are any.
fn flush(packed: &mut Vec<u8>, file: &TempFile) -> Result<Option<Extent>> {
    let extent = (!packed.is_empty()).then(|| file.append(packed)).transpose()?;
    packed.clear();
    Ok(extent)
}
