//! Lends the readers of a job's files to any number of threads, and reports faults by their place.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

use super::files::STANDARD_INPUT;
use super::ledger::{BlockOutcome, Ledger, LineFault, Place, PlacedFault};
use crate::context::Context;
use crate::data_error;
use crate::error::{Error, Result};
use crate::parallel::{Shared, lock};

/// The files that a job reads, and those of their readers that no thread is using.
///
/// A thread that takes the first idle reader, and else opens the next file, gets its blocks in order
/// if it is alone. Many such threads decompress many files side by side.
pub struct Pool<'a, Reader> {
    files: Vec<PathBuf>,
    pub(super) context: &'a Context,
    state: Shared<State<Reader>>,
    ledger: Mutex<Ledger>,
}

/// Reads a file, or a part of one.
pub trait PartReader {
    /// The rows of its file that come before its next ones, if that file has several parts.
    fn rows_before(&self) -> u64 {
        0
    }
}

/// The index of a file, and a number of rows in it.
type Position = (usize, u64);

struct State<Reader> {
    unopened: Range<usize>,
    /// Each with the index of its file.
    idle: VecDeque<(usize, Reader)>,
    /// The number of readers that threads are using right now.
    busy: usize,
    /// The input is given up from here on. What comes before is still read, since it may hold an
    /// earlier fault.
    abandoned: Option<Position>,
}

impl<Reader: PartReader> State<Reader> {
    fn drop_abandoned(&mut self) {
        if let Some(end) = self.abandoned {
            self.idle.retain(|(file, reader)| (*file, reader.rows_before()) < end);
        }
    }
}

impl<Reader> Default for State<Reader> {
    fn default() -> Self {
        Self { unopened: 0..0, idle: VecDeque::new(), busy: 0, abandoned: None }
    }
}

impl<'a, Reader: PartReader> Pool<'a, Reader> {
    /// A pool for these files, none of which is open yet.
    pub fn new(files: Vec<PathBuf>, context: &'a Context) -> Self {
        let size = |file: &PathBuf| {
            file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len())
        };
        context.observer.input_opened(files.iter().map(size).sum());
        let state = Shared::<State<Reader>>::default();
        state.lock().unopened = 0..files.len();
        Self { files, context, state, ledger: Mutex::default() }
    }

    /// The files, in the order in which they are read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What to call a file in a message.
    pub fn name(&self, file: usize) -> String {
        let (split, path) = (self.context.split.as_ref(), self.files.get(file));
        match path.filter(|path| path.as_os_str() != STANDARD_INPUT) {
            Some(path) if split.is_none_or(|split| split.copy.as_ref() != Some(path)) => {
                path.display().to_string()
            }
            _ => split.and_then(|split| split.name.clone()).unwrap_or("standard input".to_owned()),
        }
    }

    /// Takes the next file that is not open, for a look at its start.
    pub(super) fn take_unopened(&self) -> Option<usize> {
        self.state.lock().unopened.next()
    }

    /// Adds the reader of such a file.
    pub(super) fn add(&self, file: usize, reader: Reader) {
        self.state.lock().idle.push_back((file, reader));
    }

    /// Whether all files are open, and all their readers pass a test.
    pub(super) fn all(&self, test: impl Fn(&Reader) -> bool) -> bool {
        let state = self.state.lock();
        state.unopened.is_empty() && state.idle.iter().all(|(_, reader)| test(reader))
    }

    /// Lends `read` the index of a file with a reader of it, or with none if it is yet to be opened.
    /// `read` returns the readers with which the file goes on. Says whether there was any to lend.
    ///
    /// `choose` gives the place of a reader among the idle ones. If it wants none of them, the next
    /// file is opened; it gets the first one only if there is no such file.
    pub fn lend<Readers>(
        &self,
        choose: impl FnOnce(&VecDeque<(usize, Reader)>) -> Option<usize>,
        read: impl FnOnce(usize, Option<Reader>) -> Readers,
    ) -> bool
    where
        Readers: IntoIterator<Item = Reader, IntoIter: DoubleEndedIterator>,
    {
        let mut state = self.state.wait_until(|state| {
            state.busy == 0 || !state.idle.is_empty() || !state.unopened.is_empty()
        });
        let place = choose(&state.idle).or(state.unopened.is_empty().then_some(0));
        let (file, reader) = place.and_then(|place| state.idle.remove(place)).unzip();
        let Some(file) = file.or_else(|| state.unopened.next()) else { return false };
        state.busy += 1;
        drop(state);

        let readers = read(file, reader);
        self.state.update(|state| {
            state.busy -= 1;
            readers.into_iter().rev().for_each(|reader| state.idle.push_front((file, reader)));
            state.drop_abandoned();
        });
        true
    }

    /// Takes note of what became of some records. A fatal fault ends the input.
    pub fn report(&self, file: usize, place: Place, outcome: BlockOutcome) {
        if outcome.fatal.is_some() {
            self.abandon_from((file, if let Place::Row(before) = place { before } else { 0 }));
        }
        lock(&self.ledger).enter(file, place, outcome);
    }

    /// Reports that a file cannot be read on from a place.
    pub fn fail(&self, file: usize, place: Place, error: Error) {
        let fatal = Some(LineFault { lines_before: 0, error });
        self.report(file, place, BlockOutcome { fatal, ..BlockOutcome::default() });
    }

    /// Ends the input for all threads.
    pub fn abandon(&self) {
        self.abandon_from((0, 0));
    }

    fn abandon_from(&self, first: Position) {
        self.state.update(|state| {
            state.abandoned = Some(state.abandoned.unwrap_or(first).min(first));
            state.unopened = 0..0;
            state.drop_abandoned();
        });
    }

    /// To be called once all records are reported. Returns the earliest fatal fault; if there is
    /// none, it counts the skipped records and shows the first few.
    pub fn finish(&self) -> Result<()> {
        let Context { observer, counters, .. } = self.context;
        observer.input_ended();
        let Ledger { fatal, examples, skipped, .. } = std::mem::take(&mut *lock(&self.ledger));
        if let Some(fault) = fatal {
            let name = self.name(fault.file);
            return Err(fault.into_error().in_file(name));
        }
        for fault in examples {
            let (name, error) = (self.name(fault.file), data_error!("skipped: {}", fault.error));
            observer.record_skipped(
                &PlacedFault { error, ..fault }.into_error().in_file(name).to_string(),
            );
        }
        if skipped > 0 {
            let plural = if skipped == 1 { "" } else { "s" };
            observer.note(&format!("skipped {skipped} bad record{plural}"));
            counters.bad_records.add(skipped);
        }
        Ok(())
    }
}
