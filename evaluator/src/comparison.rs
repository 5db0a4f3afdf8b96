//! Decides how a column and a value compare: as numbers, as times or as text.
//!
//! Only the value's spelling and the names of the columns choose the way, so every task of a job
//! chooses alike. What the first records hold in a column can only make a comparison an error.

use std::cmp::Ordering;

use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::escape::{escaped, quote};
use pathroll_common::expression::{self, ColumnName, Comparand, Comparison, Operator};
use pathroll_common::pattern::TextRegex;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;
use pathroll_common::{bail_usage, usage_error};

use crate::batch::Batch;
use crate::scope::{Scope, label};
use crate::value::number::is_missing;
use crate::value::{Fault, ValueKind};

/// A comparison, bound to the columns of a source.
pub struct Test {
    column: usize,
    operator: Operator,
    value: Value,
    date_format: Option<String>,
    /// Whether all records give the same answer.
    pub is_constant: bool,
}

/// What a field is compared with.
enum Value {
    Number(Decimal),
    Time(Time),
    Text(Vec<u8>),
    /// After `=`: `null`, which stands for any missing value.
    Missing,
    /// `true` or `false`, in any letter case.
    Truth(Vec<u8>),
    /// After `=`: this text, or the size that it spells. `4K` may be a screen's or a file's.
    TextOrSize(Vec<u8>, Decimal),
    /// After `=`: this text, or the time that it spells.
    TextOrTime(Vec<u8>, Time),
    Pattern(TextRegex),
    /// Another column, and whether numbers such as `1.250` mean in this job what they do to programs.
    Column(usize, bool),
}

impl Test {
    /// The test of a comparison, or of its opposite.
    pub fn new(comparison: &Comparison, is_negated: bool, scope: &Scope) -> Result<Self> {
        let (column, operator) =
            (scope.index_for_condition(&comparison.column)?, comparison.operator);
        let other = |name| {
            let other = scope.index_for_condition(name)?;
            Ok(Value::Column(other, scope.columns.number_style(other).reads_plainly()))
        };
        let value = match &comparison.value {
            Comparand::Number(number) => {
                scope.refuse_text(scope.kind(column), &format_args!("`{}`", comparison.column))?;
                Value::Number(number.clone())
            }
            Comparand::Now(seconds) => Value::Time(from_now(*seconds, scope)?),
            Comparand::Pattern(pattern) => Value::Pattern(pattern.clone()),
            Comparand::Column(name) => other(name)?,
            Comparand::Quoted(text) => quoted(comparison, text, scope.kind(column), scope)?,
            Comparand::Bare(word) => match &scope.named(word) {
                Some(name) if operator.orders() => other(name)?,
                Some(name) => bail_usage!(
                    "'{word}' could be text or a column; write {0} {1} '{word}' for the text, or {0} {1} `{name}` for the column",
                    comparison.column,
                    operator.sign()
                ),
                None => bare(comparison, word, scope.kind(column), scope)?,
            },
        };
        Ok(Self {
            column,
            operator: if is_negated { operator.negated() } else { operator },
            is_constant: scope.is_constant(column) && !matches!(value, Value::Column(..)),
            value,
            date_format: scope.scan.reading.notation.date_format.clone(),
        })
    }

    /// Drops the records that fail it. A missing number or time fails every test.
    pub fn retain(&self, batch: &dyn Batch, records: &mut Vec<usize>) -> Result<(), Fault> {
        let accepts = |order: Ordering| self.operator.accepts(order);
        let matches =
            |is_equal: bool| accepts(if is_equal { Ordering::Equal } else { Ordering::Less });
        let texts = |records: &[usize]| batch.texts(self.column, records);
        match &self.value {
            Value::Number(value) => {
                let mut numbers = Vec::new();
                batch.numbers(self.column, records, &mut numbers)?;
                keep(&numbers, records, |number| {
                    number.as_ref().is_some_and(|it| accepts(it.cmp(value)))
                });
            }
            Value::Time(value) => {
                keep(&batch.times(self.column, records)?, records, |time| {
                    time.is_some_and(|it| {
                        accepts(if value.is_month() {
                            it.compare_within(value)
                        } else {
                            it.compare(value)
                        })
                    })
                });
            }
            Value::Text(value) => {
                keep(&texts(records)?, records, |text| accepts(text.bytes().iter().cmp(value)))
            }
            Value::Missing => keep(&texts(records)?, records, |text| {
                matches(is_missing(text.bytes().trim_ascii()))
            }),
            Value::Truth(value) => keep(&texts(records)?, records, |text| {
                matches(text.bytes().eq_ignore_ascii_case(value))
            }),
            Value::TextOrSize(value, size) => keep(&texts(records)?, records, |text| {
                matches(
                    text.bytes() == value || Decimal::parse(text.bytes()).as_ref() == Some(size),
                )
            }),
            Value::TextOrTime(value, time) => keep(&texts(records)?, records, |text| {
                matches(
                    text.bytes() == value
                        || self.time(*text).is_some_and(|it| it.compare_within(time).is_eq()),
                )
            }),
            Value::Pattern(pattern) => {
                keep(&texts(records)?, records, |text| matches(pattern.is_match(text.bytes())))
            }
            Value::Column(other, plain) => {
                let columns = [self.column, *other];
                let pairs = texts(records)?.into_iter().zip(batch.texts(*other, records)?);
                let orders = pairs.zip(&*records).map(|(pair, &record)| {
                    self.order(pair.into(), *plain, |side| {
                        let mut number = Vec::new();
                        batch.numbers(columns[side], &[record], &mut number)?;
                        Ok(number.pop().flatten())
                    })
                });
                let orders: Vec<_> = orders.collect::<Result<_, _>>()?;
                keep(&orders, records, |order| order.is_some_and(accepts));
            }
        }
        Ok(())
    }

    fn time(&self, text: Padded) -> Option<Time> {
        Time::parse(text.bytes().trim_ascii(), self.date_format.as_deref())
    }

    /// How two fields of a record compare, unless one is missing. Only the source knows what a
    /// `number` is whose text is not `plain`: a typed one has a point whatever `--decimal` says.
    fn order(
        &self,
        fields: [Padded; 2],
        plain: bool,
        number: impl Fn(usize) -> Result<Option<Decimal>, Fault>,
    ) -> Result<Option<Ordering>, Fault> {
        let [left, right] = fields.map(|field| field.bytes().trim_ascii());
        if let (Some(left), Some(right)) = (Decimal::parse_small(left), Decimal::parse_small(right))
            && plain
        {
            return Ok(Some(left.cmp(&right)));
        } else if let (Some(left), Some(right)) = (self.time(fields[0]), self.time(fields[1])) {
            return Ok(Some(left.compare(&right)));
        }
        match [left, right].map(ValueKind::of) {
            [ValueKind::Missing, _] | [_, ValueKind::Missing] => Ok(None),
            [ValueKind::Numbers, ValueKind::Numbers] => Ok(Some(number(0)?.cmp(&number(1)?))),
            kinds if kinds == [ValueKind::Text; 2] || !self.operator.orders() => {
                Ok(Some(left.cmp(right)))
            }
            _ => Err(Fault::bad(format!(
                "{} in {} and {} are not both numbers, both times or both text; times may need --date-format",
                quote(left),
                label(self.column),
                quote(right)
            ))),
        }
    }
}

/// Keeps the records whose values pass, without a branch that could be mispredicted.
#[inline(always)]
fn keep<T>(values: &[T], records: &mut Vec<usize>, passes: impl Fn(&T) -> bool) {
    let mut kept = 0;
    for (at, value) in values.iter().enumerate() {
        records[kept] = records[at];
        kept += usize::from(passes(value));
    }
    records.truncate(kept);
}

fn from_now(seconds: i64, scope: &Scope) -> Result<Time> {
    let Some(now) = scope.scan.now else {
        bail_usage!("each task would have its own 'now'; give all of them one with --now");
    };
    now.shifted(seconds)
        .ok_or_else(|| usage_error!("a time that counts from now is beyond the year 9999"))
}

fn spelled_time(text: &str) -> Option<Time> {
    Time::parse(text.as_bytes(), None).filter(|_| text.contains('-') || text.contains(' '))
}

fn as_text(text: &str, scope: &Scope) -> Vec<u8> {
    if scope.columns.are_escaped { escaped(text.as_bytes()) } else { text.into() }
}

/// Quotes make text, unless it spells a time.
fn quoted(
    Comparison { column, operator, .. }: &Comparison,
    text: &str,
    kind: ValueKind,
    scope: &Scope,
) -> Result<Value> {
    let is_number = Decimal::parse(text.as_bytes()).is_some();
    match (spelled_time(text), operator.orders(), kind) {
        (Some(time), true, _) => Ok(Value::Time(time)),
        (Some(time), false, _) => Ok(Value::TextOrTime(text.into(), time)),
        (None, true, ValueKind::Times) => {
            bail_usage!("'{column}' holds times, and '{text}' is none; {WRITE_TIME}")
        }
        (None, true, ValueKind::Numbers) if !is_number => {
            bail_usage!(
                "'{column}' holds numbers, and '{text}' in quotes is text; {WRITE_NUMBER}, without quotes"
            )
        }
        (None, ..) => Ok(Value::Text(as_text(text, scope))),
    }
}

const WRITE_TIME: &str = "write one as 2024-01-31, '2024-01-31 14:00' or now-90d";
const WRITE_NUMBER: &str = "write one as 1000, 2.5 or 128MB";

/// A word is text only where it cannot be a mistyped number, time or column.
fn bare(comparison: &Comparison, word: &str, kind: ValueKind, scope: &Scope) -> Result<Value> {
    let (Comparison { column, operator, .. }, text) = (comparison, as_text(word, scope));
    let or_else = match scope.columns.nearest(word) {
        Some(name) => format!("did you mean the column '{name}'?"),
        None if kind == ValueKind::Times => WRITE_TIME.to_owned(),
        None => WRITE_NUMBER.to_owned(),
    };
    let (orders, has_digits) = (operator.orders(), word.contains(|any: char| any.is_ascii_digit()));
    match kind {
        _ if spelled_time(word).is_some() => quoted(comparison, word, kind, scope),
        _ if let Some(other) = swallowed_column(word, scope) => bail_usage!(
            "'{word}' seems to go on about the column '{other}'; join whole comparisons with and, or, && or ||, or put text in quotes"
        ),
        _ if !orders && word.eq_ignore_ascii_case("null") => Ok(Value::Missing),
        _ if !orders && is_missing(word.as_bytes()) => Ok(Value::Text(text)),
        _ if let Some(size) = expression::size(word) => Ok(Value::TextOrSize(text, size)),
        ValueKind::Numbers if !orders => {
            bail_usage!(
                "'{column}' holds numbers, and '{word}' is none; {or_else}, or put text in quotes"
            )
        }
        ValueKind::Numbers => {
            bail_usage!("'{column}' holds numbers, and '{word}' is none; {or_else}")
        }
        ValueKind::Times if orders || has_digits => {
            bail_usage!("'{column}' holds times, and '{word}' is none; {or_else}")
        }
        _ if orders && (has_digits || kind == ValueKind::Missing) => bail_usage!(
            "'{word}' is no number, time or column; to compare '{column}' with it as text, put it in quotes"
        ),
        _ if !orders && ["true", "false"].contains(&&*word.to_lowercase()) => {
            Ok(Value::Truth(text))
        }
        _ => Ok(Value::Text(text)),
    }
}

/// A column that follows something like a joint within a value, as in `ann & size > 2` or
/// `ann and size between 1 and 2`.
fn swallowed_column(value: &str, scope: &Scope) -> Option<ColumnName> {
    let words: Vec<_> =
        value.split([' ', '=', '<', '>', '!']).filter(|word| !word.is_empty()).collect();
    let is_joint = |word: &str| {
        word.ends_with([',', ';', '&', '|'])
            || ["and", "or", "not"].contains(&&*word.to_lowercase())
    };
    words.windows(3).filter(|words| is_joint(words[0])).find_map(|words| scope.named(words[1]))
}
