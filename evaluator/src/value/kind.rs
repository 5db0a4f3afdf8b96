//! What the values of a column are.

use pathroll_common::time::Time;

use super::number::{is_missing, is_number};

/// What most values of a column are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// Numbers, in any style.
    Numbers,
    /// Dates or times, even if they can only be read with `--date-format`.
    Times,
    /// Anything else.
    Text,
    /// All that were seen are missing.
    Missing,
}

impl ValueKind {
    /// So many values of a column are looked at.
    const SAMPLE: usize = 100;

    /// The kind of one value.
    pub fn of(value: &[u8]) -> Self {
        match value {
            _ if is_missing(value) => Self::Missing,
            _ if !value.iter().any(u8::is_ascii_digit) => Self::Text,
            _ if is_number(value) => Self::Numbers,
            _ if starts_with_date(value) || Time::parse(value, None).is_some() => Self::Times,
            _ => Self::Text,
        }
    }

    /// The kind of more than half of the first values that are not missing.
    pub fn of_column<'a>(values: impl Iterator<Item = &'a [u8]>) -> Self {
        let kinds: Vec<_> =
            values.map(Self::of).filter(|&kind| kind != Self::Missing).take(Self::SAMPLE).collect();
        let prevails =
            |kind: &Self| 2 * kinds.iter().filter(|&other| other == kind).count() > kinds.len();
        let otherwise = if kinds.is_empty() { Self::Missing } else { Self::Text };
        [Self::Numbers, Self::Times].into_iter().find(prevails).unwrap_or(otherwise)
    }

    /// Whether it is numbers or times.
    pub fn is_value(self) -> bool {
        matches!(self, Self::Numbers | Self::Times)
    }
}

/// Whether a text starts as `31.12.2025` or `12/31/25` do.
fn starts_with_date(text: &[u8]) -> bool {
    let word = text.split(|&byte| byte == b' ').next().unwrap_or(text);
    let Some(&mark @ (b'/' | b'.' | b'-')) = word.iter().find(|byte| !byte.is_ascii_digit()) else {
        return false;
    };
    let digits = |part: &[u8]| if part.iter().all(u8::is_ascii_digit) { part.len() } else { 0 };
    let lengths: Vec<_> = word.split(|&byte| byte == mark).take(4).map(digits).collect();
    matches!((&lengths[..], mark), ([1 | 2, 1 | 2, 4], _) | ([1 | 2, 1 | 2, 2], b'/'))
}
