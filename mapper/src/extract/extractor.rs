//! Turns a batch of records into keys, and into values for each measure.

use std::ops::Range;

use pathroll_common::bail_usage;
use pathroll_common::context::Counters;
use pathroll_common::error::Result;
use pathroll_common::measure::Values;
use pathroll_common::path::{KeyScratch, PathRules};
use pathroll_common::plan::Plan;
use pathroll_common::simd::prefetch;
use pathroll_common::strings::Strings;
use pathroll_common::table::{Table, UNKNOWN};
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::computed::{Computed, Memos};
use pathroll_evaluator::formula::rows;
use pathroll_evaluator::needs::Needs;
use pathroll_evaluator::value::Fault;

use super::key::KeyExtractor;
use super::known_ids::KnownIds;
use super::misses::Misses;
use super::operand::Operand;
use super::ranked::RankedEntries;
use super::recent_keys::RecentKeys;

/// Looking a path up as it is written only pays if the table has most paths already. When a batch
/// shows that it does not, the look-up is skipped for so many batches.
const SKIPPED_BATCHES: u32 = 15;

/// A plan, bound to the columns of a source.
pub struct Extractor<'a> {
    computed: Computed,
    key: KeyExtractor<'a>,
    operands: Vec<Operand<'a>>,
}

/// What records are bound for, which decides how their keys are given.
#[derive(Clone, Copy)]
pub enum Target<'t> {
    /// Each key is written.
    Keys,
    /// Keys that this table has already are given by their ids.
    Table(&'t Table<'t>),
    /// No key is written. The id of a record is its row in this column, or else `missing`.
    Rows { column: usize, missing: u32 },
}

/// What one thread got from its last batch, with the buffers for the next.
#[derive(Default)]
pub struct Extracted {
    /// For each record, the table's id of its key; or [`UNKNOWN`], and then its key is in `keys`.
    pub ids: Vec<u32>,
    pub keys: Strings,
    /// For each measure, a value for each record.
    pub values: Vec<Values>,
    /// The records of the batch that these are.
    pub wanted: Vec<usize>,
    counts: Counts,
    memos: Memos,
    scratch: KeyScratch,
    known: KnownIds,
    recent: RecentKeys,
    batches_to_skip: u32,
    /// Whether any key so far has an escape. A path that is spelled like that key is another path.
    has_escapes: bool,
}

/// The records of all batches so far, those that were kept, and those that a look-up lacks.
#[derive(Default)]
struct Counts {
    records: usize,
    kept: usize,
    unmatched: usize,
}

impl Extracted {
    /// Adds what it has counted to the job's counters.
    pub fn report(&mut self, counters: &Counters) {
        let Counts { records, kept, unmatched } = std::mem::take(&mut self.counts);
        counters.records.add(records);
        counters.kept.add(kept);
        counters.unmatched.add(unmatched);
    }
}

impl<'a> Extractor<'a> {
    /// Fails if the source lacks a column.
    pub fn new(plan: &'a Plan, columns: &'a Columns) -> Result<Self> {
        let Some(scan) = plan.scan() else { bail_usage!("merge reads lines, not records") };
        let (computed, scope) = Computed::new(scan, &Needs::of(plan)?, columns)?;
        let (operands, key) = match plan {
            Plan::Rollup(rollup) => {
                let operands = rollup.measures.iter().map(|measure| Operand::new(measure, &scope));
                (operands.collect::<Result<_>>()?, KeyExtractor::new(&scope)?)
            }
            Plan::Rank(rank) => (
                vec![Operand::Ranked(RankedEntries::new(rank, &scope)?)],
                KeyExtractor::new(&scope)?.by_parent(),
            ),
            _ if columns.path.is_none() => {
                bail_usage!("expand rewrites a field, so its --path cannot be a column of --let")
            }
            _ => (Vec::new(), KeyExtractor::new(&scope)?),
        };
        Ok(Self { computed, key, operands })
    }

    /// The same, but with keys by other rules.
    pub fn with_paths(self, paths: &'a PathRules) -> Self {
        Self { key: self.key.with_paths(paths), ..self }
    }

    /// If each record's key is the path of its row in a tree: those paths, and the column of that row.
    pub fn tree(&self) -> Option<(&Strings, usize)> {
        self.computed.tree(self.key.verbatim_column()?)
    }

    /// Replaces what `out` holds with some records of a batch.
    pub fn extract(
        &self,
        batch: &dyn Batch,
        records: Range<usize>,
        target: Target,
        out: &mut Extracted,
    ) -> Result<(), Fault> {
        out.wanted.clear();
        out.wanted.extend(records.clone());
        let mut memos = std::mem::take(&mut out.memos);
        let batch = self.computed.extend(batch, &mut memos);
        let unmatched = batch.count_unmatched(&out.wanted);
        let outcome = self.extract_wanted(&batch, target, out);
        out.memos = memos;
        outcome?;
        out.counts.records += records.len();
        out.counts.kept += out.wanted.len();
        out.counts.unmatched += unmatched;
        Ok(())
    }

    fn extract_wanted(
        &self,
        batch: &dyn Batch,
        target: Target,
        out: &mut Extracted,
    ) -> Result<(), Fault> {
        out.ids.clear();
        out.keys.truncate(0);
        out.batches_to_skip = out.batches_to_skip.saturating_sub(1);
        match (target, self.key.verbatim_column()) {
            (Target::Rows { column, missing }, _) => {
                let rows = rows(batch, column, &out.wanted)?;
                out.ids.extend(rows.map(|row| row.map_or(missing, |row| row as u32)));
            }
            (Target::Table(table), Some(column)) if out.batches_to_skip == 0 => {
                self.recognize_keys(batch, column, table, out)?;
            }
            _ => {
                self.key.write(batch, &mut out.wanted, &mut out.scratch, &mut out.keys)?;
                out.ids.resize(out.wanted.len(), UNKNOWN);
            }
        }
        out.has_escapes =
            out.has_escapes || (self.key.verbatim_column().is_some() && out.keys.holds(b'\\'));
        out.values.resize_with(self.operands.len(), Values::default);
        self.operands.iter().zip(&mut out.values).try_for_each(|(operand, values)| {
            values.clear();
            let bars = || match target {
                Target::Table(table) => table.bars(&out.ids),
                _ => Vec::new(),
            };
            operand.read(batch, &out.wanted, bars, values)
        })
    }

    /// A value that the table has as a key is tidy already, so it is neither checked nor copied.
    fn recognize_keys(
        &self,
        batch: &dyn Batch,
        column: usize,
        table: &Table,
        out: &mut Extracted,
    ) -> Result<(), Fault> {
        let mut look_up = |records: &[usize], ids: &mut Vec<u32>| {
            let texts = batch.texts(column, records)?;
            ids.resize(texts.len(), UNKNOWN);
            out.recent.recognize(table, &texts, ids);
            if out.has_escapes {
                let escaped =
                    ids.iter_mut().zip(&texts).filter(|(_, text)| text.bytes().contains(&b'\\'));
                escaped.for_each(|(id, _)| *id = UNKNOWN);
            }
            Ok::<_, Fault>(())
        };
        if let Some(coded) = batch.codes(column, &out.wanted) {
            let known = out.known.of(&coded, table);
            coded.codes.iter().for_each(|&code| prefetch(known, code as usize));
            out.ids.extend(
                coded.codes.iter().map(|&code| *known.get(code as usize).unwrap_or(&UNKNOWN)),
            );
            let (mut misses, mut found) = (Misses::among(out.ids.len()), Vec::new());
            out.ids.iter().enumerate().for_each(|(at, &id)| misses.note(at, id == UNKNOWN));
            look_up(&misses.pick(&out.wanted), &mut found)?;
            for (at, id) in misses.fill(&mut out.ids, found) {
                known.get_mut(coded.codes[at] as usize).into_iter().for_each(|known| *known = id);
            }
        } else {
            look_up(&out.wanted, &mut out.ids)?;
        }
        if out.ids.contains(&UNKNOWN) {
            let unknown = out.wanted.iter().zip(&out.ids).filter(|(_, id)| **id == UNKNOWN);
            let mut unknown: Vec<_> = unknown.map(|(&record, _)| record).collect();
            if unknown.len() > out.ids.len() / 2 {
                out.batches_to_skip = SKIPPED_BATCHES;
            }
            self.key.write(batch, &mut unknown, &mut out.scratch, &mut out.keys)?;
        }
        Ok(())
    }
}
