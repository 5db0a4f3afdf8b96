//! The key that a record counts on: its groups, then its node.

use pathroll_common::error::Result;
use pathroll_common::escape::{JOIN, quote};
use pathroll_common::expression::Condition;
use pathroll_common::path::{KeyScratch, MAX_LEVELS, PathFault, PathRules};
use pathroll_common::plan::PathColumn;
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_common::time::{Period, Time};
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::filter::Filter;
use pathroll_evaluator::scope::{Scope, label};
use pathroll_evaluator::value::Fault;

use super::text::write_text;

/// A scan, bound to the columns of a source.
pub struct KeyExtractor<'a> {
    columns: &'a Columns,
    paths: &'a PathRules,
    /// The rules for a path that is a list, if the source has any.
    list_paths: Option<PathRules>,
    /// The column of the path.
    path: Option<usize>,
    /// What holds of every good record.
    expected: Vec<(Filter, &'a Condition)>,
    filter: Filter,
    /// Each group's column and, if it holds times, their period.
    groups: Vec<(usize, Option<Period>)>,
    directories: Option<Filter>,
    /// Whether a key ends in its node's parent, as in `rank`.
    by_parent: bool,
}

/// The values of one group for some records.
enum GroupValues<'b> {
    Texts(Vec<Padded<'b>>),
    Periods { times: Vec<Option<Time>>, period: Period, column: usize },
}

impl<'a> KeyExtractor<'a> {
    pub fn new(scope: &Scope<'a>) -> Result<Self> {
        let Scope { scan, columns, .. } = *scope;
        let groups =
            scan.groups.iter().map(|group| Ok((scope.index(&group.column)?, group.period)));
        let expected =
            scan.expected.iter().map(|condition| Ok((Filter::new([condition], scope)?, condition)));
        let path = match &scan.path {
            PathColumn::Named(name) if columns.path.is_none() => Some(scope.index(name)?),
            _ => columns.path,
        };
        Ok(Self {
            columns,
            paths: &scan.paths,
            list_paths: (columns.has_lists || path != columns.path).then(|| scan.paths.for_lists()),
            path,
            expected: expected.collect::<Result<_>>()?,
            filter: Filter::new(&scan.filters, scope)?,
            groups: groups.collect::<Result<_>>()?,
            directories: scan
                .directory_if
                .as_ref()
                .map(|it| Filter::new([it], scope))
                .transpose()?,
            by_parent: false,
        })
    }

    /// The same, but with other rules for paths.
    pub fn with_paths(self, paths: &'a PathRules) -> Self {
        Self { paths, list_paths: self.list_paths.as_ref().map(|_| paths.for_lists()), ..self }
    }

    /// The same, but each key ends in the parent of the record's node.
    pub fn by_parent(self) -> Self {
        Self { by_parent: true, ..self }
    }

    /// The column whose values are their own keys, if they are spelled like one with no backslash.
    pub fn verbatim_column(&self) -> Option<usize> {
        let column = match (&self.groups[..], self.path) {
            ([], Some(path)) if self.paths.keeps_keys() && !self.by_parent => path,
            ([(group, None)], None) => *group,
            _ => return None,
        };
        (self.filter.is_empty() && self.expected.is_empty()).then_some(column)
    }

    /// Appends the key of each record in `wanted`, and drops from there those that have none.
    #[inline(never)]
    pub fn write(
        &self,
        batch: &dyn Batch,
        wanted: &mut Vec<usize>,
        scratch: &mut KeyScratch,
        keys: &mut Strings,
    ) -> Result<(), Fault> {
        for (filter, condition) in &self.expected {
            if !filter.accepted(batch, wanted).is_ok_and(|accepted| accepted.len() == wanted.len())
            {
                return Err(Fault::bad(format!(
                    "the record does not fit its format, which expects {condition}; if it has other fields, name them with --columns"
                )));
            }
        }
        self.filter.retain(batch, wanted)?;
        let directories = self
            .directories
            .as_ref()
            .map_or(Ok(Vec::new()), |filter| filter.verdicts(batch, wanted))?;
        let groups = self.groups.iter().map(|&(column, period)| match period {
            None => Ok(GroupValues::Texts(batch.texts(column, wanted)?)),
            Some(period) => {
                Ok(GroupValues::Periods { times: batch.times(column, wanted)?, period, column })
            }
        });
        let groups: Vec<_> = groups.collect::<Result<_, Fault>>()?;
        let paths = self.path.map_or(Ok(Vec::new()), |column| batch.paths(column, wanted))?;

        let mut kept = 0;
        for at in 0..wanted.len() {
            let out = keys.open();
            for group in &groups {
                match group {
                    GroupValues::Texts(texts) => {
                        write_text(texts[at], self.columns.are_escaped, out)?
                    }
                    &GroupValues::Periods { ref times, period, column } => {
                        if times[at].is_some_and(|time| time.write_period(period, out).is_none()) {
                            return too_vague(batch, column, wanted[at], period);
                        }
                    }
                }
                out.push(JOIN);
            }
            let has_key = match paths.get(at) {
                Some(&path) => {
                    let rules = self.rules_for(path, batch, wanted[at]);
                    self.write_node(rules, path, directories.get(at) == Some(&true), scratch, out)?
                }
                None => out.pop().is_some(),
            };
            if has_key {
                keys.close();
                wanted[kept] = wanted[at];
                kept += 1;
            } else {
                keys.truncate(keys.len());
            }
        }
        wanted.truncate(kept);
        Ok(())
    }

    #[inline(always)]
    fn rules_for(&self, path: Padded, batch: &dyn Batch, record: usize) -> &PathRules {
        let is_list = || self.path.is_some_and(|column| batch.is_list(column, record));
        match &self.list_paths {
            Some(rules) if rules.may_differ_as_list(path) && is_list() => rules,
            _ => self.paths,
        }
    }

    /// Appends a path's node, and says whether it has one that is wanted.
    #[inline(always)]
    fn write_node(
        &self,
        rules: &PathRules,
        path: Padded,
        is_directory: bool,
        scratch: &mut KeyScratch,
        out: &mut Vec<u8>,
    ) -> Result<bool, Fault> {
        let start = out.len();
        match rules.write_key(path, is_directory, scratch, out) {
            Ok(true) if self.by_parent => {
                Ok(!PathRules::is_hidden(out) && self.paths.move_up(out, start))
            }
            Ok(wanted) => Ok(wanted),
            Err(PathFault::TooLong) => Err(Fault::bad(format!(
                "the path {} is longer than the limit of 256 KiB",
                quote(path.bytes())
            ))),
            Err(PathFault::TooDeep) => Err(Fault::bad(format!(
                "the path has more than {MAX_LEVELS} levels; cut it with --max-depth"
            ))),
        }
    }
}

#[cold]
fn too_vague(batch: &dyn Batch, column: usize, record: usize, period: Period) -> Result<(), Fault> {
    let text = batch.texts(column, &[record])?[0];
    Err(Fault::bad(format!("{} in {} has no {period}", quote(text.bytes()), label(column))))
}
