//! The levels that a stored result has rows on. They show what its job cut off.

use pathroll_common::bail_data;
use pathroll_common::error::Result;

#[derive(Clone, Copy)]
pub struct Extent {
    top: usize,
    deepest: usize,
    /// Whether a row on the deepest level has descendants, which then have no rows.
    is_cut: bool,
}

impl Default for Extent {
    fn default() -> Self {
        Self { top: usize::MAX, deepest: 0, is_cut: false }
    }
}

impl Extent {
    /// Takes note of a row.
    #[inline]
    pub fn add(&mut self, depth: usize, has_descendants: impl FnOnce() -> bool) {
        self.merge(Self {
            top: depth,
            deepest: depth,
            is_cut: depth >= self.deepest && has_descendants(),
        });
    }

    #[inline]
    pub fn merge(&mut self, other: Self) {
        let deepest = self.deepest.max(other.deepest);
        let is_cut = [*self, other].iter().any(|side| side.is_cut && side.deepest == deepest);
        *self = Self { top: self.top.min(other.top), deepest, is_cut };
    }

    /// Fails if one of two results has levels that the other's job left out: their nodes would
    /// seem new or gone. Only `depth` levels below the top are shown, if that is given.
    pub fn check_comparable(self, other: Self, depth: Option<usize>) -> Result<()> {
        let (shallow, deep) =
            if self.deepest <= other.deepest { (self, other) } else { (other, self) };
        if self.top.max(other.top) == usize::MAX {
            return Ok(());
        } else if self.top != other.top {
            bail_data!(
                "the two results start on different levels; give --under or --min-depth for a part that both have"
            );
        }
        let shared = shallow.deepest - shallow.top;
        if shallow.is_cut
            && shallow.deepest < deep.deepest
            && depth.is_none_or(|depth| depth > shared)
        {
            bail_data!(
                "one result was cut off by a smaller --max-depth than the other; compare what both have with --depth {shared}"
            );
        }
        Ok(())
    }
}
