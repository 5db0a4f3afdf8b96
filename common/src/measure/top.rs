//! The state of `rank`: a group's best rows.
//!
//! An entry is text whose byte order is the order of rank: a score, the whole row if the value
//! alone would not break ties, then [`VALUE_START`] and the value's fields.

use smallvec::SmallVec;

use super::cell::Cell;
use super::column::column;
use super::kind::{Answer, Argument, MeasureKind};
use super::long_list::{ListRules, LongList, start_of};
use super::state::{CellWriter, Measure};
use super::values::Values;
use crate::error::Result;
use crate::escape::ITEM_END;
use crate::simd::{HALF, Padded, prefetch_item};

/// Precedes an entry's value. It sorts below all else in an entry, so a shorter row comes first.
pub const VALUE_START: u8 = 0x1d;

/// The measure of `rank`. Its parameter is `--top`, or empty for all rows.
pub static TOP: MeasureKind = MeasureKind {
    flag: "rank",
    code: 'r',
    argument: Argument::Text,
    answer: Answer::Text,
    help: "",
    column: |top| {
        column(Top(if top.is_empty() {
            usize::MAX
        } else {
            top.parse().ok().filter(|&top| top > 0)?
        }))
    },
};

/// Holds how many rows to keep.
#[derive(Clone)]
struct Top(usize);

#[derive(Clone, Default)]
struct Best {
    /// Entries, each followed by [`ITEM_END`].
    entries: Vec<u8>,
    count: usize,
    /// The start of the worst entry that is kept, once enough are; a later start has no chance.
    bar: Option<std::num::NonZeroU64>,
}

fn entries(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    Padded::from(list)
        .places_of([ITEM_END])
        .map(move |end| &list[std::mem::replace(&mut start, end + 1)..end])
}

impl Top {
    fn add_list(&self, best: &mut Best, list: &[u8], count: usize) {
        best.entries.extend_from_slice(list);
        best.count += count;
        self.prune_if_doubled(best);
    }

    /// Pruning at twice the wanted number costs a constant time per row, as a heap would.
    #[inline]
    fn prune_if_doubled(&self, best: &mut Best) {
        if best.count / 2 >= self.0 {
            self.compact(best);
        }
    }
}

impl Measure for Top {
    type State = Best;

    /// A record's text is one entry, or a list in which each is ended.
    #[inline]
    fn add(&self, best: &mut Best, values: &Values, record: usize) {
        let entry = values.texts.get(record);
        let Some(&last) = entry.last() else { return };
        if last == ITEM_END {
            self.add_list(best, entry, memchr::memchr_iter(ITEM_END, entry).count());
        } else if best.bar.is_none_or(|bar| start_of(entry) <= bar.get()) {
            best.entries.extend_from_slice(entry);
            best.entries.push(ITEM_END);
            best.count += 1;
            self.prune_if_doubled(best);
        }
    }

    fn merge(&self, best: &mut Best, other: &Best) {
        self.add_list(best, &other.entries, other.count);
    }

    fn compact(&self, best: &mut Best) {
        // With many small groups, the allocator would otherwise be much of the work.
        let mut sorted = SmallVec::<_, 32>::with_capacity(best.count);
        sorted.extend(entries(&best.entries).map(|entry| (start_of(entry), entry)));
        if sorted.len() <= self.0 && sorted.is_sorted() {
            return;
        }
        sorted.sort_unstable();
        sorted.truncate(self.0);
        let mut kept = SmallVec::<u8, 1024>::with_capacity(best.entries.len());
        for (_, entry) in &sorted {
            kept.extend_from_slice_copy(entry);
            kept.push(ITEM_END);
        }
        let bar = sorted.get(self.0 - 1).and_then(|(start, _)| (*start).try_into().ok());
        (best.count, best.bar) = (sorted.len(), bar);
        drop(sorted);
        if kept.spilled() {
            best.entries = kept.into_vec();
        } else {
            kept[..].clone_into(&mut best.entries);
        }
    }

    fn encode(&self, best: &Best, cells: &mut CellWriter) {
        cells.write_list(entries(&best.entries), |entry, cell| {
            cell.extend_from_slice(entry);
            cell.push(ITEM_END);
        });
    }

    fn decode(&self, cell: &[u8]) -> Option<Best> {
        cell.ends_with(&[ITEM_END]).then(|| Best {
            entries: cell.to_vec(),
            count: entries(cell).count(),
            bar: None,
        })
    }

    /// The entries as they are: [`values`] takes them apart for the chosen format.
    fn answer(&self, best: &Best) -> Cell {
        // The padding keeps the last values on the fast way.
        Cell::Text([&best.entries[..], &[0; HALF]].concat().into())
    }

    fn bar(best: &Best) -> u64 {
        best.bar.map_or(u64::MAX, u64::from)
    }

    fn prefetch(best: &Best) {
        best.entries.last().map(prefetch_item);
    }

    fn prefetch_whole(best: &Best) {
        best.entries.iter().step_by(64).take(8).for_each(prefetch_item);
    }

    /// With what the allocator loses to the smaller buffers that came before.
    fn heap(best: &Best) -> usize {
        (best.entries.capacity() * 5 / 4).next_multiple_of(16)
    }

    fn list_rules(&self) -> Option<ListRules> {
        Some(ListRules { keeps_repeats: true, limit: self.0, in_line: |entry| entry })
    }

    fn write_runs(&self, best: &Best, list: &mut LongList) -> Result<()> {
        list.add_run(|run| entries(&best.entries).try_for_each(|entry| run.push(&[entry])))
    }
}

/// The values in the answer of a group, best first; each is escaped fields joined by `JOIN`.
pub fn values(answer: Padded<'_>) -> impl Iterator<Item = Padded<'_>> {
    let mut start = 0;
    answer.places_of([VALUE_START, ITEM_END]).filter_map(move |at| {
        let value = answer.slice(std::mem::replace(&mut start, at + 1), at);
        (answer.bytes()[at] == ITEM_END).then_some(value)
    })
}

/// The value of one entry.
pub fn value(entry: &[u8]) -> &[u8] {
    &entry[memchr::memrchr(VALUE_START, entry).map_or(0, |at| at + 1)..]
}
