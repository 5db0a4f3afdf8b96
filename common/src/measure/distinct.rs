//! `--distinct`: the exact number of different values.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::escape::ITEM_END;
use crate::simd::prefetch_item;

pub static DISTINCT: MeasureKind = MeasureKind {
    flag: "distinct",
    code: 'd',
    argument: Argument::Text,
    answer: Answer::Number,
    help: "The exact number of different values (holds them in memory)",
    column: |_| column(Distinct),
};

#[derive(Clone)]
struct Distinct;

/// A set that takes items at the speed of a list, and drops repeats once it has doubled.
#[derive(Clone)]
struct LazySet<T> {
    items: Vec<T>,
    /// The first so many items are sorted and differ.
    compacted: usize,
}

impl<T> Default for LazySet<T> {
    fn default() -> Self {
        Self { items: Vec::new(), compacted: 0 }
    }
}

impl<T: Ord + Clone> LazySet<T> {
    fn insert(&mut self, item: T) {
        self.items.push(item);
        self.compact_if_doubled();
    }

    fn extend(&mut self, other: &Self) {
        if self.items.is_empty() {
            self.compacted = other.compacted;
        }
        self.items.extend_from_slice(&other.items);
        self.compact_if_doubled();
    }

    fn compact_if_doubled(&mut self) {
        if self.items.len() >= 2 * self.compacted.max(16) {
            self.compact();
        }
    }

    fn compact(&mut self) {
        if self.compacted < self.items.len() {
            // The stable sort merges the runs that are already in order.
            self.items.sort();
            self.items.dedup();
            self.compacted = self.items.len();
            self.items.shrink_to(2 * self.compacted);
        }
    }
}

#[derive(Clone, Default)]
struct Set {
    /// Values of up to 16 bytes, padded with zeros, which escaped text lacks.
    short: LazySet<u128>,
    /// Longer values behind their hash, so that comparing seldom follows the pointer.
    long: LazySet<(u64, Arc<[u8]>)>,
    /// The length of the longest of those.
    longest: usize,
}

impl Set {
    fn insert(&mut self, value: &[u8]) {
        let mut padded = [0; 16];
        if let Some(start) = padded.get_mut(..value.len()) {
            start.copy_from_slice(value);
            self.short.insert(u128::from_le_bytes(padded));
        } else {
            self.long.insert((FixedState::default().hash_one(value), value.into()));
            self.longest = self.longest.max(value.len());
        }
    }
}

impl Measure for Distinct {
    type State = Set;

    fn add(&self, set: &mut Set, values: &Values, record: usize) {
        match values.texts.get(record) {
            [] => {}
            value => set.insert(value),
        }
    }

    fn merge(&self, set: &mut Set, other: &Set) {
        set.short.extend(&other.short);
        set.long.extend(&other.long);
        set.longest = set.longest.max(other.longest);
    }

    fn compact(&self, set: &mut Set) {
        set.short.compact();
        set.long.compact();
    }

    fn encode(&self, set: &Set, cells: &mut CellWriter) {
        let short = &set.short.items;
        cells.write_list(0..short.len() + set.long.items.len(), |index, cell| {
            match short.get(index) {
                Some(value) => {
                    cell.extend(value.to_le_bytes().iter().take_while(|&&byte| byte != 0))
                }
                None => cell.extend_from_slice(&set.long.items[index - short.len()].1),
            }
            cell.push(ITEM_END);
        });
    }

    fn decode(&self, cell: &[u8]) -> Option<Set> {
        let mut set = Set::default();
        cell.strip_suffix(&[ITEM_END])?
            .split(|&byte| byte == ITEM_END)
            .for_each(|value| set.insert(value));
        Some(set)
    }

    fn answer(&self, set: &Set) -> Cell {
        Cell::count((set.short.items.len() + set.long.items.len()) as u64)
    }

    fn prefetch(set: &Set) {
        set.short.items.last().map(prefetch_item);
    }

    fn heap(set: &Set) -> usize {
        16 * set.short.items.capacity()
            + 24 * set.long.items.capacity()
            + (set.longest + 24) * set.long.items.len()
    }
}
