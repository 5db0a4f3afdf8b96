//! Parses an expression, and the definition of a column.

use std::str::FromStr;

use super::column::ColumnName;
use super::cursor::{Cursor, Parsed};
use super::literal::size;
use super::syntax::{Arithmetic, Expression, Let};
use crate::decimal::Decimal;
use crate::time::Time;

/// The most operands in one sum or product. Each nests the tree one level deeper.
const MAX_OPERANDS: usize = 64;

impl FromStr for Let {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        let (name, value) = text.split_once('=').ok_or("expected NAME = EXPRESSION")?;
        let name: ColumnName = name.parse()?;
        if name.number().is_some() {
            return Err("expected a name before the =, not a number".to_owned());
        }
        Ok(Self { name, value: Cursor::parse_all(value, Cursor::expression)? })
    }
}

impl Cursor<'_> {
    fn expression(&mut self) -> Parsed<Expression> {
        let product = |cursor: &mut Self| {
            cursor.chain([Arithmetic::Multiply, Arithmetic::Divide], Self::factor)
        };
        self.chain([Arithmetic::Add, Arithmetic::Subtract], product)
    }

    /// Operands with these signs between them, taken from the left.
    fn chain(
        &mut self,
        signs: [Arithmetic; 2],
        operand: impl Fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<Expression> {
        let mut left = operand(self)?;
        for _ in 0..MAX_OPERANDS {
            let Some(sign) = signs.into_iter().find(|sign| self.take(&sign.to_string())) else {
                return Ok(left);
            };
            left = Expression::Arithmetic(sign, [left, operand(self)?].into());
        }
        Err(format!("it has more than the limit of {MAX_OPERANDS} operands in a row"))
    }

    fn factor(&mut self) -> Parsed<Expression> {
        if self.take("-") {
            let sides = [Expression::Number(Decimal::default()), self.nested(&[], Self::factor)?];
            return Ok(Expression::Arithmetic(Arithmetic::Subtract, sides.into()));
        } else if self.take("(") {
            return self.argument(")");
        } else if let Some(name) = self.take_between('`')? {
            return name.parse().map(Expression::Column);
        } else if let Some(text) = self
            .take_between('\'')?
            .map_or_else(|| self.take_between('"'), |text| Ok(Some(text)))?
        {
            return Ok(Expression::Text(text.to_owned()));
        }
        let len = self
            .rest
            .find(|next: char| !next.is_alphanumeric() && !"_.".contains(next))
            .unwrap_or(self.rest.len());
        if len == 0 {
            return Err(self.expected("a name, a number or '('"));
        }
        let date = self
            .rest
            .get(.."2024-01-31".len())
            .filter(|text| text.contains('-') && Time::parse(text.as_bytes(), None).is_some());
        if let Some(date) = date {
            return Err(format!("{date} would be a subtraction; put a date in quotes"));
        }
        let word = &std::mem::replace(self, self.after(len)).rest[..len];
        if self.take("(") {
            self.call(word)
        } else if word.eq_ignore_ascii_case("null") {
            Ok(Expression::Null)
        } else if word.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            let number = Decimal::parse(word.as_bytes()).or_else(|| size(word));
            number.map(Expression::Number).ok_or_else(|| {
                format!("'{word}' is no number; if it is a column, put it in backticks")
            })
        } else {
            word.parse().map(Expression::Column)
        }
    }

    /// What follows the name of a function and its opening bracket.
    fn call(&mut self, name: &str) -> Parsed<Expression> {
        if let Ok(period) = name.parse() {
            return Ok(Expression::Period(period, self.argument(")")?.into()));
        } else if !name.eq_ignore_ascii_case("if") {
            return Err(format!(
                "there is no function '{name}'; there are if, year, quarter, month, week, day and hour"
            ));
        }
        let condition = self.nested(&[','], Self::condition)?;
        self.expect(",")?;
        Ok(Expression::If(condition, [self.argument(",")?, self.argument(")")?].into()))
    }

    /// An expression, and the sign that ends it.
    fn argument(&mut self, end: &str) -> Parsed<Expression> {
        let value = self.nested(&[], Self::expression)?;
        self.expect(end).map(|()| value)
    }
}
