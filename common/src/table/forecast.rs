//! Guesses from the growth of one thread's table how many keys the input has, and so whether
//! partitions will pay. A wrong guess costs time, and changes no row.
//!
//! Routing a record costs about half as much as adding it. That pays early where it spares many
//! threads their copies of the keys. For one or two, it only pays in place of spills, which would
//! sort and write the same keys again and again.

use super::runs::{Overflow, Runs};

/// The most threads that count as few.
const FEW_THREADS: usize = 2;

/// Routing pays before a table is full from so many keys on, for many threads and for few.
const KEYS_FOR_MANY: usize = 256 << 10;
const KEYS_FOR_FEW: usize = 8 << 20;

/// A table with fewer nodes than this is too small a sample.
const MIN_NODES: usize = 4 << 10;

pub struct Forecast {
    threads: usize,
    overflow: Overflow,
    /// Whether the input is known to be larger than memory.
    is_large: bool,
    /// How many different keys the input seems to have.
    keys: usize,
    /// That is next worked out when the table has so many nodes.
    next_look: usize,
    /// The records since the last look, and those of them that had a new key.
    records: usize,
    new_keys: usize,
}

impl Forecast {
    pub fn new(runs: &Runs, input_bytes: u64) -> Self {
        Self {
            threads: runs.budget.threads,
            overflow: runs.overflow,
            is_large: input_bytes > runs.budget.memory as u64,
            keys: usize::MAX,
            next_look: MIN_NODES / 2,
            records: 0,
            new_keys: 0,
        }
    }

    /// Notes a batch, after which the table has so many nodes. If it is time to route, returns the
    /// number of keys to expect.
    pub fn after_batch(&mut self, records: usize, new_keys: usize, nodes: usize) -> Option<usize> {
        self.records += records;
        self.new_keys += new_keys;
        if nodes < self.next_look {
            return None;
        }
        // Where a table knows one record in ten, there are some ten times as many keys as it has.
        let known = self.records - self.new_keys;
        self.keys = nodes.saturating_mul(self.records).checked_div(known).unwrap_or(usize::MAX);
        (self.next_look, self.records, self.new_keys) = (2 * self.next_look, 0, 0);
        let is_many = self.threads > FEW_THREADS && self.keys >= KEYS_FOR_MANY;
        let will_spill = self.is_large && self.keys >= KEYS_FOR_FEW;
        let is_due =
            (is_many || will_spill) && nodes >= MIN_NODES.max(KEYS_FOR_MANY / self.threads);
        self.when_full().filter(|_| is_due)
    }

    /// The same, for a table that is full.
    pub fn when_full(&self) -> Option<usize> {
        (self.threads > FEW_THREADS || self.overflow == Overflow::Spill).then_some(self.keys)
    }
}
