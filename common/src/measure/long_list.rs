//! A state that has outgrown memory: the distinct values of one node, or the rows of one group.
//!
//! Its items lie on disk in sorted runs. Joining two such lists only gathers their runs, which are
//! merged when the list is read.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BinaryHeap};
use std::io::BufRead;
use std::sync::Arc;

use crate::decimal::write_count;
use crate::error::{IoResultExt, Result};
use crate::escape::ITEM_END;
use crate::temp_file::{Extent, TempFile};

/// The most runs that are read at once.
const FAN_IN: usize = 64;

/// How much of a run is written at once.
const WRITE_BYTES: usize = 256 << 10;

/// What a measure's items mean together.
#[derive(Clone, Copy, Debug)]
pub(super) struct ListRules {
    /// Whether equal items count each time.
    pub keeps_repeats: bool,
    /// Only the first so many count.
    pub limit: usize,
    /// An item as it stands in a line, without what only serves to sort it.
    pub in_line: fn(&[u8]) -> &[u8],
}

/// Items on disk.
#[derive(Clone, Debug)]
pub struct LongList {
    file: Arc<TempFile>,
    rules: ListRules,
    runs: Vec<Arc<[Extent]>>,
}

impl LongList {
    pub(super) fn new(file: &Arc<TempFile>, rules: ListRules) -> Self {
        Self { file: file.clone(), rules, runs: Vec::new() }
    }

    /// The file that holds the items.
    pub fn file(&self) -> &Arc<TempFile> {
        &self.file
    }

    /// Adds the items that `fill` pushes, which have to come in byte order.
    pub(super) fn add_run(
        &mut self,
        fill: impl FnOnce(&mut RunWriter) -> Result<()>,
    ) -> Result<()> {
        let mut run = RunWriter { file: &self.file, unwritten: Vec::new(), extents: Vec::new() };
        fill(&mut run)?;
        run.flush()?;
        self.runs.extend((!run.extents.is_empty()).then(|| run.extents.into()));
        Ok(())
    }

    /// Adds the items of another list of the same measure.
    pub fn join(&mut self, other: &Self) {
        self.runs.extend_from_slice(&other.runs);
    }

    /// The number of items that count.
    pub fn count(&self) -> Result<u64> {
        let mut count = 0;
        self.each(|_| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    /// The first item, if there is one.
    pub fn first(&self) -> Result<Vec<u8>> {
        let mut first = Vec::new();
        Self { rules: ListRules { limit: 1, ..self.rules }, ..self.clone() }.each(|item| {
            first = item.to_vec();
            Ok(())
        })?;
        Ok(first)
    }

    /// Calls `visit` on each item that counts, in order, and as it stands in a line.
    pub fn each(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut list = self.clone();
        while list.runs.len() > FAN_IN {
            let count = FAN_IN.min(list.runs.len() - FAN_IN + 1);
            let runs: Vec<_> = list.runs.drain(..count).collect();
            list.add_run(|run| self.merge(&runs, |item| run.push(&[item])))?;
        }
        self.merge(&list.runs, |item| visit((self.rules.in_line)(item)))
    }

    fn merge(
        &self,
        runs: &[Arc<[Extent]>],
        mut visit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut readers: Vec<_> = runs.iter().map(|run| self.file.reader(run)).collect();
        // Reads the next item of a run, and says whether there is one.
        let mut advance = |Head { start, item, run }: &mut Head| {
            item.clear();
            readers[*run].read_until(ITEM_END, item).or_fail(|| self.file.failure())?;
            let is_there = item.pop().is_some();
            *start = start_of(item);
            Ok::<_, crate::error::Error>(is_there)
        };
        let mut heads = BinaryHeap::new();
        for run in 0..runs.len() {
            let mut head = Head { start: 0, item: Vec::new(), run };
            heads.extend(advance(&mut head)?.then_some(Reverse(head)));
        }
        let (mut previous, mut count) = (Vec::new(), 0);
        while count < self.rules.limit
            && let Some(mut head) = heads.peek_mut()
        {
            if self.rules.keeps_repeats || count == 0 || head.0.item != previous {
                visit(&head.0.item)?;
                count += 1;
            }
            std::mem::swap(&mut previous, &mut head.0.item);
            if !advance(&mut head.0)? {
                PeekMut::pop(head);
            }
        }
        Ok(())
    }
}

/// The next item of a run. Its start decides most comparisons.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    start: u64,
    item: Vec<u8>,
    run: usize,
}

/// The first eight bytes of an item, as a number that sorts as they do.
#[inline]
pub(super) fn start_of(item: &[u8]) -> u64 {
    let short = || std::array::from_fn(|at| item.get(at).copied().unwrap_or(0));
    u64::from_be_bytes(item.first_chunk().copied().unwrap_or_else(short))
}

/// Writes one run.
pub(super) struct RunWriter<'a> {
    file: &'a TempFile,
    unwritten: Vec<u8>,
    extents: Vec<Extent>,
}

impl RunWriter<'_> {
    /// Appends the item that has these parts.
    #[inline]
    pub fn push(&mut self, parts: &[&[u8]]) -> Result<()> {
        parts.iter().for_each(|part| self.unwritten.extend_from_slice(part));
        self.unwritten.push(ITEM_END);
        if self.unwritten.len() > WRITE_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.extents.push(self.file.append(&self.unwritten)?);
            self.unwritten.clear();
        }
        Ok(())
    }
}

/// The long lists of one row, each under the place of its cell in a line.
#[derive(Clone, Debug, Default)]
pub struct RowLists(pub BTreeMap<usize, LongList>);

impl RowLists {
    /// Adds items to those of a place.
    pub fn add(&mut self, place: usize, list: &LongList) {
        self.0.entry(place).and_modify(|ours| ours.join(list)).or_insert_with(|| list.clone());
    }

    /// Writes text for [`RowLists::decode`]: for each run its place, then the start
    /// and the end of each extent, and a semicolon.
    pub fn encode(&self, out: &mut Vec<u8>) {
        for (&place, list) in &self.0 {
            for run in &list.runs {
                write_count(place as u64, out);
                for offset in run.iter().flat_map(|extent| [extent.start, extent.end]) {
                    out.push(b' ');
                    write_count(offset, out);
                }
                out.push(b';');
            }
        }
    }

    /// Adds the runs that such a text names, unless it is damaged. `empty_list` starts one for a place.
    pub fn decode(
        &mut self,
        text: &[u8],
        empty_list: impl Fn(usize) -> Option<LongList>,
    ) -> Option<()> {
        for run in str::from_utf8(text).ok()?.split_terminator(';') {
            let numbers: Vec<u64> =
                run.split(' ').map(|it| it.parse().ok()).collect::<Option<_>>()?;
            let (&place, offsets) = numbers.split_first()?;
            let mut list = empty_list(place as usize)?;
            list.runs.push(offsets.as_chunks().0.iter().map(|&[start, end]| start..end).collect());
            self.add(place as usize, &list);
        }
        Some(())
    }

    /// Adds all items of another row.
    pub fn join(&mut self, other: &Self) {
        other.0.iter().for_each(|(&place, list)| self.add(place, list));
    }
}
