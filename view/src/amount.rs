//! One measure of one node.

use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::result::{DESCENDANTS, OLD, Presence, ResultRows, SELF, TOTAL, change};

/// One measure of one node. Against a baseline, `own` and `total` are changes.
#[derive(Clone, Default)]
pub struct Amount {
    pub own: Option<Decimal>,
    pub total: Option<Decimal>,
    pub old: Option<Decimal>,
    pub new: Option<Decimal>,
    /// The size of the largest total here or below, so that amounts that cancel out are still seen.
    pub reach: f64,
    /// Whether self and descendants fail to make the total, as with a mean.
    pub breaks_sum: bool,
    /// Whether a result has a negative number here.
    pub has_negative: bool,
}

impl Amount {
    /// The amount in a row of a roll-up or of a comparison.
    pub fn of(rows: &ResultRows, row: usize, measure: usize) -> Result<Self> {
        let side = |first: usize, is_there: bool| -> Result<Self> {
            let [own, below, total] =
                [SELF, DESCENDANTS, TOTAL].map(|cell| rows.number(row, measure, first + cell));
            let (own, below, total) = (own?, below?, total?);
            Ok(Self {
                breaks_sum: is_there && (own.is_none() || below != Some(&change(own, total))),
                has_negative: own.into_iter().chain(total).any(Decimal::is_negative),
                own: own.cloned(),
                total: total.cloned(),
                ..Self::default()
            })
        };
        let Some(&presence) = rows.presence.get(row) else { return side(0, true) };
        let (old, new) =
            (side(OLD, presence != Presence::New)?, side(0, presence != Presence::Gone)?);
        Ok(Self {
            own: Some(change(old.own.as_ref(), new.own.as_ref())),
            total: Some(change(old.total.as_ref(), new.total.as_ref())),
            breaks_sum: old.breaks_sum || new.breaks_sum,
            has_negative: old.has_negative || new.has_negative,
            old: old.total,
            new: new.total,
            reach: 0.0,
        })
    }

    /// What [`Amount::size`] would be for a row. Most rows need no more than this.
    #[inline]
    pub fn size_of(rows: &ResultRows, row: usize, measure: usize) -> Result<f64> {
        let total = rows.number(row, measure, TOTAL)?;
        let old =
            if rows.presence.is_empty() { None } else { rows.number(row, measure, OLD + TOTAL)? };
        Ok(change(old, total).to_f64().abs())
    }

    pub fn size(&self) -> f64 {
        self.total.as_ref().map_or(0.0, |total| total.to_f64().abs())
    }

    /// Adds another node's totals to ours.
    pub fn add(&mut self, other: &Self) {
        for (sum, part) in [
            (&mut self.total, &other.total),
            (&mut self.old, &other.old),
            (&mut self.new, &other.new),
        ] {
            part.iter().for_each(|part| *sum.get_or_insert_default() += part);
        }
        self.breaks_sum |= other.breaks_sum;
        self.has_negative |= other.has_negative;
    }
}
