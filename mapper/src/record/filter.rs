//! A condition, bound to the columns of a layout.

use std::cmp::Ordering;

use anyhow::Result;
use pathroll_common::escape::escaped;
use pathroll_common::job::{Comparand, Comparison, Condition};
use pathroll_common::simd::Padded;

use super::number::NumberColumn;
use super::{Bad, Records};
use crate::layout::Layout;

#[derive(Debug, Default)]
pub struct Filter {
    tests: Vec<(Comparison, NumberColumn)>,
    /// Whether a comparison with a value from `--assume` fails.
    never: bool,
}

impl Filter {
    pub fn new<'a>(
        conditions: impl IntoIterator<Item = &'a Condition>,
        layout: &Layout,
    ) -> Result<Self> {
        let mut filter = Self::default();
        for mut comparison in conditions.into_iter().flat_map(|condition| condition.0.clone()) {
            if let Some(value) = layout.assumed(&comparison.column) {
                filter.never |= !holds(&comparison, &layout.numbers(0), value.as_bytes().into())
                    .unwrap_or(false);
                continue;
            }
            if let Comparand::Text(text) = &mut comparison.value
                && layout.flags.escaped
            {
                *text = String::from_utf8(escaped(text.as_bytes()))?;
            }
            let column = layout.numbers(layout.index(&comparison.column)?);
            filter.tests.push((comparison, column));
        }
        Ok(filter)
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && !self.never
    }

    /// Whether it accepts each of the `wanted` records. A record that fails one comparison is
    /// spared the later ones, so their fields need not be numbers.
    pub fn verdicts(&self, records: &Records, wanted: &[usize]) -> Result<Vec<bool>, Bad> {
        let mut verdicts = vec![!self.never; wanted.len()];
        for (comparison, column) in &self.tests {
            let field = records.column(column.index);
            for (verdict, &index) in verdicts.iter_mut().zip(wanted) {
                *verdict = *verdict && holds(comparison, column, field(index))?;
            }
        }
        Ok(verdicts)
    }
}

#[inline(always)]
fn holds(comparison: &Comparison, column: &NumberColumn, field: Padded) -> Result<bool, Bad> {
    let order = match &comparison.value {
        Comparand::Number(number) => {
            column.read(field, |field| field.map(|field| field.cmp(number)))?
        }
        Comparand::Text(text) => Some(field.bytes().iter().cmp(text.as_bytes())),
        Comparand::Pattern(pattern) => {
            Some(if pattern.is_match(field.bytes()) { Ordering::Equal } else { Ordering::Less })
        }
    };
    Ok(order.is_some_and(|order| comparison.accepts(order)))
}
