//! A condition, bound to the columns of a source.

use std::cmp::Ordering;

use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::escaped;
use pathroll_common::plan::{Comparand, Comparison, Condition, Scan};

use crate::source::{Batch, Columns};
use crate::value::Fault;

#[derive(Debug, Default)]
pub struct Filter {
    tests: Vec<(Comparison, usize)>,
    /// Whether a comparison with a value from `--assume` fails.
    never: bool,
}

impl Filter {
    pub fn new<'a>(
        conditions: impl IntoIterator<Item = &'a Condition>,
        scan: &Scan,
        columns: &Columns,
    ) -> Result<Self> {
        let mut filter = Self::default();
        for mut comparison in conditions.into_iter().flat_map(|condition| condition.0.clone()) {
            let assumed = scan.assumed.iter().find(|(name, _)| *name == comparison.column);
            let column = match (columns.index(&comparison.column), assumed) {
                (Err(_), Some((_, value))) => {
                    filter.never |= !holds_for_text(&comparison, value.as_bytes());
                    continue;
                }
                (column, _) => column?,
            };
            if let Comparand::Text(text) = &mut comparison.value
                && columns.are_escaped
            {
                *text = String::from_utf8_lossy(&escaped(text.as_bytes())).into_owned();
            }
            filter.tests.push((comparison, column));
        }
        Ok(filter)
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && !self.never
    }

    /// Drops the records that it does not accept. A record that fails one comparison is spared the
    /// later ones, so their fields need not be numbers.
    pub fn retain(&self, batch: &dyn Batch, records: &mut Vec<usize>) -> Result<(), Fault> {
        records.truncate(if self.never { 0 } else { records.len() });
        for (comparison, column) in &self.tests {
            if let Comparand::Number(value) = &comparison.value {
                let mut numbers = Vec::new();
                batch.numbers(*column, records, &mut numbers)?;
                keep(records, &numbers, |number| {
                    number.as_ref().is_some_and(|it| comparison.accepts(it.cmp(value)))
                });
            } else {
                let texts = batch.texts(*column, records);
                keep(records, &texts, |text| holds_for_text(comparison, text.bytes()));
            }
        }
        Ok(())
    }

    /// Whether it accepts each of the `wanted` records.
    pub fn verdicts(&self, batch: &dyn Batch, wanted: &[usize]) -> Result<Vec<bool>, Fault> {
        let mut accepted = wanted.to_vec();
        self.retain(batch, &mut accepted)?;
        let mut is_accepted = vec![false; wanted.last().map_or(0, |last| last + 1)];
        accepted.iter().for_each(|&record| is_accepted[record] = true);
        Ok(wanted.iter().map(|&record| is_accepted[record]).collect())
    }
}

/// Keeps the records whose values pass, without a branch that could be mispredicted.
#[inline(always)]
fn keep<T>(records: &mut Vec<usize>, values: &[T], passes: impl Fn(&T) -> bool) {
    let mut kept = 0;
    for (at, value) in values.iter().enumerate() {
        records[kept] = records[at];
        kept += usize::from(passes(value));
    }
    records.truncate(kept);
}

#[inline(always)]
fn holds_for_text(comparison: &Comparison, text: &[u8]) -> bool {
    let order = match &comparison.value {
        Comparand::Number(value) => Decimal::parse(text).map(|number| number.cmp(value)),
        Comparand::Text(value) => Some(text.iter().cmp(value.as_bytes())),
        Comparand::Pattern(pattern) => {
            Some(if pattern.is_match(text) { Ordering::Equal } else { Ordering::Less })
        }
    };
    order.is_some_and(|order| comparison.accepts(order))
}
