//! The records of a batch whose ids were not remembered, and so have to be looked up.

use pathroll_common::table::{BATCH, UNKNOWN};

/// Their places in the batch.
pub struct Misses {
    places: [u16; BATCH],
    len: usize,
}

impl Misses {
    /// None yet, in a batch of so many records.
    pub fn among(records: usize) -> Self {
        assert!(records <= BATCH);
        Self { places: [0; BATCH], len: 0 }
    }

    /// Notes whether a record missed, without a branch, which could not be predicted.
    #[inline(always)]
    pub fn note(&mut self, at: usize, has_missed: bool) {
        self.places[self.len % BATCH] = at as u16;
        self.len += usize::from(has_missed);
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.places[..self.len].iter().map(|&at| at.into())
    }

    /// Of something that each record has, that of those which missed.
    pub fn pick<T: Copy>(&self, all: &[T]) -> Vec<T> {
        self.iter().map(|at| all[at]).collect()
    }

    /// Puts the ids that were `found` for them among all `ids`. Returns those that are worth
    /// remembering, each with its place.
    pub fn fill(
        &self,
        ids: &mut [u32],
        found: Vec<u32>,
    ) -> impl Iterator<Item = (usize, u32)> + use<'_> {
        self.iter().zip(&found).for_each(|(at, &id)| ids[at] = id);
        self.iter().zip(found).filter(|&(_, id)| id != UNKNOWN)
    }
}
