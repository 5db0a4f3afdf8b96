//! The values that records give one measure.

use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::expression::Arithmetic;
use pathroll_common::measure::{Argument, Values};
use pathroll_common::plan::MeasureSpec;
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::filter::Filter;
use pathroll_evaluator::formula::{combine, scatter};
use pathroll_evaluator::scope::Scope;
use pathroll_evaluator::value::Fault;

use super::ranked::RankedEntries;
use super::text::write_text;

/// Where a measure's value comes from.
pub enum Operand<'a> {
    Nothing,
    Number(usize),
    /// The product of these columns, which is 1 if there are none, where the filter accepts.
    Product(Vec<usize>, Filter),
    Text {
        column: usize,
        is_escaped: bool,
    },
    Ranked(RankedEntries<'a>),
}

impl Operand<'_> {
    pub fn new(measure: &MeasureSpec, scope: &Scope) -> Result<Self> {
        let indexes: Vec<_> =
            measure.columns.iter().map(|column| scope.index(column)).collect::<Result<_>>()?;
        Ok(match (measure.kind.argument, &indexes[..], &measure.condition) {
            (Argument::Nothing, ..) => Self::Nothing,
            (Argument::Text, &[column], _) => {
                Self::Text { column, is_escaped: scope.columns.are_escaped }
            }
            (_, &[column], None) => Self::Number(column),
            (.., condition) => Self::Product(indexes, Filter::new(condition, scope)?),
        })
    }

    /// Puts the values of some records into an empty list. A ranking asks for their `bars`.
    #[inline(never)]
    pub fn read(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
        bars: impl FnOnce() -> Vec<u64>,
        values: &mut Values,
    ) -> Result<(), Fault> {
        match self {
            Self::Nothing => Ok(()),
            Self::Number(column) => batch.numbers(*column, wanted, &mut values.numbers),
            Self::Product(factors, filter) if filter.is_empty() => {
                multiply(batch, factors, wanted, &mut values.numbers)
            }
            Self::Product(factors, filter) => {
                let (accepted, mut products) = (filter.accepted(batch, wanted)?, Vec::new());
                multiply(batch, factors, &accepted, &mut products)?;
                values.numbers.resize(wanted.len(), None);
                scatter(products, (&accepted, wanted), &mut values.numbers);
                Ok(())
            }
            &Self::Text { column, is_escaped } => {
                batch.texts(column, wanted)?.into_iter().try_for_each(|text| {
                    write_text(text, is_escaped, values.texts.open())?;
                    values.texts.close();
                    Ok(())
                })
            }
            Self::Ranked(entries) => entries.write(batch, wanted, bars, &mut values.texts),
        }
    }
}

/// Puts the product of some columns into an empty list. It is missing where a factor is.
fn multiply(
    batch: &dyn Batch,
    factors: &[usize],
    wanted: &[usize],
    products: &mut Vec<Option<Decimal>>,
) -> Result<(), Fault> {
    let Some((&first, others)) = factors.split_first() else {
        products.extend(wanted.iter().map(|_| Some(Decimal::from(1))));
        return Ok(());
    };
    batch.numbers(first, wanted, products)?;
    for &column in others {
        let mut numbers = Vec::new();
        batch.numbers(column, wanted, &mut numbers)?;
        for (product, factor) in products.iter_mut().zip(&numbers) {
            combine(Arithmetic::Multiply, product, factor.as_ref())?;
        }
    }
    Ok(())
}
