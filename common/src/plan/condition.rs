//! `COL OP VALUE && ...`, as in `--where`, `--count-if` and `--sum-if`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use regex::bytes::Regex;

use super::column::ColumnName;
use crate::decimal::Decimal;

/// Each operator, and whether it holds when the field is less than, equal to and greater than the
/// value. A match counts as equal. An operator comes before those that it starts with.
const OPERATORS: [(&str, [bool; 3]); 9] = [
    ("==", [false, true, false]),
    ("!=", [true, false, true]),
    ("!~", [true, false, true]),
    ("<=", [true, true, false]),
    (">=", [false, true, true]),
    ("=", [false, true, false]),
    ("~", [false, true, false]),
    ("<", [true, false, false]),
    (">", [false, false, true]),
];

/// Comparisons that must all hold.
#[derive(Clone, Debug)]
pub struct Condition(pub Vec<Comparison>);

/// One column against one value.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The column.
    pub column: ColumnName,
    /// The value.
    pub value: Comparand,
    operator: (&'static str, [bool; 3]),
}

/// What a field is compared with.
#[derive(Clone, Debug)]
pub enum Comparand {
    /// As numbers.
    Number(Decimal),
    /// As bytes.
    Text(String),
    /// By searching it.
    Pattern(Regex),
}

impl Comparison {
    /// Whether the comparison holds for a field that compares so with the value.
    #[inline]
    pub fn accepts(&self, field: Ordering) -> bool {
        self.operator.1[(field as i8 + 1) as usize]
    }
}

impl FromStr for Comparison {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let expected =
            || "expected COL OP VALUE, where OP is =, !=, <, <=, >, >=, ~ or !~".to_owned();
        let (column, rest) =
            text.split_at(text.find(['=', '!', '<', '>', '~']).ok_or_else(expected)?);
        let operator =
            OPERATORS.into_iter().find(|(sign, _)| rest.starts_with(sign)).ok_or_else(expected)?;
        let rest = &rest[operator.0.len()..];
        // `=~`, `<>` and `=>` would quietly compare with a text that starts with their second half.
        if rest.starts_with(['=', '<', '>', '~']) && !operator.0.ends_with('~') {
            return Err(expected());
        }
        let written = rest.trim();
        let quoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
        let value = if operator.0.ends_with('~') {
            let pattern = Regex::new(quoted.unwrap_or(written));
            Comparand::Pattern(pattern.map_err(|error| {
                format!("bad regex: {}", error.to_string().lines().last().unwrap_or(""))
            })?)
        } else if written.contains(" || ") && quoted.is_none() {
            return Err(
                "there is no ||; for one of several values use a regex: COL ~ ^(a|b)$".to_owned()
            );
        } else {
            Decimal::parse(written.as_bytes()).map_or_else(
                || Comparand::Text(quoted.unwrap_or(written).to_owned()),
                Comparand::Number,
            )
        };
        Ok(Self { column: column.parse()?, value, operator })
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split("&&").map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

/// One spelling for each condition. Stored signatures depend on it.
impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Comparison { column, value, operator: (sign, _) }) in self.0.iter().enumerate()
        {
            write!(
                formatter,
                "{}{column}{}",
                if index == 0 { "" } else { "&&" },
                sign.replace("==", "=")
            )?;
            match value {
                Comparand::Number(number) => write!(formatter, "{number}"),
                Comparand::Text(text) => write!(formatter, "'{text}'"),
                Comparand::Pattern(pattern) => write!(formatter, "'{pattern}'"),
            }?;
        }
        Ok(())
    }
}
