//! What a measure answers.

use crate::decimal::Decimal;

/// One value of a result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Cell {
    /// There is none, as for the mean of no values.
    #[default]
    Missing,
    /// An exact number.
    Number(Decimal),
    /// Escaped text.
    Text(Box<[u8]>),
}

impl Cell {
    /// A number of things.
    #[inline]
    pub fn count(count: u64) -> Self {
        Self::Number(Decimal::from_count(count))
    }

    /// The number, if it is one.
    #[inline]
    pub fn number(&self) -> Option<&Decimal> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// Appends the cell as it stands in TSV.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Missing => {}
            Self::Number(number) => number.write(out),
            Self::Text(text) => out.extend_from_slice(text),
        }
    }
}

impl From<Option<Decimal>> for Cell {
    #[inline]
    fn from(number: Option<Decimal>) -> Self {
        number.map_or(Self::Missing, Self::Number)
    }
}
