//! What records give a measure.

use crate::decimal::Decimal;
use crate::strings::Strings;

/// The longest text that a measure keeps, in bytes.
pub const MAX_TEXT: usize = 256 << 10;

/// What a batch of records gives one measure. Only the list that it reads is filled.
#[derive(Debug, Default)]
pub struct Values {
    /// `None` is a missing value.
    pub numbers: Vec<Option<Decimal>>,
    /// Escaped. An empty one is a missing value.
    pub texts: Strings,
}

impl Values {
    /// Whether a record's number is missing.
    #[inline]
    pub(super) fn lacks(&self, record: usize) -> bool {
        matches!(self.numbers.get(record), Some(None))
    }

    /// Drops all values.
    pub fn clear(&mut self) {
        self.numbers.clear();
        self.texts.truncate(0);
    }
}
