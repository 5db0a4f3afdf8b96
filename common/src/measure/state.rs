//! What a measure has to implement.

use super::cell::Cell;
use super::long_list::{ListRules, LongList};
use super::values::Values;
use crate::error::Result;

/// One way to sum up values. The same `merge` serves the table, its spills, the combiner and the
/// reducer, and must give the same answer for any order and grouping.
pub(super) trait Measure: Clone + Send + Sync + 'static {
    /// What is known of some values. The default is what is known of none.
    type State: Clone + Default + Send + Sync;

    /// A bound on [`Measure::heap`], if there is one.
    const MAX_HEAP: usize = usize::MAX;

    /// Takes in the value of one record.
    fn add(&self, state: &mut Self::State, values: &Values, record: usize);

    /// Takes in all that another state knows.
    fn merge(&self, state: &mut Self::State, other: &Self::State);

    /// Does the work that `add` and `merge` put off. It precedes `encode` and `answer`.
    fn compact(&self, _state: &mut Self::State) {}

    /// Writes the state for the next stage, with no tab or line end.
    fn encode(&self, state: &Self::State, cells: &mut CellWriter);

    /// Reads one cell that `encode` wrote and that is not empty.
    fn decode(&self, cell: &[u8]) -> Option<Self::State>;

    /// The answer, as it stands in a result.
    fn answer(&self, state: &Self::State) -> Cell;

    /// No text counts whose first eight bytes, as a number, are above this.
    fn bar(_state: &Self::State) -> u64 {
        u64::MAX
    }

    /// Starts to load what `add` will touch outside the state.
    fn prefetch(_state: &Self::State) {}

    /// Starts to load what `merge` will read of the other state.
    fn prefetch_whole(state: &Self::State) {
        Self::prefetch(state);
    }

    /// Bytes that the state holds outside itself. What it shares with other states counts in full.
    fn heap(_state: &Self::State) -> usize {
        0
    }

    /// Set if the state is a list of items that can outgrow memory.
    fn list_rules(&self) -> Option<ListRules> {
        None
    }

    /// Adds the items of such a state, which is compact, to a list on disk.
    fn write_runs(&self, _state: &Self::State, _list: &mut LongList) -> Result<()> {
        Ok(())
    }
}

/// Where a state is encoded: a cell of the current line, and more cells if it is large.
#[derive(Debug)]
pub struct CellWriter<'a> {
    /// The line so far.
    pub line: &'a mut Vec<u8>,
    /// The size at which a cell is full.
    pub limit: usize,
    /// Further cells, each of which needs a line of its own.
    pub overflow: Vec<Vec<u8>>,
}

impl CellWriter<'_> {
    /// Writes a list of items, of which any part is a valid state.
    pub(super) fn write_list<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        write: impl Fn(T, &mut Vec<u8>),
    ) {
        let mut start = self.line.len();
        let mut overflows = false;
        for item in items {
            let mut cell = self.overflow.last_mut().filter(|_| overflows).unwrap_or(self.line);
            if cell.len() - start >= self.limit {
                (start, overflows) = (0, true);
                cell = self.overflow.push_mut(Vec::new());
            }
            write(item, cell);
        }
    }
}
