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
/// A thread reads on with an idle reader if there is one, and else opens the next file. So a single
/// thread gets its blocks in order, and many threads decompress many files side by side.
pub struct Pool<'a, Reader> {
    files: Vec<PathBuf>,
    pub(super) context: &'a Context,
    state: Shared<State<Reader>>,
    ledger: Mutex<Ledger>,
}

struct State<Reader> {
    unopened: Range<usize>,
    /// Each with the index of its file.
    idle: VecDeque<(usize, Reader)>,
    /// The number of readers that threads are using right now.
    busy: usize,
    /// Files from this one on are given up. Earlier ones are still read, since they may hold an
    /// earlier fault.
    abandoned: Option<usize>,
}

impl<Reader> Default for State<Reader> {
    fn default() -> Self {
        Self { unopened: 0..0, idle: VecDeque::new(), busy: 0, abandoned: None }
    }
}

impl<'a, Reader> Pool<'a, Reader> {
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
    pub fn lend<Readers>(&self, read: impl FnOnce(usize, Option<Reader>) -> Readers) -> bool
    where
        Readers: IntoIterator<Item = Reader, IntoIter: DoubleEndedIterator>,
    {
        let mut state = self.state.wait_until(|state| {
            state.busy == 0 || !state.idle.is_empty() || !state.unopened.is_empty()
        });
        let (file, reader) = state.idle.pop_front().unzip();
        let Some(file) = file.or_else(|| state.unopened.next()) else { return false };
        state.busy += 1;
        drop(state);

        let readers = read(file, reader);
        self.state.update(|state| {
            state.busy -= 1;
            if state.abandoned.is_none_or(|first| file < first) {
                readers.into_iter().rev().for_each(|reader| state.idle.push_front((file, reader)));
            }
        });
        true
    }

    /// Takes note of what became of some records. A fatal fault ends the input.
    pub fn report(&self, file: usize, place: Place, outcome: BlockOutcome) {
        if outcome.fatal.is_some() {
            self.abandon_from(file);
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
        self.abandon_from(0);
    }

    fn abandon_from(&self, first: usize) {
        self.state.update(|state| {
            state.abandoned = Some(state.abandoned.unwrap_or(first).min(first));
            state.unopened = 0..0;
            state.idle.retain(|(file, _)| *file < first);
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
