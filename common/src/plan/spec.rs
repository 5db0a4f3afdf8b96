//! Groups and measures as the options name them, before any file is seen.

use std::str::FromStr;

use crate::expression::{ColumnName, Condition};
use crate::measure::{Answer, Argument, MeasureKind};
use crate::time::Period;

/// A name that SQL and pandas take without quotes: `_` stands for all but letters and digits.
pub fn plain_name(name: &str) -> String {
    let words =
        name.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
    Some(words.collect::<Vec<_>>().join("_"))
        .filter(|plain| !plain.is_empty())
        .unwrap_or("_".to_owned())
}

/// One `--group-by`.
#[derive(Clone, Debug)]
pub struct Group {
    /// Where its values are.
    pub column: ColumnName,
    /// If they are times: the period that makes a group.
    pub period: Option<Period>,
}

impl Group {
    /// Its name in a header.
    pub fn name(&self) -> String {
        match (self.period, self.column.number()) {
            (Some(period), _) => period.to_string(),
            (None, Some(number)) => format!("group_{number}"),
            (None, None) => plain_name(self.column.as_str()),
        }
    }
}

impl FromStr for Group {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let call = text.trim().strip_suffix(')').and_then(|text| text.split_once('('));
        let period = call.and_then(|(name, _)| name.trim().parse().ok());
        let column = call.filter(|_| period.is_some()).map_or(text, |(_, column)| column);
        Ok(Self { column: column.parse()?, period })
    }
}

/// One measure of a job.
#[derive(Clone, Debug)]
pub struct MeasureSpec {
    /// Which measure it is.
    pub kind: &'static MeasureKind,
    /// What the measure itself needs, such as the quantile.
    pub parameter: String,
    /// Where its values are. Two columns are multiplied; with none, the value is 1.
    pub columns: Vec<ColumnName>,
    /// Where this does not hold, the value is missing.
    pub condition: Option<Condition>,
    /// The name given by `--as`.
    pub alias: Option<String>,
    /// Whether `--unit bytes` makes it a size.
    pub is_size: bool,
}

impl MeasureSpec {
    /// A measure that reads no column.
    pub fn bare(kind: &'static MeasureKind) -> Self {
        Self {
            kind,
            parameter: String::new(),
            columns: Vec::new(),
            condition: None,
            alias: None,
            is_size: false,
        }
    }

    /// Reads what follows a measure's flag.
    pub fn parse(kind: &'static MeasureKind, text: &str) -> Result<Self, String> {
        let halves = || {
            text.split_once(':').ok_or_else(|| format!("expected {}", Self::syntax(kind.argument)))
        };
        let (parameter, columns, condition) = match kind.argument {
            Argument::Nothing => ("", None, None),
            Argument::Number | Argument::Text => ("", Some(text), None),
            Argument::Condition => ("", None, Some(text)),
            Argument::NumberIf => ("", Some(halves()?.0), Some(halves()?.1)),
            Argument::ParameterAndNumber => (halves()?.0.trim(), Some(halves()?.1), None),
        };
        // In one spelling, and without letters, since the parameter stands in the signature.
        let parameter =
            parameter.parse().map_or(parameter.to_owned(), |number: f64| number.to_string());
        if (kind.column)(&parameter).is_none() {
            return Err("expected Q:COL with Q from 0 to 1, such as 0.5:3".to_owned());
        }
        let factors = if kind.argument == Argument::Text { 1 } else { 2 };
        let columns: Vec<ColumnName> = columns
            .into_iter()
            .flat_map(|text| text.splitn(factors, '*'))
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        let is_constant = |column: &ColumnName| column.as_str().parse::<f64>().is_ok();
        if matches!(&columns[..], [a, b] if is_constant(a) != is_constant(b)) {
            return Err("a number beside a name could be a column or a constant; compute it with --let, as in --let 'x = qty * 3' --sum x".to_owned());
        }
        Ok(Self {
            parameter,
            columns,
            condition: condition.map(str::parse).transpose()?,
            ..Self::bare(kind)
        })
    }

    /// How an argument is shown in `--help`.
    pub fn syntax(argument: Argument) -> &'static str {
        match argument {
            Argument::Nothing | Argument::Number | Argument::Text => "COL",
            Argument::Condition => "COND",
            Argument::NumberIf => "COL:COND",
            Argument::ParameterAndNumber => "Q:COL",
        }
    }

    /// Whether it adds up the numbers in a column.
    pub fn is_sum(&self) -> bool {
        self.kind.answer == Answer::Additive && !self.columns.is_empty()
    }

    /// Its name in a header, such as `sum_size`.
    pub fn name(&self) -> String {
        let flag = self.kind.flag.replace('-', "_");
        let parts = [&flag, &self.parameter]
            .map(String::as_str)
            .into_iter()
            .chain(self.columns.iter().map(ColumnName::as_str));
        self.alias.clone().unwrap_or_else(|| {
            plain_name(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_"))
        })
    }

    /// What it measures, in one spelling. Stored signatures depend on it.
    pub(super) fn canonical(&self) -> String {
        let columns: Vec<_> = self.columns.iter().map(ColumnName::as_str).collect();
        format!(
            "{}:{}",
            columns.join("*"),
            self.condition.as_ref().map(Condition::to_string).unwrap_or_default()
        )
    }
}
