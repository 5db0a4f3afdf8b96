//! The entries that a record gives `rank`: one, or one for each tuple of its bag.

use anyhow::Result;
use pathroll_common::decimal::Decimal;
use pathroll_common::escape::{ITEM_END, JOIN, quote};
use pathroll_common::job::{ColumnName, Job};
use pathroll_common::measure::MAX_TEXT;
use pathroll_common::measure::top::{VALUE_START, write_score};
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_common::usage;

use super::number::NumberColumn;
use super::{Bad, Record, tuples, write_text};
use crate::layout::Layout;

pub struct RankPlan<'a> {
    layout: &'a Layout,
    bag: Option<usize>,
    /// `None` keeps a bag's order.
    score: Option<NumberColumn>,
    ascending: bool,
    /// The fields that break ties, if the value alone would order them otherwise.
    row: Vec<usize>,
    value: Vec<usize>,
}

impl<'a> RankPlan<'a> {
    pub fn new(job: &Job, layout: &'a Layout) -> Result<Self> {
        let flags = &job.flags.rank;
        let bag = flags.bag.as_ref().map(|column| layout.index(column)).transpose()?;
        let width = if bag.is_some() {
            layout.tuple_fields.unwrap_or(usize::from(u16::MAX))
        } else {
            layout.width
        };
        let index = |column: &ColumnName| match (bag, column.number()) {
            (None, _) => layout.index(column),
            (Some(_), Some(number)) if number <= width => Ok(number - 1),
            (Some(_), _) => usage!(
                "'{column}' is no field of the tuples: give a number up to {width}, or set --tuple-fields"
            ),
        };
        let by = flags.by.clone().or(bag.is_none().then(|| ColumnName::numbered(2)));
        let first = usize::from(layout.path != Some(0) || bag.is_some());
        let mut value: Vec<_> = flags.values.iter().map(index).collect::<Result<_>>()?;
        let first_is_group = job
            .groups()
            .iter()
            .any(|group| group.period.is_none() && layout.index(&group.column).ok() == Some(0));
        if value.is_empty() {
            value.extend(first..width);
        }
        let is_from = |start: usize| value.iter().copied().eq(start..start + value.len());
        let value_breaks_ties = is_from(0) || (is_from(1) && first_is_group && bag.is_none());
        Ok(Self {
            layout,
            bag,
            row: if value_breaks_ties || by.is_none() { Vec::new() } else { (0..width).collect() },
            score: by.as_ref().map(index).transpose()?.map(|index| layout.numbers(index)),
            ascending: flags.ascending,
            value,
        })
    }

    /// Closes one string in `entries`: an entry, or the list of a bag's.
    #[inline(always)]
    pub fn write(&self, record: Record, entries: &mut Strings) -> Result<(), Bad> {
        match self.bag {
            None => self.write_entry(|index| record.field(index), 0, entries.open())?,
            Some(column) => self.write_bag(record.field(column), entries.open())?,
        }
        entries.close();
        Ok(())
    }

    fn write_bag(&self, bag: Padded, out: &mut Vec<u8>) -> Result<(), Bad> {
        let no_bag =
            || Bad::new(format!("{} is no bag such as {{(a,b),(c,d)}}", quote(bag.bytes())));
        let mut fields = Vec::new();
        for (position, tuple) in tuples(bag).ok_or_else(no_bag)?.enumerate() {
            let Some(width) = self.layout.tuple_fields else {
                return Err(Bad::fatal(
                    "the first lines hold no tuple; give its number of fields with --tuple-fields"
                        .to_owned(),
                ));
            };
            fields.clear();
            fields.extend(tuple.split(b',', width + usize::from(!self.layout.tuples_are_greedy)));
            if fields.len() != width {
                return Err(Bad::new(format!(
                    "the tuple {} does not have {width} fields; Pig does not escape commas, but with --tuple-fields the last field may hold them",
                    quote(tuple.bytes())
                )));
            }
            self.write_entry(|index| fields[index], position, out)?;
            out.push(ITEM_END);
        }
        Ok(())
    }

    #[inline(always)]
    fn write_entry<'f>(
        &self,
        field: impl Fn(usize) -> Padded<'f>,
        position: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Bad> {
        match &self.score {
            None => write_score(&Decimal::from(position as i64), true, out),
            Some(column) => {
                let write = |score: Option<&Decimal>| {
                    score.map(|score| write_score(score, self.ascending, out))
                };
                column.read(field(column.index), write)?.ok_or_else(|| {
                    Bad::new(format!(
                        "column {} has no number to rank by; choose the column with --by",
                        column.index + 1
                    ))
                })?;
            }
        }
        let start = out.len();
        let write_fields = |indexes: &[usize], out: &mut Vec<u8>| {
            for &index in indexes {
                write_text(field(index), self.layout.flags.escaped, out)?;
                out.push(JOIN);
            }
            out.pop_if(|_| !indexes.is_empty());
            Ok(())
        };
        write_fields(&self.row, out)?;
        out.push(VALUE_START);
        write_fields(&self.value, out)?;
        if out.len() - start > 2 * MAX_TEXT {
            return Err(Bad::new("the row is longer than the limit of 256 KiB".to_owned()));
        }
        Ok(())
    }
}
