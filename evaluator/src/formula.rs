//! An expression, bound to the columns of a source, and computed on a batch column by column.

use std::sync::Arc;

use bumpalo::Bump;
use pathroll_common::bail_usage;
use pathroll_common::decimal::{Decimal, MAX_DIGITS};
use pathroll_common::error::Result;
use pathroll_common::escape::quote;
use pathroll_common::expression::{Arithmetic, Expression, LookupTable};
use pathroll_common::path::Decode;
use pathroll_common::simd::Padded;
use pathroll_common::time::{Period, Time};

use crate::batch::Batch;
use crate::filter::{self, Filter};
use crate::levels::LevelColumns;
use crate::matcher::Matcher;
use crate::scope::{Scope, label};
use crate::value::{Fault, ValueKind};

/// A value can be read as numbers, as text or as times. A column that is only passed on is read
/// by its source, in the way that is asked for.
pub enum Formula {
    Null,
    Number(Decimal),
    Text(Vec<u8>),
    Column(usize),
    /// A text for each file.
    PerFile(Vec<Vec<u8>>),
    /// A column with its URL encoding undone.
    Decoded(usize, Decode),
    Arithmetic(Arithmetic, Box<[Formula; 2]>),
    If(Filter, Box<[Formula; 2]>),
    Period(Period, Box<Formula>),
    Levels(Box<LevelColumns>),
    IsTotal(Box<LevelColumns>),
    /// It needs the memory of its thread, so the batch computes it itself.
    Match(Box<Matcher>),
    /// A table, one of its columns, and the computed column that has the row.
    Cell(Arc<LookupTable>, usize, usize),
}

impl Formula {
    pub fn new(expression: &Expression, scope: &Scope) -> Result<Self> {
        let both = |[left, right]: &[Expression; 2]| -> Result<_> {
            Ok(Box::new([Self::new(left, scope)?, Self::new(right, scope)?]))
        };
        Ok(match expression {
            Expression::Null => Self::Null,
            Expression::Number(number) => Self::Number(number.clone()),
            Expression::Text(text) => Self::Text(text.as_bytes().into()),
            Expression::Column(name) => Self::Column(scope.index(name)?),
            Expression::Arithmetic(sign, sides) => {
                let (written, sides) = (sides, both(sides)?);
                for (side, written) in sides.iter().zip(&**written) {
                    scope.refuse_text(side.kind(scope), written)?;
                }
                if let (Arithmetic::Add | Arithmetic::Subtract, Some(left), Some(right)) =
                    (sign, sides[0].currency(scope), sides[1].currency(scope))
                    && left != right
                {
                    bail_usage!(
                        "--let would add {} and {}, and currencies are never added; multiply one by its rate",
                        quote(&left),
                        quote(&right)
                    );
                }
                Self::Arithmetic(*sign, sides)
            }
            Expression::If(condition, sides) => {
                Self::If(Filter::new([condition], scope)?, both(sides)?)
            }
            Expression::Period(period, time) => {
                Self::Period(*period, Self::new(time, scope)?.into())
            }
            Expression::Levels(levels) => Self::Levels(LevelColumns::new(levels, scope)?.into()),
            Expression::IsTotal(levels) => Self::IsTotal(LevelColumns::new(levels, scope)?.into()),
            Expression::Match(table, key) => Self::Match(Matcher::new(table, key, scope)?.into()),
            Expression::Cell(table, index, row) => {
                Self::Cell(table.clone(), *index, scope.index(row)?)
            }
        })
    }

    /// The sign of its numbers, if they have one. A product may be a conversion, so it has none.
    fn currency(&self, scope: &Scope) -> Option<Vec<u8>> {
        match self {
            Self::Column(column) => {
                Some(scope.columns.number_style(*column).currency).filter(|sign| !sign.is_empty())
            }
            Self::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, sides)
            | Self::If(_, sides) => sides.iter().find_map(|side| side.currency(scope)),
            _ => None,
        }
    }

    pub fn kind(&self, scope: &Scope) -> ValueKind {
        match self {
            Self::Null => ValueKind::Missing,
            Self::Number(_) | Self::Arithmetic(..) | Self::IsTotal(_) | Self::Match(_) => {
                ValueKind::Numbers
            }
            Self::Text(_) | Self::Decoded(..) | Self::Period(..) | Self::Levels(_) => {
                ValueKind::Text
            }
            Self::Cell(table, index, _) => ValueKind::of_column(table.columns[*index].texts.iter()),
            Self::Column(column) => scope.kind(*column),
            // A task sees one folder, and one value proves nothing of the others.
            Self::PerFile(texts) if texts.len() == 1 => ValueKind::Text,
            Self::PerFile(texts) => ValueKind::of_column(texts.iter().map(Vec::as_slice)),
            Self::If(_, sides) => sides[usize::from(matches!(sides[0], Self::Null))].kind(scope),
        }
    }

    pub fn numbers(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
    ) -> Result<Vec<Option<Decimal>>, Fault> {
        match self {
            Self::Null => Ok(vec![None; wanted.len()]),
            Self::Number(number) => Ok(vec![Some(number.clone()); wanted.len()]),
            Self::Column(column) => {
                let mut numbers = Vec::new();
                batch.numbers(*column, wanted, &mut numbers).map(|()| numbers)
            }
            Self::Arithmetic(sign, sides) => {
                let mut numbers = sides[0].numbers(batch, wanted)?;
                let mut pairs = numbers.iter_mut().zip(sides[1].numbers(batch, wanted)?);
                pairs
                    .try_for_each(|(left, right)| combine(*sign, left, right.as_ref()))
                    .map(|()| numbers)
            }
            Self::If(filter, sides) if matches!(sides[1], Self::Null | Self::Number(_)) => {
                let (accepted, mut numbers) =
                    (filter.accepted(batch, wanted)?, sides[1].numbers(batch, wanted)?);
                scatter(sides[0].numbers(batch, &accepted)?, (&accepted, wanted), &mut numbers);
                Ok(numbers)
            }
            Self::If(filter, sides) => {
                choose(filter, batch, wanted, |side, some| sides[side].numbers(batch, some))
            }
            Self::IsTotal(levels) => Ok(levels
                .totals(batch, wanted)?
                .into_iter()
                .map(|it| Some(i64::from(it).into()))
                .collect()),
            Self::Match(_) => unreachable!("the batch has taken it"),
            Self::Cell(table, index, row) => match &table.columns[*index].numbers {
                Ok(numbers) => {
                    Ok(rows(batch, *row, wanted)?.map(|row| numbers[row?].clone()).collect())
                }
                Err(cause) => Err(Fault::doubt(format!("{}: {cause}", table.origin))),
            },
            Self::Text(_)
            | Self::PerFile(_)
            | Self::Decoded(..)
            | Self::Period(..)
            | Self::Levels(_) => self.parse_texts(batch, wanted, "number", Decimal::parse),
        }
    }

    pub fn times(&self, batch: &dyn Batch, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault> {
        match self {
            Self::Column(column) => batch.times(*column, wanted),
            Self::If(filter, sides) => {
                choose(filter, batch, wanted, |side, some| sides[side].times(batch, some))
            }
            _ => self.parse_texts(batch, wanted, "time", |text| Time::parse(text, None)),
        }
    }

    /// Texts that the batch does not hold are kept in the `arena`. A missing value is empty.
    pub fn texts<'b>(
        &'b self,
        batch: &'b dyn Batch,
        wanted: &[usize],
        arena: &'b Bump,
    ) -> Result<Vec<Padded<'b>>, Fault> {
        let mut text = Vec::new();
        let mut written = |write: &dyn Fn(&mut Vec<u8>)| {
            text.clear();
            write(&mut text);
            Padded::from(&*arena.alloc_slice_copy(&text))
        };
        Ok(match self {
            Self::Null => vec![b""[..].into(); wanted.len()],
            Self::Text(text) => vec![text[..].into(); wanted.len()],
            Self::PerFile(texts) => vec![texts[batch.file()][..].into(); wanted.len()],
            Self::Column(column) => batch.texts(*column, wanted)?,
            Self::If(filter, sides) => {
                choose(filter, batch, wanted, |side, some| sides[side].texts(batch, some, arena))?
            }
            Self::Decoded(column, decode) => {
                let decoded = |text: Padded<'b>| match memchr::memchr2(b'%', b'+', text.bytes()) {
                    Some(_) => written(&|out| decode.apply(text.bytes(), out)),
                    None => text,
                };
                batch.texts(*column, wanted)?.into_iter().map(decoded).collect()
            }
            Self::Levels(levels) => levels.paths(batch, wanted, arena)?,
            Self::Cell(table, index, row) => {
                let texts = &table.columns[*index].texts;
                texts.pick(&Vec::from_iter(rows(batch, *row, wanted)?))
            }
            Self::Number(_) | Self::Arithmetic(..) | Self::IsTotal(_) | Self::Match(_) => {
                let numbers = self.numbers(batch, wanted)?;
                numbers
                    .iter()
                    .map(|number| written(&|out| number.iter().for_each(|it| it.write(out))))
                    .collect()
            }
            Self::Period(period, time) => {
                let times = time.times(batch, wanted)?;
                if times
                    .iter()
                    .flatten()
                    .any(|it| it.write_period(*period, &mut Vec::new()).is_none())
                {
                    return Err(Fault::bad(format!("a time in --let has no {period}")));
                }
                times
                    .iter()
                    .map(|time| written(&|out| _ = time.map(|it| it.write_period(*period, out))))
                    .collect()
            }
        })
    }

    fn parse_texts<T>(
        &self,
        batch: &dyn Batch,
        wanted: &[usize],
        what: &str,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Vec<Option<T>>, Fault> {
        let parse = |text: Padded| match parse(text.bytes()) {
            None if !text.is_empty() => Err(Fault::bad(format!(
                "{} in {} is not a {what}",
                quote(text.bytes()),
                label(usize::MAX)
            ))),
            value => Ok(value),
        };
        self.texts(batch, wanted, &Bump::new())?.into_iter().map(parse).collect()
    }
}

/// The rows of a table that a column of [`Formula::Match`] holds.
pub fn rows(
    batch: &dyn Batch,
    column: usize,
    wanted: &[usize],
) -> Result<impl Iterator<Item = Option<usize>>, Fault> {
    let mut rows = Vec::new();
    batch.numbers(column, wanted, &mut rows)?;
    Ok(rows.into_iter().map(|row| Some(row?.to_parts()?.0 as usize)))
}

/// Replaces `left` with its sum, product and so on with `right`.
#[inline]
pub fn combine(
    sign: Arithmetic,
    left: &mut Option<Decimal>,
    right: Option<&Decimal>,
) -> Result<(), Fault> {
    match (sign, &mut *left, right) {
        (Arithmetic::Add, Some(left), Some(right)) => *left += right,
        (Arithmetic::Subtract, Some(left), Some(right)) => *left += &-right,
        (Arithmetic::Multiply, Some(left), Some(right)) => *left *= right,
        (Arithmetic::Divide, Some(dividend), Some(right)) => *left = dividend.divide(right),
        _ => *left = None,
    }
    // The product of any two fields fits. Longer numbers could not be read back from our lines.
    match left {
        Some(number) if number.heap() > MAX_DIGITS || number.places() as usize > 2 * MAX_DIGITS => {
            Err(Fault::bad(format!(
                "a computed number is longer than the limit of {} digits",
                2 * MAX_DIGITS
            )))
        }
        _ => Ok(()),
    }
}

/// For each record, its value on the side that the filter picks: 0 if it accepts, and else 1.
/// A side is only computed for its own records.
fn choose<T>(
    filter: &Filter,
    batch: &dyn Batch,
    wanted: &[usize],
    values: impl Fn(usize, &[usize]) -> Result<Vec<T>, Fault>,
) -> Result<Vec<T>, Fault> {
    let (accepted, mut others) = (filter.accepted(batch, wanted)?, wanted.to_vec());
    filter::remove(&accepted, &mut others);
    if accepted.is_empty() || others.is_empty() {
        return values(usize::from(accepted.is_empty()), wanted);
    }
    let (mut sides, mut next) =
        ([values(0, &accepted)?.into_iter(), values(1, &others)?.into_iter()], 0);
    let value = |record: &usize| {
        let is_accepted = accepted.get(next) == Some(record);
        next += usize::from(is_accepted);
        sides[usize::from(!is_accepted)].next().expect("a value for each record")
    };
    Ok(wanted.iter().map(value).collect())
}

/// Puts the values of `some` records in their places among those of `all`.
pub fn scatter<T>(values: Vec<T>, (some, all): (&[usize], &[usize]), out: &mut [T]) {
    let (first, end) = (all.first().copied().unwrap_or(0), all.last().map_or(0, |last| last + 1));
    let is_unbroken = end - first == all.len();
    for (&record, value) in some.iter().zip(values) {
        out[if is_unbroken {
            record - first
        } else {
            all.partition_point(|&other| other < record)
        }] = value;
    }
}
