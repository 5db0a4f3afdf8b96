//! Turns records into a batch of keys and of values for each measure.

use std::ops::Range;

use anyhow::Result;
use pathroll_common::decimal::Decimal;
use pathroll_common::job::{Job, JobKind, MeasureSpec};
use pathroll_common::measure::{Argument, Values};
use pathroll_common::path::Scratch;
use pathroll_common::strings::Strings;

use super::filter::Filter;
use super::number::NumberColumn;
use super::ranked::RankPlan;
use super::{Bad, KeyPlan, Reader, Record, Records, write_text};
use crate::layout::Layout;

/// Where a measure's value comes from.
enum Operand<'a> {
    Nothing,
    Number(NumberColumn),
    /// The product of these columns, which is 1 if there are none, where the filter accepts.
    Product(Vec<NumberColumn>, Filter),
    Text {
        column: usize,
        is_escaped: bool,
    },
    Ranked(RankPlan<'a>),
}

impl<'a> Operand<'a> {
    fn new(measure: &MeasureSpec, job: &Job, layout: &'a Layout) -> Result<Self> {
        let columns =
            measure.columns.iter().map(|column| Ok(layout.numbers(layout.index(column)?)));
        let mut columns: Vec<_> = columns.collect::<Result<_>>()?;
        Ok(match measure.kind.argument {
            _ if job.kind == JobKind::Rank => Self::Ranked(RankPlan::new(job, layout)?),
            Argument::Nothing => Self::Nothing,
            Argument::Text => {
                Self::Text { column: columns[0].index, is_escaped: layout.flags.escaped }
            }
            _ if columns.len() == 1 && measure.condition.is_none() => {
                Self::Number(columns.remove(0))
            }
            _ => Self::Product(columns, Filter::new(&measure.condition, layout)?),
        })
    }

    /// Appends the values of some records.
    #[inline(never)]
    fn read<'r>(
        &self,
        mut records: impl Iterator<Item = Record<'r>>,
        values: &mut Values,
    ) -> Result<(), Bad> {
        match self {
            Self::Nothing => Ok(()),
            Self::Number(column) => records.try_for_each(|record| {
                column.push(record.field(column.index), &mut values.numbers)
            }),
            Self::Product(columns, filter) => records.try_for_each(|record| {
                values.numbers.push(product(columns, filter, record)?);
                Ok(())
            }),
            &Self::Text { column, is_escaped } => records.try_for_each(|record| {
                write_text(record.field(column), is_escaped, values.texts.open())?;
                values.texts.close();
                Ok(())
            }),
            Self::Ranked(plan) => {
                records.try_for_each(|record| plan.write(record, &mut values.texts))
            }
        }
    }
}

#[inline]
fn product(
    columns: &[NumberColumn],
    filter: &Filter,
    record: Record,
) -> Result<Option<Decimal>, Bad> {
    if !filter.accepts(record)? {
        return Ok(None);
    }
    let mut product = Some(Decimal::from(1));
    for column in columns {
        let factor = column.read(record.field(column.index))?;
        product = product.zip(factor).map(|(product, factor)| &product * &factor);
    }
    Ok(product)
}

/// A job's options, bound to the columns of a layout.
pub struct Plan<'a> {
    key: KeyPlan<'a>,
    operands: Vec<Operand<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(job: &'a Job, layout: &'a Layout) -> Result<Self> {
        let operands = job.measures.iter().map(|measure| Operand::new(measure, job, layout));
        Ok(Self { operands: operands.collect::<Result<_>>()?, key: KeyPlan::new(job, layout)? })
    }
}

pub struct Batch<'a> {
    plan: &'a Plan<'a>,
    pub keys: Strings,
    pub values: Vec<Values>,
    /// The good records of all batches so far, wanted or not.
    pub records: u64,
    scratch: Scratch,
    /// The records that have a key, by their index.
    wanted: Vec<usize>,
}

impl<'a> Batch<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let values = plan.operands.iter().map(|_| Values::default()).collect();
        Self {
            plan,
            keys: Strings::default(),
            values,
            records: 0,
            scratch: Scratch::default(),
            wanted: Vec::new(),
        }
    }

    /// Replaces the batch with the next one, and says whether there is one.
    pub fn refill(&mut self, reader: &mut Reader) -> bool {
        self.truncate(0);
        reader.read(|records, range| {
            let before = self.keys.len();
            self.take(records, range.clone()).inspect_err(|_| self.truncate(before))?;
            self.records += range.len() as u64;
            Ok(())
        })
    }

    fn truncate(&mut self, records: usize) {
        self.keys.truncate(records);
        self.values.iter_mut().for_each(|values| values.truncate(records));
    }

    #[inline(never)]
    fn take(&mut self, records: &Records, range: Range<usize>) -> Result<(), Bad> {
        self.wanted.clear();
        self.wanted.extend(range);
        if let [Operand::Ranked(plan)] = &self.plan.operands[..]
            && plan.reads_bags()
        {
            // A bag gives many values for one key.
            for index in std::mem::take(&mut self.wanted) {
                self.wanted = vec![index];
                self.take_wanted(records)?;
                (self.keys.len()..self.values[0].texts.len()).for_each(|_| self.keys.repeat_last());
            }
            return Ok(());
        }
        self.take_wanted(records)
    }

    fn take_wanted(&mut self, records: &Records) -> Result<(), Bad> {
        self.plan.key.write(records, &mut self.wanted, &mut self.scratch, &mut self.keys)?;
        for (operand, values) in self.plan.operands.iter().zip(&mut self.values) {
            operand.read(self.wanted.iter().map(|&index| records.get(index)), values)?;
        }
        Ok(())
    }
}
