//! A batch of keys with their states: what lines are read into, and written from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::end_mark::Tally;
use crate::error::Result;
use crate::escape::ITEM_END;
use crate::line::Schema;
use crate::measure::{CellWriter, LongList, RowLists, StateColumn};
use crate::parallel::Spool;
use crate::strings::Strings;
use crate::temp_file::TempFile;

/// The cells of one line hold about this much at most, which keeps it under 1 MiB.
const LINE_CELLS: usize = 256 << 10;

/// Keys and states. Row `r` has the slots from `r * scopes` on in every column.
pub struct Rows<'a> {
    /// What the states mean.
    pub schema: &'a Schema,
    /// One for each row.
    pub keys: Strings,
    /// One for each measure.
    pub columns: Vec<Box<dyn StateColumn>>,
    /// For some rows, the parts of their states that are on disk.
    pub long_lists: BTreeMap<usize, RowLists>,
    /// Of all lines that were ever pushed.
    pub tally: Tally,
    scopes: usize,
    /// The rows that have states, which may be more than have keys.
    room: usize,
}

impl<'a> Rows<'a> {
    /// No rows yet.
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            keys: Strings::default(),
            columns: schema.columns(),
            long_lists: BTreeMap::new(),
            tally: Tally::default(),
            scopes: schema.scopes(),
            room: 0,
        }
    }

    /// Adds a row with empty states.
    #[inline]
    pub fn push(&mut self, key: &[u8]) {
        self.keys.push(key);
        if self.keys.len() > self.room {
            self.make_room(self.room + 32);
        }
    }

    /// Replaces all rows with empty ones for these keys.
    pub fn reset(&mut self, keys: Strings) {
        self.clear();
        self.make_room(keys.len());
        self.keys = keys;
    }

    fn make_room(&mut self, rows: usize) {
        self.room = rows;
        self.columns.iter_mut().for_each(|column| column.resize(rows * self.scopes));
    }

    /// Drops all rows.
    pub fn clear(&mut self) {
        self.keys.truncate(0);
        self.long_lists.clear();
        self.make_room(0);
    }

    /// Drops all rows but the last.
    pub fn keep_last(&mut self) {
        let Some(key) = self.keys.last().map(<[u8]>::to_vec) else { return };
        let dropped = self.keys.len() - 1;
        self.columns.iter_mut().for_each(|column| column.drop_first(dropped * self.scopes));
        self.room -= dropped;
        self.long_lists =
            self.long_lists.remove(&dropped).map(|lists| (0, lists)).into_iter().collect();
        self.keys.truncate(0);
        self.keys.push(&key);
    }

    /// Merges a line into the last row if `continues` says so of the keys of that row and of the
    /// line, and else into a new row.
    #[inline]
    pub fn push_line(
        &mut self,
        line: &[u8],
        continues: impl FnOnce(&[u8], &[u8]) -> Result<bool>,
    ) -> Result<()> {
        let Some((key, cells)) = self.schema.split(line, &mut self.tally)? else { return Ok(()) };
        if !self.keys.last().map_or(Ok(false), |last| continues(last, key))? {
            self.push(key);
        }
        if self.decode(self.keys.len() - 1, cells) {
            Ok(())
        } else {
            Err(self.schema.mismatch(line))
        }
    }

    /// Merges a line's cells into a row, and says whether they fit the schema.
    #[inline]
    pub fn decode(&mut self, row: usize, cells: &[u8]) -> bool {
        let mut cells = cells.split(|&byte| byte == b'\t');
        self.decode_states(row, &mut cells) && cells.next().is_none()
    }

    /// The same for the cells of a spill, in which one more may point to long lists in its file.
    #[inline]
    pub fn decode_spilled(&mut self, row: usize, cells: &[u8], file: &Arc<TempFile>) -> bool {
        let mut cells = cells.split(|&byte| byte == b'\t');
        self.decode_states(row, &mut cells)
            && cells.next().is_none_or(|cell| {
                let empty_list =
                    |place: usize| self.columns.get(place / self.scopes)?.empty_list(file);
                self.long_lists.entry(row).or_default().decode(cell, empty_list).is_some()
            })
    }

    #[inline(always)]
    fn decode_states<'c>(
        &mut self,
        row: usize,
        cells: &mut impl Iterator<Item = &'c [u8]>,
    ) -> bool {
        for column in &mut self.columns {
            for slot in row * self.scopes..(row + 1) * self.scopes {
                if !cells.next().is_some_and(|cell| column.decode(slot, cell)) {
                    return false;
                }
            }
        }
        true
    }

    /// Appends a tab and a cell for each state of a row. Returns what overfills `limit` bytes a
    /// cell: further cells, each with its place in a line.
    #[inline]
    pub fn encode_cells(
        &mut self,
        row: usize,
        limit: usize,
        out: &mut Vec<u8>,
    ) -> Vec<(usize, Vec<u8>)> {
        let (mut cells, mut more) =
            (CellWriter { line: out, limit, overflow: Vec::new() }, Vec::new());
        for (index, column) in self.columns.iter_mut().enumerate() {
            for scope in 0..self.scopes {
                cells.line.push(b'\t');
                column.encode(row * self.scopes + scope, &mut cells);
                if !cells.overflow.is_empty() {
                    let place = index * self.scopes + scope;
                    more.extend(cells.overflow.drain(..).map(|cell| (place, cell)));
                }
            }
        }
        more
    }

    /// Writes the first `rows` rows as lines, and returns how many lines that took: a large state
    /// spans several. If they `are_counted`, the caller has to write an end mark.
    pub fn encode(&mut self, rows: usize, are_counted: bool, out: &mut Spool) -> Result<usize> {
        let (width, ending) = (self.width(), self.schema.ending(are_counted));
        let (limit, mut lines) = (LINE_CELLS / width, rows);
        for row in 0..rows {
            out.bytes.extend_from_slice(self.keys.get(row));
            let more = self.encode_cells(row, limit, &mut out.bytes);
            out.bytes.extend_from_slice(ending);
            out.bytes.push(b'\n');
            if more.is_empty() && self.long_lists.is_empty() {
                continue;
            }
            let mut write_line = |place: usize, cell: &[u8]| {
                let (before, after) = (b"\t".repeat(place + 1), b"\t".repeat(width - place - 1));
                out.bytes
                    .extend([self.keys.get(row), &before, cell, &after, ending, b"\n"].concat());
                lines += 1;
                out.flush_if_full()
            };
            more.iter().try_for_each(|(place, cell)| write_line(*place, cell))?;
            for (&place, list) in self.long_lists.get(&row).into_iter().flat_map(|lists| &lists.0) {
                in_cells(list, limit, |cell| write_line(place, cell))?;
            }
        }
        Ok(lines)
    }

    /// The cells of a line.
    fn width(&self) -> usize {
        self.columns.len() * self.scopes
    }

    /// If the states hold over `limit` bytes, moves the long lists among them to disk.
    pub fn evict_if_over(&mut self, limit: usize, file: &Arc<TempFile>) -> Result<()> {
        if self.columns.iter().map(|column| column.heap()).sum::<usize>() > limit {
            self.evict(0..self.keys.len(), limit / self.width(), file)?;
        }
        Ok(())
    }

    /// Moves to disk those states of some rows that are lists of over `limit` bytes.
    pub fn evict(&mut self, rows: Range<usize>, limit: usize, file: &Arc<TempFile>) -> Result<()> {
        let scopes = self.scopes;
        for (measure, column) in self.columns.iter_mut().enumerate() {
            for (slot, list) in column.evict(rows.start * scopes..rows.end * scopes, limit, file)? {
                let lists = self.long_lists.entry(slot / scopes).or_default();
                lists.add(measure * scopes + slot % scopes, &list);
            }
        }
        Ok(())
    }

    /// Takes the long lists of the first `count` rows. Those rows keep no list in memory.
    pub fn take_long_lists(&mut self, count: usize) -> Result<BTreeMap<usize, RowLists>> {
        let rows = self.long_lists.range(..count).filter_map(|(&row, lists)| {
            lists.0.values().next().map(|list| (row, list.file().clone()))
        });
        for (row, file) in rows.collect::<Vec<_>>() {
            self.evict(row..row + 1, 0, &file)?;
        }
        let later = self.long_lists.split_off(&count);
        Ok(std::mem::replace(&mut self.long_lists, later))
    }
}

/// Calls `write` on all items of a list, in cells of about `limit` bytes.
fn in_cells(
    list: &LongList,
    limit: usize,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut cell = Vec::new();
    list.each(|item| {
        if cell.len() >= limit {
            write(&std::mem::take(&mut cell))?;
        }
        cell.extend_from_slice(item);
        cell.push(ITEM_END);
        Ok(())
    })?;
    write(&cell)
}
