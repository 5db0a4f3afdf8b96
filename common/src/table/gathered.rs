//! Ranked entries that wait in arenas until their groups get them many at a time.
//!
//! Where groups are many, each entry would miss the cache on its way to its group's list, and the
//! lists would move again and again as they grow. An arena serves a range of ids whose lists fit the
//! cache together, and is only ever appended to.

use crate::escape::ITEM_END;
use crate::measure::{StateColumn, Values};
use crate::strings::Strings;

/// The ids of one arena.
const IDS: usize = 1 << 11;

/// An arena grows by pages of so many bytes, so that no entry moves.
const PAGE: usize = 16 << 10;

/// An arena is full at so many bytes.
const FULL: usize = 1 << 20;

/// Entries that wait, for ids from 0 on.
#[derive(Default)]
pub struct Gathered {
    arenas: Vec<Arena>,
    bytes: usize,
}

/// Each entry follows four bytes that hold its length, and its id's place in the range.
#[derive(Default)]
struct Arena {
    open: Vec<u8>,
    closed: Vec<Vec<u8>>,
    bytes: usize,
}

impl Gathered {
    /// Takes an entry for each id that has a state. Arenas that are full go to the states.
    pub fn add(&mut self, ids: &[u32], entries: &Strings, states: &mut dyn StateColumn) {
        let groups = states.slots();
        self.arenas.resize_with(groups.div_ceil(IDS), Arena::default);
        for (id, entry) in ids.iter().map(|&id| id as usize).zip(entries.iter()) {
            if id >= groups || entry.is_empty() {
                continue;
            }
            let header =
                u32::try_from(entry.len() * IDS + id % IDS).expect("a row within its limit");
            let (size, index) = (size_of_val(&header) + entry.len(), id / IDS);
            if self.arenas[index].open.spare_capacity_mut().len() < size {
                if self.arenas[index].bytes >= FULL {
                    self.empty(index, states);
                }
                let (arena, page) = (&mut self.arenas[index], Vec::with_capacity(PAGE.max(size)));
                arena.bytes += page.capacity();
                self.bytes += page.capacity();
                arena.closed.push(std::mem::replace(&mut arena.open, page));
            }
            let page = &mut self.arenas[index].open;
            page.extend_from_slice(&header.to_le_bytes());
            page.extend_from_slice(entry);
        }
    }

    /// Gives the states all that waits.
    pub fn finish(mut self, states: &mut dyn StateColumn) {
        (0..self.arenas.len()).for_each(|index| self.empty(index, states));
    }

    /// Gives each id of one arena its entries as one list, by a counting sort.
    fn empty(&mut self, index: usize, states: &mut dyn StateColumn) {
        let arena = std::mem::take(&mut self.arenas[index]);
        self.bytes -= arena.bytes;
        let mut bounds = vec![0; IDS + 2];
        arena.entries().for_each(|(place, entry)| bounds[place + 2] += entry.len() + 1);
        let places: Vec<_> = (0..IDS).filter(|place| bounds[place + 2] > 0).collect();
        for place in 1..bounds.len() {
            bounds[place] += bounds[place - 1];
        }
        let mut lists = vec![ITEM_END; bounds[IDS + 1]];
        arena.entries().for_each(|(place, entry)| {
            lists[bounds[place + 1]..][..entry.len()].copy_from_slice(entry);
            bounds[place + 1] += entry.len() + 1;
        });
        bounds.dedup();
        let ids: Vec<_> = places.into_iter().map(|place| (index * IDS + place) as u32).collect();
        let lists = Values { numbers: Vec::new(), texts: Strings::from_parts(lists, bounds) };
        states.add(&ids, &lists, &mut Vec::new());
    }

    /// The bytes that the arenas take, or their lists will, with room to sort one.
    pub fn memory(&self) -> usize {
        self.bytes + self.bytes / 4 + self.bytes.min(FULL)
    }
}

impl Arena {
    /// The entries, each with the place of its id.
    fn entries(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.closed.iter().chain([&self.open]).flat_map(|page| {
            let mut rest = &page[..];
            std::iter::from_fn(move || {
                let header = u32::from_le_bytes(*rest.first_chunk()?) as usize;
                let entry;
                (entry, rest) = rest[size_of::<u32>()..].split_at(header / IDS);
                Some((header % IDS, entry))
            })
        })
    }
}
