//! `--distinct`: the exact number of different values.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::long_list::{ListRules, LongList};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::budget::block_size;
use crate::error::Result;
use crate::escape::ITEM_END;
use crate::simd::prefetch_item;

pub static DISTINCT: MeasureKind = MeasureKind {
    flag: "distinct",
    code: 'd',
    argument: Argument::Text,
    answer: Answer::Number,
    help: "The exact number of different values",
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

/// The longest value that is kept as a number.
const SHORT: usize = 16;

/// Set in a hash, so that on disk none of its bytes is [`ITEM_END`].
const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);

#[derive(Clone, Default)]
struct Set {
    /// Short values, padded with zeros, which escaped text lacks. They sort as their bytes do.
    short: LazySet<u128>,
    /// Longer values behind their hash, so that comparing seldom follows the pointer.
    long: LazySet<(u64, Arc<[u8]>)>,
    /// The memory that those point to.
    long_bytes: usize,
}

/// The memory of a long value, with the counts of its references.
fn long_size(value: &[u8]) -> usize {
    block_size(value.len() + 16)
}

/// Calls `with` on the bytes of a short value.
#[inline]
fn unpadded<T>(value: u128, with: impl FnOnce(&[u8]) -> T) -> T {
    with(&value.to_be_bytes()[..SHORT - value.trailing_zeros() as usize / 8])
}

impl Set {
    fn insert(&mut self, value: &[u8]) {
        let mut padded = [0; SHORT];
        if let Some(start) = padded.get_mut(..value.len()) {
            start.copy_from_slice(value);
            self.short.insert(u128::from_be_bytes(padded));
        } else {
            self.long.insert((FixedState::default().hash_one(value) | HIGH_BITS, value.into()));
            self.count_long(long_size(value));
        }
    }

    /// Counts the bytes that were added to the long values; or all anew, if repeats were dropped.
    fn count_long(&mut self, added: usize) {
        self.long_bytes = match self.long.compacted == self.long.items.len() {
            true => self.long.items.iter().map(|(_, value)| long_size(value)).sum(),
            false => self.long_bytes + added,
        };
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
        if !other.long.items.is_empty() {
            set.long.extend(&other.long);
            set.count_long(other.long_bytes);
        }
    }

    fn compact(&self, set: &mut Set) {
        set.short.compact();
        set.long.compact();
        set.count_long(0);
    }

    fn encode(&self, set: &Set, cells: &mut CellWriter) {
        let short = &set.short.items;
        cells.write_list(0..short.len() + set.long.items.len(), |index, cell| {
            match short.get(index) {
                Some(&value) => unpadded(value, |value| cell.extend_from_slice(value)),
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
        block_size(16 * set.short.items.capacity())
            + block_size(24 * set.long.items.capacity())
            + set.long_bytes
    }

    fn list_rules(&self) -> Option<ListRules> {
        Some(ListRules {
            keeps_repeats: false,
            limit: usize::MAX,
            in_line: |item| if item.len() > SHORT { &item[size_of::<u64>()..] } else { item },
        })
    }

    fn write_runs(&self, Set { short, long, .. }: &Set, list: &mut LongList) -> Result<()> {
        list.add_run(|run| {
            short.items.iter().try_for_each(|&value| unpadded(value, |value| run.push(&[value])))
        })?;
        list.add_run(|run| {
            long.items.iter().try_for_each(|(hash, value)| run.push(&[&hash.to_be_bytes(), value]))
        })
    }
}
