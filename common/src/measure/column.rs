//! The states of one measure for many nodes. Its methods take whole batches where speed matters,
//! so the choice of measure is made once a batch.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::cell::Cell;
use super::long_list::LongList;
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::error::Result;
use crate::simd::{prefetch, prefetch_item};
use crate::stages::steps;
use crate::temp_file::TempFile;

/// The states that each stage of a loop takes at once.
const GROUP: usize = 16;

/// So many bytes of states stay in the cache, beside the input and the keys.
const CACHED: usize = 64 << 10;

/// In place of the slot of a record that is not to be added.
pub const NO_SLOT: u32 = u32::MAX - 1;

/// A state whose memory changed: its slot, and by how many bytes.
pub type Growth = (u32, isize);

/// A list of states, each in a numbered slot.
pub trait StateColumn: Any + Send + Sync {
    /// An empty column of the same measure.
    fn fresh(&self) -> Box<dyn StateColumn>;
    /// The number of states.
    fn slots(&self) -> usize;
    /// Adds empty states, or drops the last ones, until there are `slots`.
    fn resize(&mut self, slots: usize);
    /// Drops the first `slots` states.
    fn drop_first(&mut self, slots: usize);
    /// Adds each record's value to its slot, unless that is [`NO_SLOT`] or above.
    fn add(&mut self, slots: &[u32], values: &Values, growth: &mut Vec<Growth>);
    /// For each slot, the first eight bytes of the last text that may yet count there, as a number.
    fn bars(&self, slots: &[u32]) -> Vec<u64>;
    /// Merges `(into, from)` pairs of slots, from another column of the same measure.
    fn merge(&mut self, other: &dyn StateColumn, pairs: &[(u32, u32)]);
    /// Merges `(into, from)` pairs of slots within this column, in order.
    fn merge_within(&mut self, pairs: &[(u32, u32)]);
    /// Merges an encoded state into a slot, and says whether it was one.
    fn decode(&mut self, slot: usize, cell: &[u8]) -> bool;
    /// Encodes the state in a slot.
    fn encode(&mut self, slot: usize, cells: &mut CellWriter);
    /// Appends the answers of the first `slots` states.
    fn answers(&mut self, slots: usize, out: &mut Vec<Cell>);
    /// Takes the first `rows` pairs of states as self and descendants, and appends the answers of
    /// these and of their total. That uses the states up.
    fn answers_with_totals(&mut self, rows: usize, out: &mut Vec<Cell>);
    /// Compacts every state, which makes each cheaper to merge.
    fn compact_all(&mut self);
    /// A list on disk with no items yet, if the states are lists.
    fn empty_list(&self, file: &Arc<TempFile>) -> Option<LongList>;
    /// Moves to disk those states among `slots` that are lists of over `limit` bytes.
    fn evict(
        &mut self,
        slots: Range<usize>,
        limit: usize,
        file: &Arc<TempFile>,
    ) -> Result<Vec<(usize, LongList)>>;
    /// Calls `visit` on each slot, with the bytes that its state holds outside the list.
    fn each_heap(&self, visit: &mut dyn FnMut(usize, usize));
    /// The most bytes that one state has ever held there.
    fn largest_heap(&self) -> usize;
    /// The bytes that all states hold outside the list.
    fn heap(&self) -> usize;
    /// The size of one state in the list, and a bound on what it holds outside.
    fn state_size(&self) -> (usize, usize);
}

struct States<M: Measure> {
    measure: M,
    states: Vec<M::State>,
    heap: usize,
    largest_heap: usize,
}

/// An empty column for a measure.
pub(super) fn column<M: Measure>(measure: M) -> Option<Box<dyn StateColumn>> {
    Some(Box::new(States::new(measure)))
}

impl<M: Measure> States<M> {
    fn new(measure: M) -> Self {
        Self { measure, states: Vec::new(), heap: 0, largest_heap: 0 }
    }

    /// Changes a state, keeps count of the heap, and returns by how much that grew.
    #[inline(always)]
    fn change(&mut self, slot: usize, change: impl FnOnce(&M, &mut M::State)) -> isize {
        let state = &mut self.states[slot];
        let before = M::heap(state);
        change(&self.measure, state);
        let grown = M::heap(state) as isize - before as isize;
        if grown != 0 {
            self.heap = self.heap.wrapping_add_signed(grown);
            self.largest_heap = self.largest_heap.max(before.wrapping_add_signed(grown));
        }
        grown
    }

    #[inline(always)]
    fn compacted(&mut self, slot: usize) -> (&M, &M::State) {
        self.change(slot, M::compact);
        (&self.measure, &self.states[slot])
    }

    #[inline(always)]
    fn answer(&mut self, slot: usize) -> Cell {
        let (measure, state) = self.compacted(slot);
        measure.answer(state)
    }
}

#[cold]
fn note_growth(grown: Growth, all: &mut Vec<Growth>) {
    all.push(grown);
}

impl<M: Measure> StateColumn for States<M> {
    fn fresh(&self) -> Box<dyn StateColumn> {
        Box::new(Self::new(self.measure.clone()))
    }

    fn slots(&self) -> usize {
        self.states.len()
    }

    fn resize(&mut self, slots: usize) {
        self.heap -= self.states.iter().skip(slots).map(M::heap).sum::<usize>();
        debug_assert!(slots > 0 || self.heap == 0, "the count of the heap has drifted");
        self.states.resize_with(slots, Default::default);
    }

    fn drop_first(&mut self, slots: usize) {
        self.heap -= self.states.drain(..slots).map(|state| M::heap(&state)).sum::<usize>();
    }

    fn add(&mut self, slots: &[u32], values: &Values, growth: &mut Vec<Growth>) {
        let slots = values.without_missing(slots);
        let misses_cache = size_of_val(&self.states[..]) + self.heap > CACHED;
        let has_heap = misses_cache && self.heap > 0;
        // This is `change`, with nothing in the loop that has to be loaded again after each store.
        let (measure, states, earlier) = (self.measure.clone(), &mut self.states[..], growth.len());
        for [to_load, to_follow, to_add] in steps(slots.len(), GROUP) {
            let state = |&slot: &u32| states.get(slot as usize);
            if misses_cache {
                slots[to_load].iter().filter_map(state).for_each(prefetch_item);
            }
            if has_heap {
                slots[to_follow].iter().filter_map(state).for_each(M::prefetch);
            }
            for (&slot, record) in slots[to_add.clone()].iter().zip(to_add) {
                debug_assert!((slot as usize) < states.len() || slot >= NO_SLOT);
                let Some(state) = states.get_mut(slot as usize) else { continue };
                let before = M::heap(state);
                measure.add(state, values, record);
                if M::heap(state) != before {
                    note_growth((slot, M::heap(state) as isize - before as isize), growth);
                }
            }
        }
        for &(slot, grown) in &growth[earlier..] {
            self.heap = self.heap.wrapping_add_signed(grown);
            self.largest_heap = self.largest_heap.max(M::heap(&self.states[slot as usize]));
        }
    }

    fn bars(&self, slots: &[u32]) -> Vec<u64> {
        slots.iter().map(|&slot| self.states.get(slot as usize).map_or(u64::MAX, M::bar)).collect()
    }

    fn merge(&mut self, other: &dyn StateColumn, pairs: &[(u32, u32)]) {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("columns of one measure");
        for stages in steps(pairs.len(), GROUP) {
            let [to_load, to_follow, to_merge] = stages.map(|range| &pairs[range]);
            for &(into, from) in to_load {
                prefetch(&other.states, from as usize);
                prefetch(&self.states, into as usize);
            }
            for &(_, from) in to_follow.iter().filter(|_| other.heap > 0) {
                M::prefetch_whole(&other.states[from as usize]);
            }
            for &(into, from) in to_merge {
                let from = &other.states[from as usize];
                self.change(into as usize, |measure, state| measure.merge(state, from));
            }
        }
    }

    fn merge_within(&mut self, pairs: &[(u32, u32)]) {
        for &(into, from) in pairs {
            self.change(from as usize, M::compact);
            let other = std::mem::take(&mut self.states[from as usize]);
            self.change(into as usize, |measure, state| measure.merge(state, &other));
            self.states[from as usize] = other;
        }
    }

    fn decode(&mut self, slot: usize, cell: &[u8]) -> bool {
        if cell.is_empty() {
            return true;
        }
        let Some(other) = self.measure.decode(cell) else { return false };
        self.change(slot, |measure, state| measure.merge(state, &other));
        true
    }

    fn encode(&mut self, slot: usize, cells: &mut CellWriter) {
        let (measure, state) = self.compacted(slot);
        measure.encode(state, cells);
    }

    fn answers(&mut self, slots: usize, out: &mut Vec<Cell>) {
        out.extend((0..slots).map(|slot| self.answer(slot)));
    }

    fn answers_with_totals(&mut self, rows: usize, out: &mut Vec<Cell>) {
        out.reserve(3 * rows);
        for own in (0..2 * rows).step_by(2) {
            let below = own + 1;
            out.push(self.answer(own));
            out.push(self.answer(below));
            let own = std::mem::take(&mut self.states[own]);
            self.heap -= M::heap(&own);
            self.change(below, |measure, state| measure.merge(state, &own));
            out.push(self.answer(below));
        }
    }

    fn compact_all(&mut self) {
        for slot in 0..self.states.len() {
            self.change(slot, M::compact);
        }
    }

    fn empty_list(&self, file: &Arc<TempFile>) -> Option<LongList> {
        Some(LongList::new(file, self.measure.list_rules()?))
    }

    fn evict(
        &mut self,
        slots: Range<usize>,
        limit: usize,
        file: &Arc<TempFile>,
    ) -> Result<Vec<(usize, LongList)>> {
        let mut evicted = Vec::new();
        let Some(empty) = self.empty_list(file).filter(|_| self.heap > limit) else {
            return Ok(evicted);
        };
        for slot in slots {
            // A state that compacting only just saves would be compacted again and again.
            if M::heap(&self.states[slot]) > limit && M::heap(self.compacted(slot).1) > limit / 2 {
                let (state, mut list) = (&self.states[slot], empty.clone());
                self.measure.write_runs(state, &mut list)?;
                self.change(slot, |_, state| *state = Default::default());
                evicted.push((slot, list));
            }
        }
        Ok(evicted)
    }

    fn each_heap(&self, visit: &mut dyn FnMut(usize, usize)) {
        if self.heap > 0 {
            self.states.iter().enumerate().for_each(|(slot, state)| visit(slot, M::heap(state)));
        }
    }

    fn largest_heap(&self) -> usize {
        self.largest_heap
    }

    fn heap(&self) -> usize {
        self.heap
    }

    fn state_size(&self) -> (usize, usize) {
        (size_of::<M::State>(), M::MAX_HEAP)
    }
}
