//! States in numbered slots, for records that come with the number of their key.

use crate::line::Schema;
use crate::measure::{StateColumn, Values};

/// Adds up records without looking at their keys. [`Intake::add_tallied`](super::Intake::add_tallied)
/// then takes each key once.
pub struct Tally {
    pub(super) columns: Vec<Box<dyn StateColumn>>,
    is_used: Vec<bool>,
}

impl Tally {
    /// The bytes that so many slots take while the tally [is open](Self::is_open).
    pub fn memory(schema: &Schema, slots: usize) -> usize {
        slots * (1 + schema.columns().iter().map(|column| column.state_size().0).sum::<usize>())
    }

    /// So many empty slots.
    pub fn new(schema: &Schema, slots: usize) -> Self {
        let mut columns = schema.columns();
        columns.iter_mut().for_each(|column| column.resize(slots));
        Self { columns, is_used: vec![false; slots] }
    }

    /// Whether it takes more records. It cannot spill, so it closes once any state begins to grow.
    pub fn is_open(&self) -> bool {
        self.columns.iter().all(|column| column.heap() == 0)
    }

    /// Adds a batch of records: the slot of each, and the values for each measure.
    pub fn add(&mut self, slots: &[u32], values: &[Values]) {
        slots.iter().for_each(|&slot| self.is_used[slot as usize] = true);
        for (column, values) in self.columns.iter_mut().zip(values) {
            column.add(slots, values, &mut Vec::new());
        }
    }

    /// Whether any record was added to this slot.
    pub fn is_used(&self, slot: usize) -> bool {
        self.is_used[slot]
    }
}
