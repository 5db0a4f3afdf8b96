//! A condition, bound to the columns of a source, and tried on a batch column by column.
//!
//! A filter narrows a list of records. Each part sees only the records that are still undecided,
//! so in `kind = file and size > 5` the size of other kinds need not be a number.

use pathroll_common::bail_usage;
use pathroll_common::error::Result;
use pathroll_common::expression::Condition;

use crate::batch::Batch;
use crate::comparison::Test;
use crate::scope::Scope;
use crate::value::Fault;

/// It has no `not`: that is moved into the tests, where a missing value fails either way.
pub enum Filter {
    Test(Box<Test>),
    All(Vec<Filter>),
    Any(Vec<Filter>),
}

impl Filter {
    /// Accepts the records of which all `conditions` hold.
    pub fn new<'c>(
        conditions: impl IntoIterator<Item = &'c Condition>,
        scope: &Scope,
    ) -> Result<Self> {
        conditions
            .into_iter()
            .map(|condition| Self::bind(condition, false, scope))
            .collect::<Result<_>>()
            .map(Self::All)
    }

    fn bind(condition: &Condition, is_negated: bool, scope: &Scope) -> Result<Self> {
        match condition {
            Condition::Compare(comparison) => {
                Ok(Self::Test(Test::new(comparison, is_negated, scope)?.into()))
            }
            Condition::Not { rival: Some(name), .. } if scope.named(name.as_str()).is_some() => {
                bail_usage!(
                    "a column is named '{name}'; put that name in backticks, or what follows 'not' in brackets"
                )
            }
            Condition::Not { inner, .. } => Self::bind(inner, !is_negated, scope),
            Condition::All(parts) | Condition::Any(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| Self::bind(part, is_negated, scope))
                    .collect::<Result<_>>()?;
                let needs_all = matches!(condition, Condition::All(_)) != is_negated;
                Ok(if needs_all { Self::All(parts) } else { Self::Any(parts) })
            }
        }
    }

    /// Whether it accepts every record without a look.
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::All(parts) if parts.is_empty())
    }

    /// Drops the records that it does not accept.
    pub fn retain(&self, batch: &dyn Batch, records: &mut Vec<usize>) -> Result<(), Fault> {
        match self {
            _ if records.is_empty() => {}
            Self::Test(test) if test.is_constant => {
                let mut first = vec![records[0]];
                test.retain(batch, &mut first)?;
                records.truncate(first.len() * records.len());
            }
            Self::Test(test) => test.retain(batch, records)?,
            Self::All(parts) => parts.iter().try_for_each(|part| part.retain(batch, records))?,
            Self::Any(parts) => {
                let mut undecided = records.clone();
                for part in parts {
                    let accepted = part.accepted(batch, &undecided)?;
                    remove(&accepted, &mut undecided);
                }
                remove(&undecided, records);
            }
        }
        Ok(())
    }

    /// Those of the `wanted` records that it accepts.
    pub fn accepted(&self, batch: &dyn Batch, wanted: &[usize]) -> Result<Vec<usize>, Fault> {
        let mut accepted = wanted.to_vec();
        self.retain(batch, &mut accepted).map(|()| accepted)
    }

    /// Whether it accepts each of the `wanted` records.
    pub fn verdicts(&self, batch: &dyn Batch, wanted: &[usize]) -> Result<Vec<bool>, Fault> {
        let is_accepted = marks(&self.accepted(batch, wanted)?, wanted);
        Ok(wanted.iter().map(|&record| is_accepted[record]).collect())
    }
}

/// For each record up to the last of `all`, whether it is among `some`.
fn marks(some: &[usize], all: &[usize]) -> Vec<bool> {
    let mut is_marked = vec![false; all.last().map_or(0, |last| last + 1)];
    some.iter().for_each(|&record| is_marked[record] = true);
    is_marked
}

/// Drops `some` from a list of records, without a branch that could be mispredicted.
pub fn remove(some: &[usize], records: &mut Vec<usize>) {
    if some.is_empty() {
        return;
    }
    let (is_dropped, mut kept) = (marks(some, records), 0);
    for at in 0..records.len() {
        records[kept] = records[at];
        kept += usize::from(!is_dropped[records[at]]);
    }
    records.truncate(kept);
}
