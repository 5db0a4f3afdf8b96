//! The parts of a condition or an expression.
//!
//! Each has one spelling, which [`fmt::Display`] writes. Stored signatures depend on it.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use super::column::ColumnName;
use super::levels::Levels;
use super::lookup::LookupTable;
use crate::decimal::Decimal;
use crate::pattern::TextRegex;
use crate::time::Period;

/// What holds of some records and not of others.
#[derive(Clone, Debug)]
pub enum Condition {
    /// One column against one value.
    Compare(Comparison),
    /// All of these hold.
    All(Vec<Condition>),
    /// One of these holds.
    Any(Vec<Condition>),
    /// This fails. As in SQL, a missing number or time neither holds nor fails.
    Not {
        /// What fails.
        inner: Box<Condition>,
        /// The column that `not paid = 1` could also be about: `not paid`.
        rival: Option<ColumnName>,
    },
}

/// One column against one value.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The column.
    pub column: ColumnName,
    /// How they compare.
    pub operator: Operator,
    /// The value.
    pub value: Comparand,
}

/// A sign such as `<=`.
#[derive(Clone, Copy, Debug)]
pub struct Operator {
    sign: &'static str,
    /// Whether it holds if the field is less than, equal to and greater than the value. A match
    /// counts as equal.
    holds: [bool; 3],
}

impl Operator {
    pub(super) const EQUAL: Self = Self { sign: "=", holds: [false, true, false] };

    /// Every operator, each before those that it starts with.
    pub(super) const ALL: [Self; 9] = [
        Self { sign: "==", ..Self::EQUAL },
        Self { sign: "!=", holds: [true, false, true] },
        Self { sign: "!~", holds: [true, false, true] },
        Self { sign: "<=", holds: [true, true, false] },
        Self { sign: ">=", holds: [false, true, true] },
        Self::EQUAL,
        Self { sign: "~", ..Self::EQUAL },
        Self { sign: "<", holds: [true, false, false] },
        Self { sign: ">", holds: [false, false, true] },
    ];

    /// How it is written.
    pub fn sign(self) -> &'static str {
        self.sign
    }

    /// Whether it asks which is greater.
    pub fn orders(self) -> bool {
        self.holds[0] != self.holds[2]
    }

    /// The operator that holds where this one fails. It keeps its sign, for messages.
    pub fn negated(self) -> Self {
        Self { holds: self.holds.map(|holds| !holds), ..self }
    }

    /// Whether it holds for a field that compares so with the value.
    #[inline]
    pub fn accepts(self, field: Ordering) -> bool {
        self.holds[(field as i8 + 1) as usize]
    }
}

/// What a field is compared with.
#[derive(Clone, Debug)]
pub enum Comparand {
    /// A number, or a size after `<` or `>`.
    Number(Decimal),
    /// So many seconds after the start of the job.
    Now(i64),
    /// A column in backticks.
    Column(ColumnName),
    /// A regex to search for.
    Pattern(TextRegex),
    /// Text in quotes. It may spell a time.
    Quoted(String),
    /// Any other text. It may spell a time, or the name of a column.
    Bare(String),
}

/// A value that is computed for each record.
#[derive(Clone, Debug)]
pub enum Expression {
    /// The missing value.
    Null,
    /// A constant.
    Number(Decimal),
    /// Text in quotes.
    Text(String),
    /// A column's value.
    Column(ColumnName),
    /// Two numbers, combined. It is missing where either is.
    Arithmetic(Arithmetic, Box<[Expression; 2]>),
    /// The first value where the condition holds, and else the second.
    If(Condition, Box<[Expression; 2]>),
    /// The period that a time lies in.
    Period(Period, Box<Expression>),

    // The options are lowered to these. The grammar has no words for them.
    /// The path that some columns make, as a list.
    Levels(Levels),
    /// 1 where those columns label a row of totals, and else 0.
    IsTotal(Levels),
    /// The row of a table that a column matches, from 0.
    Match(Arc<LookupTable>, ColumnName),
    /// The cell in the table's column with this index, and in the row that a column of `Match` holds.
    Cell(Arc<LookupTable>, usize, ColumnName),
}

/// A way to combine two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Arithmetic {
    /// Their sum.
    #[strum(to_string = "+")]
    Add,
    /// Their difference.
    #[strum(to_string = "-")]
    Subtract,
    /// Their product.
    #[strum(to_string = "*")]
    Multiply,
    /// Their quotient, rounded as a mean is. It is missing where it divides by zero.
    #[strum(to_string = "/")]
    Divide,
}

/// A new column: `NAME = EXPRESSION`.
#[derive(Clone, Debug)]
pub struct Let {
    /// Its name. It hides any earlier column of that name.
    pub name: ColumnName,
    /// Its value.
    pub value: Expression,
}

impl Let {
    /// Puts definitions into a list as early as they can stand: behind all that define their `inputs`.
    pub fn insert(
        lets: &mut Vec<Self>,
        inputs: &[ColumnName],
        more: impl IntoIterator<Item = Self>,
    ) {
        let at = lets.iter().rposition(|it| inputs.contains(&it.name)).map_or(0, |last| last + 1);
        lets.splice(at..at, more);
    }
}

impl Condition {
    /// All comparisons within it.
    pub fn comparisons(&self) -> Vec<&Comparison> {
        match self {
            Self::Compare(comparison) => vec![comparison],
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(Self::comparisons).collect()
            }
            Self::Not { inner, .. } => inner.comparisons(),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined =
            |parts: &[Self], sign| parts.iter().map(Self::to_string).collect::<Vec<_>>().join(sign);
        match self {
            Self::Compare(Comparison { column, operator, value }) => {
                write!(formatter, "{column}{}{value}", operator.sign.replace("==", "="))
            }
            Self::All(parts) => formatter.write_str(&joined(parts, "&&")),
            Self::Any(parts) => write!(formatter, "({})", joined(parts, "||")),
            Self::Not { inner, .. } => write!(formatter, "not({inner})"),
        }
    }
}

impl fmt::Display for Comparand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Now(seconds) => write!(formatter, "now{seconds:+}"),
            Self::Column(column) => write!(formatter, "`{column}`"),
            Self::Pattern(pattern) => write!(formatter, "'{}'", pattern.on_characters),
            Self::Quoted(text) | Self::Bare(text) => write!(formatter, "'{text}'"),
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Text(text) => write!(formatter, "'{text}'"),
            Self::Column(column) => write!(formatter, "`{column}`"),
            Self::Arithmetic(sign, sides) => write!(formatter, "({}{sign}{})", sides[0], sides[1]),
            Self::If(condition, sides) => {
                write!(formatter, "if({condition},{},{})", sides[0], sides[1])
            }
            Self::Period(period, time) => write!(formatter, "{period}({time})"),
            Self::Levels(levels) => write!(formatter, "levels({levels})"),
            Self::IsTotal(levels) => write!(formatter, "total({levels})"),
            Self::Match(table, key) => write!(formatter, "match({},`{key}`)", table.digest),
            Self::Cell(_, index, row) => write!(formatter, "cell({index},`{row}`)"),
        }
    }
}
