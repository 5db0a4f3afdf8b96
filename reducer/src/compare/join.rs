//! Walks two results in key order, and pairs their rows.

use std::cmp::Ordering;
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use pathroll_common::data_error;
use pathroll_common::error::Result;
use pathroll_common::measure::Cell;
use pathroll_common::parallel::lock;
use pathroll_common::result::{Presence, ResultRows, SCOPES, Shape, repeated};

use crate::sorter::Sorter;
use crate::stored::StoredResult;

/// The rows that are handed on at once.
const BATCH: usize = 2048;

/// One of the two results.
pub struct Side<'a> {
    pub result: &'a StoredResult<'a>,
    /// If it has to be sorted first, the folder to spill to.
    pub sorting: Option<&'a Path>,
}

/// How a join ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joined {
    Whole,
    /// The result at this index, old or new, is out of order. What was handed on is void.
    Unsorted(usize),
}

/// Gives `take` the rows of a comparison of this `shape`, in key order. Each result is parsed on
/// a thread of its own.
pub fn join(
    sides: [Side; 2],
    shape: &Shape,
    wanted: &[bool],
    mut take: impl FnMut(ResultRows) -> Result<()>,
) -> Result<Joined> {
    thread::scope(|scope| {
        let mut cursors = sides.each_ref().map(|side| {
            let (sender, batches) = sync_channel(4);
            scope.spawn(move || {
                if let Err(error) = side.send(wanted, &sender) {
                    // If nobody listens any more, the other side has failed first.
                    let _ = sender.send(Err(error));
                }
            });
            Cursor {
                batches,
                rows: ResultRows::new(side.result.shape()),
                row: 0,
                last_key: None,
                is_unsorted: false,
            }
        });
        let mut rows = ResultRows::new(shape);
        loop {
            let [old, new] = &mut cursors;
            let presence = match (old.key()?, new.key()?) {
                (None, None) => break,
                (Some(old), Some(new)) => match old.cmp(new) {
                    Ordering::Less => Presence::Gone,
                    Ordering::Equal => Presence::Both,
                    Ordering::Greater => Presence::New,
                },
                (Some(_), None) => Presence::Gone,
                (None, Some(_)) => Presence::New,
            };
            if old.is_unsorted || new.is_unsorted {
                break;
            }
            let leader = if presence == Presence::Gone { &*old } else { &*new };
            rows.keys.push(leader.rows.keys.get(leader.row));
            rows.presence.push(presence);
            new.move_cells(presence != Presence::Gone, wanted, &mut rows);
            old.move_cells(presence != Presence::New, wanted, &mut rows);
            if rows.len() == BATCH {
                take(std::mem::replace(&mut rows, ResultRows::new(shape)))?;
            }
        }
        match cursors.iter().position(|cursor| cursor.is_unsorted) {
            Some(side) => Ok(Joined::Unsorted(side)),
            None => take(rows).map(|()| Joined::Whole),
        }
    })
}

impl Side<'_> {
    fn send(&self, wanted: &[bool], sender: &SyncSender<Result<ResultRows>>) -> Result<()> {
        // The error only ends this thread: whoever would have read it is gone.
        let send =
            |rows| sender.send(Ok(rows)).map_err(|_| data_error!("the comparison has ended"));
        let Some(folder) = self.sorting else { return self.result.read(wanted, 1, send) };
        let sorter = Mutex::new(Sorter::new(folder));
        self.result.read(wanted, 1, |rows| {
            let sorter = &mut *lock(&sorter);
            (0..rows.len()).try_for_each(|row| sorter.push(rows.keys.get(row), &rows, row))
        })?;
        sorter.into_inner().expect("no panic").finish(self.result.shape(), wanted, send)
    }
}

/// The next row of one result.
struct Cursor {
    batches: Receiver<Result<ResultRows>>,
    rows: ResultRows,
    row: usize,
    /// The last key of the batch before.
    last_key: Option<Vec<u8>>,
    is_unsorted: bool,
}

impl Cursor {
    /// The row's key, unless the result has ended.
    #[inline]
    fn key(&mut self) -> Result<Option<&[u8]>> {
        while self.row == self.rows.len() {
            let Ok(batch) = self.batches.recv() else { return Ok(None) };
            self.last_key = self.rows.keys.last().map(<[u8]>::to_vec).or(self.last_key.take());
            (self.rows, self.row) = (batch?, 0);
            self.check_order()?;
        }
        Ok(Some(self.rows.keys.get(self.row)))
    }

    fn check_order(&mut self) -> Result<()> {
        let mut last = self.last_key.as_deref();
        for key in self.rows.keys.iter() {
            match last.replace(key).map(|last| last.cmp(key)) {
                Some(Ordering::Equal) => return Err(repeated(key)),
                Some(Ordering::Greater) => self.is_unsorted = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// Appends the row's cells to `rows` and moves on; or missing cells, if it is not the row's turn.
    #[inline]
    fn move_cells(&mut self, has_turn: bool, wanted: &[bool], rows: &mut ResultRows) {
        for (measure, cells) in
            rows.columns.iter_mut().enumerate().filter(|&(measure, _)| wanted[measure])
        {
            match has_turn {
                true => cells.extend_from_slice(self.rows.cells(self.row, measure)),
                false => cells.resize(cells.len() + SCOPES.len(), Cell::Missing),
            }
        }
        self.row += usize::from(has_turn);
    }
}
