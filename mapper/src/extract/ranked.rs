//! The entries that a record gives `rank`: one, or one for each tuple of its bag.

use pathroll_common::bail_usage;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::{ITEM_END, JOIN, quote};
use pathroll_common::measure::MAX_TEXT;
use pathroll_common::measure::score::{write_score, write_score_within};
use pathroll_common::measure::top::VALUE_START;
use pathroll_common::plan::{ColumnName, Rank, RankedRows, TupleFields};
use pathroll_common::simd::Padded;
use pathroll_common::strings::Strings;
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::scope::{Scope, label};
use pathroll_evaluator::value::Fault;
use pathroll_evaluator::value::bag::Bag;
use pathroll_evaluator::value::number::NumberStyle;

use super::text::write_text;

/// A ranking, bound to the columns of a source.
pub struct RankedEntries<'a> {
    columns: &'a Columns,
    rows: Rows,
    ascending: bool,
    /// The fields that break ties, if the value alone would order them otherwise.
    tie_fields: Vec<usize>,
    value_fields: Vec<usize>,
}

enum Rows {
    Records {
        by: usize,
    },
    /// Without a field to rank by, tuples keep their order.
    Bag {
        column: usize,
        by: Option<NumberStyle>,
    },
}

impl<'a> RankedEntries<'a> {
    pub fn new(rank: &Rank, scope: &Scope<'a>) -> Result<Self> {
        let columns = scope.columns;
        let is_bag = matches!(rank.rows, RankedRows::Bag { .. });
        let width =
            if is_bag { columns.tuple_fields.map(TupleFields::count) } else { columns.count };
        let field = |name: &ColumnName| match name.number() {
            _ if !is_bag => scope.index(name),
            Some(number) if width.is_none_or(|width| number <= width) => Ok(number - 1),
            _ => bail_usage!(
                "'{name}' is no field of the tuples: give a number up to {}, or set --tuple-fields",
                width.unwrap_or(1)
            ),
        };
        let rows = match &rank.rows {
            RankedRows::Records { by } => Rows::Records { by: field(by)? },
            RankedRows::Bag { column, by, .. } => Rows::Bag {
                column: columns.index(column)?,
                by: by.as_ref().map(field).transpose()?.map(|index| columns.number_style(index)),
            },
        };
        let all = 0..width.unwrap_or(0);
        let mut value_fields: Vec<_> = rank.values.iter().map(field).collect::<Result<_>>()?;
        if value_fields.is_empty() {
            value_fields.extend(all.clone().skip(usize::from(is_bag || columns.path != Some(0))));
        }
        let first_is_group = !is_bag
            && (rank.scan.groups.iter())
                .any(|group| group.period.is_none() && scope.index(&group.column).ok() == Some(0));
        let is_from =
            |start: usize| value_fields.iter().copied().eq(start..start + value_fields.len());
        let has_no_ties = matches!(rows, Rows::Bag { by: None, .. });
        let value_suffices = has_no_ties || is_from(0) || (is_from(1) && first_is_group);
        let tie_fields = if value_suffices { Vec::new() } else { all.collect() };
        Ok(Self { columns, rows, ascending: rank.ascending, tie_fields, value_fields })
    }

    /// Adds one string to `entries` for each record: its entry, or the list of its bag's. That of
    /// a record whose score misses its group's bar may be empty.
    pub fn write(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
        bars: impl FnOnce() -> Vec<u64>,
        entries: &mut Strings,
    ) -> Result<(), Fault> {
        match &self.rows {
            Rows::Records { by } => self.write_records(batch, wanted, *by, &bars(), entries),
            Rows::Bag { column, by } => {
                batch.texts(*column, wanted)?.into_iter().try_for_each(|bag| {
                    self.write_bag(bag, by.as_ref(), entries.open())?;
                    entries.close();
                    Ok(())
                })
            }
        }
    }

    fn write_records(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
        by: usize,
        bars: &[u64],
        entries: &mut Strings,
    ) -> Result<(), Fault> {
        let mut scores = Vec::new();
        batch.numbers(by, wanted, &mut scores)?;
        let texts = |fields: &[usize]| {
            fields.iter().map(|&field| batch.texts(field, wanted)).collect::<Result<Vec<_>, _>>()
        };
        let (ties, values) = (texts(&self.tie_fields)?, texts(&self.value_fields)?);
        // A row that may be too long has to fail whether or not it is among the best.
        let longest = |texts: &Vec<Padded>| texts.iter().map(|it| it.len() + 1).max().unwrap_or(0);
        let are_short = ties.iter().chain(&values).map(longest).sum::<usize>() < MAX_TEXT / 4;
        for (at, score) in scores.iter().enumerate() {
            let bar = bars.get(at).copied().filter(|_| are_short).unwrap_or(u64::MAX);
            if self.write_score(bar, score.as_ref(), by, entries.open())? {
                self.write_fields(
                    ties.iter().map(|it| it[at]),
                    values.iter().map(|it| it[at]),
                    entries.open(),
                )?;
            }
            entries.close();
        }
        Ok(())
    }

    fn write_bag(
        &self,
        bag: Padded,
        by: Option<&NumberStyle>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let no_bag =
            || Fault::bad(format!("{} is no bag such as {{(a,b),(c,d)}}", quote(bag.bytes())));
        let (width, most) = match self.columns.tuple_fields {
            Some(TupleFields::Exactly(width)) => (Some(width), width + 1),
            Some(TupleFields::Greedy(width)) => (Some(width), width),
            None => (None, 1),
        };
        let mut position = 0;
        Bag::new(bag).ok_or_else(no_bag)?.each_tuple(most, |tuple, fields| {
            if Some(fields.len()) != width {
                return Err(misfit(tuple, width));
            }
            match by {
                None => write_score(&Decimal::from(position), true, out),
                Some(by) => {
                    by.read(fields[by.index], |score| {
                        self.write_score(u64::MAX, score, by.index, out)
                    })??;
                }
            }
            let field = |&index: &usize| fields[index];
            self.write_fields(
                self.tie_fields.iter().map(field),
                self.value_fields.iter().map(field),
                out,
            )?;
            out.push(ITEM_END);
            position += 1;
            Ok(())
        })
    }

    #[inline(always)]
    fn write_score(
        &self,
        bar: u64,
        score: Option<&Decimal>,
        by: usize,
        out: &mut Vec<u8>,
    ) -> Result<bool, Fault> {
        let missing = || {
            Fault::bad(format!(
                "{} has no number to rank by; choose the column with --by",
                label(by)
            ))
        };
        Ok(write_score_within(bar, score.ok_or_else(missing)?, self.ascending, out))
    }

    /// What follows an entry's score.
    #[inline(always)]
    fn write_fields<'f>(
        &self,
        ties: impl Iterator<Item = Padded<'f>>,
        values: impl Iterator<Item = Padded<'f>>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let start = out.len();
        self.write_joined(ties, out)?;
        out.push(VALUE_START);
        self.write_joined(values, out)?;
        if out.len() - start > 2 * MAX_TEXT {
            return Err(Fault::bad("the row is longer than the limit of 256 KiB".to_owned()));
        }
        Ok(())
    }

    #[inline(always)]
    fn write_joined<'f>(
        &self,
        fields: impl Iterator<Item = Padded<'f>>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        for (index, field) in fields.enumerate() {
            if index > 0 {
                out.push(JOIN);
            }
            write_text(field, self.columns.are_escaped, out)?;
        }
        Ok(())
    }
}

/// The fault of a tuple that does not have the job's number of fields, if that is known.
#[cold]
fn misfit(tuple: &[u8], width: Option<usize>) -> Fault {
    match width {
        Some(width) => Fault::bad(format!(
            "the tuple {} does not have {width} fields; Pig does not escape commas, but with --tuple-fields the last field may hold them",
            quote(tuple)
        )),
        None => Fault::doubt(
            "the first lines hold no tuple; give its number of fields with --tuple-fields"
                .to_owned(),
        ),
    }
}
