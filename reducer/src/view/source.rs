//! Reads the rows of a result in batches, in any order.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{JOIN, quote};
use pathroll_common::input::{Block, Input, files, whole_lines};
use pathroll_common::job::{Job, PathFlags};
use pathroll_common::path::Paths;
use pathroll_common::strings::Strings;
use pathroll_common::system::parallel;

use super::compare::change;
use super::shape::{Shape, is_header, json_to_tsv};

/// The part of the tree that is wanted.
pub struct Scope {
    pub paths: Paths,
    pub is_reversed: bool,
    /// The top node's path.
    pub under: Option<Vec<u8>>,
    pub deepest: usize,
}

impl Scope {
    pub fn new(job: &Job, under: Option<&str>, depth: Option<usize>) -> Result<Self> {
        let PathFlags { separator, reverse, keep_empty, .. } = job.flags.paths.clone();
        let flags = PathFlags { separator, reverse, keep_empty, ..PathFlags::default() };
        let paths = Paths::new(&flags, false)?;
        let under = under.filter(|under| under.as_bytes() != paths.root()).map(str::to_owned);
        let top = Paths::new(&PathFlags { under, ..flags }, false)?.top();
        let deepest = depth.map_or(usize::MAX, |depth| depth.saturating_add(paths.level(&top)));
        Ok(Self {
            under: Some(top).filter(|top| top != paths.root()),
            is_reversed: reverse,
            deepest,
            paths,
        })
    }

    fn holds(&self, path: &[u8]) -> bool {
        let separator = self.paths.separator();
        self.under.as_ref().is_none_or(|under| match self.is_reversed {
            false => path
                .strip_prefix(&under[..])
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(separator)),
            true => path
                .strip_suffix(&under[..])
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(separator)),
        })
    }
}

/// Rows, column by column.
#[derive(Default)]
pub struct Batch {
    pub keys: Strings,
    pub levels: Vec<usize>,
    /// Self, descendants and total of all measures, with tabs between. Empty for a vanished node.
    pub cells: Strings,
    /// The same in the baseline, if there is one.
    pub old_cells: Strings,
    /// For each row, the size of each wanted measure's total, or of its change.
    pub weights: Vec<f64>,
}

/// Takes batches, on any thread.
pub type Visit<'a> = &'a (dyn Fn(&Batch) -> Result<()> + Sync);

/// A measure's self and total among a row's cells, and its descendants if the three add up.
pub fn scopes(cells: &[u8], measure: usize) -> Result<[Option<Decimal>; 3]> {
    let [own, below, total] = [0, 1, 2].map(|scope| number(cells, measure, scope));
    let (own, total) = (own?, total?);
    let below = below?.filter(|below| own.is_some() && change(&own, &total) == *below);
    Ok([own, below, total])
}

/// A measure's self, descendants or total (0, 1 or 2) among a row's cells.
#[inline]
pub fn number(cells: &[u8], measure: usize, scope: usize) -> Result<Option<Decimal>> {
    match cells.split(|&byte| byte == b'\t').nth(3 * measure + scope) {
        None | Some(b"") => Ok(None),
        Some(cell) => Decimal::decode(cell)
            .map(Some)
            .with_context(|| format!("{} is not a number", quote(cell))),
    }
}

pub struct Source<'a> {
    input: Input,
    pub is_empty: bool,
    pub shape: Shape,
    pub scope: &'a Scope,
}

impl<'a> Source<'a> {
    pub fn open(names: &[PathBuf], job: &Job, scope: &'a Scope) -> Result<Self> {
        let mut input = Input::new(files::list(names)?);
        input.hide_progress();
        let (file, sample) = input.sample()?;
        let shape = Shape::new(&sample, job).with_context(|| input.name(file))?;
        Ok(Self { input, is_empty: sample.trim_ascii().is_empty(), shape, scope })
    }

    /// With one thread, the batches come in the order of the input.
    pub fn read(&self, measures: &[usize], threads: usize, visit: Visit) -> Result<()> {
        parallel::on_threads(threads, || {
            let (mut block, mut converted, mut batch) =
                (Block::default(), Vec::new(), Batch::default());
            while self.input.next(&mut block, &whole_lines) {
                batch.keys.truncate(0);
                batch.cells.truncate(0);
                batch.levels.clear();
                batch.weights.clear();
                let is_fine = self.input.each_line(&block, |line| {
                    if !self.shape.is_json {
                        return self.take(line, measures, &mut batch);
                    }
                    converted.clear();
                    json_to_tsv(line, &mut converted)?;
                    self.take(&converted, measures, &mut batch)
                });
                if is_fine {
                    visit(&batch).inspect_err(|_| self.input.abandon(0))?;
                }
            }
            Ok(())
        })?;
        self.input.finish().map(drop)
    }

    #[inline]
    fn take(&self, row: &[u8], measures: &[usize], batch: &mut Batch) -> Result<()> {
        let (groups, paths) = (self.shape.groups.len(), &self.scope.paths);
        // Each part file has its own header.
        if self.shape.header.as_ref().map_or_else(|| is_header(row), |header| header == row) {
            return Ok(());
        }
        let mut tabs = memchr::memchr_iter(b'\t', row);
        let start = groups.checked_sub(1).and_then(|last| tabs.nth(last)).map_or(0, |tab| tab + 1);
        let Some(end) = tabs.next().filter(|_| 1 + tabs.count() == 3 * self.shape.measures.len())
        else {
            bail!(
                "{} has other columns than the first row: it is cut short, or of another result",
                quote(row)
            );
        };
        let (path, cells) = (&row[start..end], &row[end + 1..]);
        ensure!(
            paths.segments(paths.root()) == paths.root() || path.starts_with(b"/"),
            "the path {} does not start with /; give the job's --separator and --reverse",
            quote(path)
        );
        let level = paths.level(path);
        if level > self.scope.deepest || !self.scope.holds(path) {
            return Ok(());
        }
        for &measure in measures {
            batch
                .weights
                .push(number(cells, measure, 2)?.map_or(0.0, |total| total.to_f64().abs()));
        }
        if groups > 0 {
            batch.keys.open().extend(row[..start].replace("\t", [JOIN]));
        }
        batch.keys.push(path);
        batch.cells.push(cells);
        batch.levels.push(level);
        Ok(())
    }
}
