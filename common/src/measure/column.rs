//! The states of one measure for many nodes. Its methods take whole batches where speed matters,
//! so the choice of measure is made once a batch.

use std::any::Any;

use super::{Measure, Values};
use crate::simd::{prefetch, prefetch_item};

/// So many states are loaded at once, in a loop of its own, so that the cache misses overlap.
const AT_ONCE: usize = 256;

/// So many bytes of states stay in the cache.
const CACHED: usize = 1 << 20;

/// A state whose memory changed: its slot, and by how many bytes.
pub type Growth = (u32, isize);

/// A list of states, each in a numbered slot.
pub trait Column: Any + Send + Sync {
    /// An empty column of the same measure.
    fn fresh(&self) -> Box<dyn Column>;
    /// Adds empty states, or drops the last ones, until there are `slots`.
    fn resize(&mut self, slots: usize);
    /// Drops the first `slots` states.
    fn drop_first(&mut self, slots: usize);
    /// Adds each record's value to its slot.
    fn add(&mut self, slots: &[u32], values: &Values, growth: &mut Vec<Growth>);
    /// Merges `(into, from)` pairs of slots, from another column of the same measure.
    fn merge(&mut self, other: &dyn Column, pairs: &[(u32, u32)]);
    /// Merges `(into, from)` pairs of slots within this column, in order.
    fn merge_within(&mut self, pairs: &[(u32, u32)]);
    /// Merges an encoded state into a slot, and says whether it was one.
    fn decode(&mut self, slot: usize, cell: &[u8]) -> bool;
    /// Encodes the state in a slot.
    fn encode(&mut self, slot: usize, cells: &mut Cells);
    /// Writes a tab and the answer for a slot.
    fn present(&mut self, slot: usize, out: &mut Vec<u8>);
    /// Presents self (`slot`), descendants (the next slot) and total, and spends both slots.
    fn present_scopes(&mut self, slot: usize, out: &mut Vec<u8>);
    /// Settles every state, which makes each cheaper to merge.
    fn settle_all(&mut self);
    /// The bytes that a state holds outside the list, once settled.
    fn settled_heap(&mut self, slot: usize) -> usize;
    /// The bytes that all states hold outside the list.
    fn heap(&self) -> usize;
    /// The size of one state in the list, and a bound on what it holds outside.
    fn state_size(&self) -> (usize, usize);
}

/// Where a state is encoded: a cell of the current line, and more cells if it is large.
#[derive(Debug)]
pub struct Cells<'a> {
    /// The line so far.
    pub line: &'a mut Vec<u8>,
    /// The size at which a cell is full.
    pub limit: usize,
    /// Further cells, each of which needs a line of its own.
    pub overflow: Vec<Vec<u8>>,
}

impl Cells<'_> {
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

struct States<M: Measure> {
    measure: M,
    states: Vec<M::State>,
    heap: usize,
}

/// An empty column for a measure.
pub(super) fn column<M: Measure>(measure: M) -> Option<Box<dyn Column>> {
    Some(Box::new(States { measure, states: Vec::new(), heap: 0 }))
}

impl<M: Measure> States<M> {
    /// Changes a state, keeps count of the heap, and returns by how much that grew.
    #[inline(always)]
    fn change(&mut self, slot: usize, change: impl FnOnce(&M, &mut M::State)) -> isize {
        let state = &mut self.states[slot];
        let before = M::heap(state);
        change(&self.measure, state);
        let grown = M::heap(state) as isize - before as isize;
        if grown != 0 {
            self.heap = self.heap.wrapping_add_signed(grown);
        }
        grown
    }

    #[inline(always)]
    fn settled(&mut self, slot: usize) -> (&M, &M::State) {
        self.change(slot, M::settle);
        (&self.measure, &self.states[slot])
    }
}

impl<M: Measure> Column for States<M> {
    fn fresh(&self) -> Box<dyn Column> {
        Box::new(Self { measure: self.measure.clone(), states: Vec::new(), heap: 0 })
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
        if size_of_val(&self.states[..]) + self.heap > CACHED {
            let filled = slots.iter().enumerate().filter(|&(record, _)| !values.lacks(record));
            let states = filled.map(|(_, &slot)| &self.states[slot as usize]);
            states.clone().for_each(prefetch_item);
            states.filter(|_| self.heap > 0).for_each(M::prefetch);
        }
        for (record, &slot) in slots.iter().enumerate().filter(|&(record, _)| !values.lacks(record))
        {
            let grown =
                self.change(slot as usize, |measure, state| measure.add(state, values, record));
            if grown != 0 {
                growth.push((slot, grown));
            }
        }
    }

    fn merge(&mut self, other: &dyn Column, pairs: &[(u32, u32)]) {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("columns of one measure");
        for pairs in pairs.chunks(AT_ONCE) {
            for &(into, from) in pairs {
                prefetch(&other.states, from as usize);
                prefetch(&self.states, into as usize);
            }
            for &(_, from) in pairs.iter().filter(|_| other.heap > 0) {
                M::prefetch_whole(&other.states[from as usize]);
            }
            for &(into, from) in pairs {
                let from = &other.states[from as usize];
                self.change(into as usize, |measure, state| measure.merge(state, from));
            }
        }
    }

    fn merge_within(&mut self, pairs: &[(u32, u32)]) {
        for &(into, from) in pairs {
            self.change(from as usize, M::settle);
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

    fn encode(&mut self, slot: usize, cells: &mut Cells) {
        let (measure, state) = self.settled(slot);
        measure.encode(state, cells);
    }

    #[inline(always)]
    fn present(&mut self, slot: usize, out: &mut Vec<u8>) {
        let (measure, state) = self.settled(slot);
        out.push(b'\t');
        measure.present(state, out);
    }

    fn present_scopes(&mut self, slot: usize, out: &mut Vec<u8>) {
        self.present(slot, out);
        self.present(slot + 1, out);
        let own = std::mem::take(&mut self.states[slot]);
        self.heap -= M::heap(&own);
        self.change(slot + 1, |measure, state| measure.merge(state, &own));
        self.present(slot + 1, out);
    }

    fn settle_all(&mut self) {
        for slot in 0..self.states.len() {
            self.change(slot, M::settle);
        }
    }

    fn settled_heap(&mut self, slot: usize) -> usize {
        M::heap(self.settled(slot).1)
    }

    fn heap(&self) -> usize {
        self.heap
    }

    fn state_size(&self) -> (usize, usize) {
        (size_of::<M::State>(), M::MAX_HEAP)
    }
}
