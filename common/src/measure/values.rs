//! What records give a measure.

use std::borrow::Cow;

use super::column::NO_SLOT;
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
    /// The slots of the records, with [`NO_SLOT`] for those whose number is missing.
    pub(super) fn without_missing<'s>(&self, slots: &'s [u32]) -> Cow<'s, [u32]> {
        if self.numbers.iter().all(Option::is_some) {
            return slots.into();
        }
        let records = slots.iter().zip(&self.numbers);
        records.map(|(&slot, number)| if number.is_some() { slot } else { NO_SLOT }).collect()
    }

    /// Drops all values.
    pub fn clear(&mut self) {
        self.numbers.clear();
        self.texts.truncate(0);
    }
}
