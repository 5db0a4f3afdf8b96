//! A batch of keys with their states: what lines are read into, and written from.

use crate::bail_data;
use crate::end_mark::Tally;
use crate::error::Result;
use crate::escape::quote_key;
use crate::line::Schema;
use crate::measure::{CellWriter, StateColumn};
use crate::strings::Strings;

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
        self.make_room(0);
    }

    /// Drops all rows but the last.
    pub fn keep_last(&mut self) {
        let Some(key) = self.keys.last().map(<[u8]>::to_vec) else { return };
        let dropped = self.keys.len() - 1;
        self.columns.iter_mut().for_each(|column| column.drop_first(dropped * self.scopes));
        self.room -= dropped;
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
        for column in &mut self.columns {
            for slot in row * self.scopes..(row + 1) * self.scopes {
                if !cells.next().is_some_and(|cell| column.decode(slot, cell)) {
                    return false;
                }
            }
        }
        cells.next().is_none()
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
    pub fn encode(&mut self, rows: usize, are_counted: bool, out: &mut Vec<u8>) -> usize {
        let (width, ending) = (self.columns.len() * self.scopes, self.schema.ending(are_counted));
        let (limit, mut lines) = (LINE_CELLS / width, rows);
        for row in 0..rows {
            out.extend_from_slice(self.keys.get(row));
            let more = self.encode_cells(row, limit, out);
            out.extend_from_slice(ending);
            out.push(b'\n');
            for (place, cell) in more {
                let (before, after) = (b"\t".repeat(place + 1), b"\t".repeat(width - place - 1));
                out.extend([self.keys.get(row), &before, &cell, &after, ending, b"\n"].concat());
                lines += 1;
            }
        }
        lines
    }

    /// The bytes that the states hold outside their lists.
    pub fn heap(&self) -> usize {
        self.columns.iter().map(|column| column.heap()).sum()
    }

    /// Refuses a row whose states alone outgrow `memory`.
    pub fn check_size(&mut self, memory: usize) -> Result<()> {
        // Below this, a state is small whatever the limit.
        let memory = memory.max(1 << 20);
        if self.heap() <= memory {
            return Ok(());
        }
        for (row, key) in self.keys.iter().enumerate() {
            let slots = row * self.scopes..(row + 1) * self.scopes;
            let heap = |column: &mut Box<dyn StateColumn>| {
                slots.clone().map(|slot| column.compacted_heap(slot)).sum::<usize>()
            };
            if self.columns.iter_mut().map(heap).sum::<usize>() > memory {
                let (key, limit) = (quote_key(key), memory >> 20);
                if self.schema.is_rank() {
                    bail_data!(
                        "the rows of the group {key} outgrow --memory ({limit} MiB); keep fewer with --top, or raise --memory"
                    );
                }
                bail_data!(
                    "the distinct values of {key} outgrow --memory ({limit} MiB); use --approx-distinct, or raise --memory"
                );
            }
        }
        Ok(())
    }
}
