//! Turns records into a batch of keys and of values for each measure.

use std::ops::Range;

use anyhow::Result;
use pathroll_common::decimal::Decimal;
use pathroll_common::job::{Job, JobKind, MeasureSpec};
use pathroll_common::measure::{Argument, Values};
use pathroll_common::path::Scratch;
use pathroll_common::strings::Strings;
use pathroll_common::table::{Table, UNKNOWN};

use super::filter::Filter;
use super::number::NumberColumn;
use super::ranked::RankPlan;
use super::{Bad, KeyPlan, Reader, Records, write_text};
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
    fn read(&self, records: &Records, wanted: &[usize], values: &mut Values) -> Result<(), Bad> {
        let mut each = wanted.iter().copied();
        match self {
            Self::Nothing => Ok(()),
            Self::Number(column) => {
                column.read_all(each.map(records.column(column.index)), &mut values.numbers)
            }
            Self::Product(columns, filter) => {
                let (before, verdicts) = (values.numbers.len(), filter.verdicts(records, wanted)?);
                values.numbers.extend(verdicts.iter().map(|holds| holds.then(|| Decimal::from(1))));
                for column in columns {
                    let fields = each.clone().map(records.column(column.index));
                    let pairs = values.numbers[before..].iter_mut().zip(fields).zip(&verdicts);
                    for ((product, field), _) in pairs.filter(|(_, holds)| **holds) {
                        column.read(field, |factor| multiply(product, factor))?;
                    }
                }
                Ok(())
            }
            &Self::Text { column, is_escaped } => {
                each.map(records.column(column)).try_for_each(|field| {
                    write_text(field, is_escaped, values.texts.open())?;
                    values.texts.close();
                    Ok(())
                })
            }
            Self::Ranked(plan) => {
                each.try_for_each(|index| plan.write(records.get(index), &mut values.texts))
            }
        }
    }
}

#[inline(always)]
fn multiply(product: &mut Option<Decimal>, factor: Option<&Decimal>) {
    match (&mut *product, factor) {
        (Some(product), Some(factor)) => *product *= factor,
        _ => *product = None,
    }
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

/// After a batch in which the table knew few keys, so many do not ask it.
const REST: u32 = 15;

pub struct Batch<'a> {
    plan: &'a Plan<'a>,
    /// For each record, the table's id of its key; or [`UNKNOWN`], and then its key is in `keys`.
    pub ids: Vec<u32>,
    pub keys: Strings,
    pub values: Vec<Values>,
    /// The good records of all batches so far, wanted or not.
    pub records: u64,
    scratch: Scratch,
    /// Records by their index.
    wanted: Vec<usize>,
    resting: u32,
}

impl<'a> Batch<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let values = plan.operands.iter().map(|_| Values::default()).collect();
        let (ids, keys, scratch, wanted) = Default::default();
        Self { plan, ids, keys, values, records: 0, scratch, wanted, resting: 0 }
    }

    /// Replaces the batch with the next one, and says whether there is one.
    pub fn refill(&mut self, reader: &mut Reader, table: Option<&Table>) -> bool {
        self.truncate(0, 0);
        reader.read(|records, range| {
            let (ids, keys) = (self.ids.len(), self.keys.len());
            self.take(records, range.clone(), table).inspect_err(|_| self.truncate(ids, keys))?;
            self.records += range.len() as u64;
            Ok(())
        })
    }

    fn truncate(&mut self, records: usize, keys: usize) {
        self.ids.truncate(records);
        self.keys.truncate(keys);
        self.values.iter_mut().for_each(|values| values.truncate(records));
    }

    #[inline(never)]
    fn take(
        &mut self,
        records: &Records,
        range: Range<usize>,
        table: Option<&Table>,
    ) -> Result<(), Bad> {
        self.resting = self.resting.saturating_sub(1);
        match table.zip(self.plan.key.verbatim_column()) {
            Some((table, column))
                if self.resting == 0
                    && memchr::memchr(b'\\', records.raw(range.clone())).is_none() =>
            {
                self.recognize_keys(records, range, column, table)?;
            }
            _ => self.write_keys(records, range)?,
        }
        self.read_values(records)
    }

    fn write_keys(&mut self, records: &Records, range: Range<usize>) -> Result<(), Bad> {
        self.wanted.clear();
        self.wanted.extend(range);
        self.plan.key.write(records, &mut self.wanted, &mut self.scratch, &mut self.keys)?;
        self.ids.resize(self.ids.len() + self.wanted.len(), UNKNOWN);
        Ok(())
    }

    /// A field that is a key of the table needs neither a check nor a copy.
    fn recognize_keys(
        &mut self,
        records: &Records,
        range: Range<usize>,
        column: usize,
        table: &Table,
    ) -> Result<(), Bad> {
        let (before, field) = (self.ids.len(), records.column(column));
        self.ids.resize(before + range.len(), UNKNOWN);
        let ids = &mut self.ids[before..];
        table.recognize(&range.clone().map(field).collect::<Vec<_>>(), ids);
        self.wanted.clear();
        if ids.contains(&UNKNOWN) {
            self.wanted.extend(
                range.clone().zip(&*ids).filter(|(_, id)| **id == UNKNOWN).map(|(index, _)| index),
            );
            self.resting = if self.wanted.len() > range.len() / 2 { REST } else { 0 };
            self.plan.key.write(records, &mut self.wanted, &mut self.scratch, &mut self.keys)?;
            self.wanted.clear();
        }
        self.wanted.extend(range);
        Ok(())
    }

    fn read_values(&mut self, records: &Records) -> Result<(), Bad> {
        let mut columns = self.plan.operands.iter().zip(&mut self.values);
        columns.try_for_each(|(operand, values)| operand.read(records, &self.wanted, values))
    }
}
