//! What a job may use, and whom it tells of its progress.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// With buffers and code on top of this, a local run stays under 1 GiB.
const DEFAULT_MEMORY: usize = 896 << 20;

/// A thread with less memory than this would spend its time on flushes.
const MEMORY_PER_THREAD: usize = 24 << 20;

/// The surroundings of one run. Nothing in here changes the rows of a result.
pub struct Context {
    /// The number of threads that work at once.
    pub threads: usize,
    /// The bytes for keys and states, for all threads together.
    pub memory: usize,
    /// The folder for what does not fit in memory.
    pub temp_dir: PathBuf,
    /// Set if other processes read the rest of the input, as on Hadoop. One of them could guess
    /// otherwise than another, so none may guess.
    pub split: Option<Split>,
    /// Hears of progress and of skipped records.
    pub observer: Arc<dyn Observer>,
    /// What the run has done so far.
    pub counters: Counters,
    /// Whether the process exits after the run. If so, the tables are left to the system, because
    /// freeing millions of states one by one takes long.
    pub exits_next: bool,
}

impl Context {
    /// A silent run with so much memory, on all the cores that this memory can keep busy.
    pub fn with_memory(memory: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            threads: cores.min(memory / MEMORY_PER_THREAD).max(1),
            memory,
            ..Self::with_one_thread()
        }
    }

    /// A silent run on one thread.
    pub fn with_one_thread() -> Self {
        Self {
            threads: 1,
            memory: DEFAULT_MEMORY,
            temp_dir: std::env::temp_dir(),
            split: None,
            observer: Arc::new(Silent),
            counters: Counters::default(),
            exits_next: false,
        }
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::with_memory(DEFAULT_MEMORY)
    }
}

/// The part of a larger input that one task reads from its standard input.
#[derive(Clone, Debug, Default)]
pub struct Split {
    /// What to call it in messages.
    pub name: Option<String>,
    /// Whether it starts within a file, where no header is to be expected.
    pub starts_midway: bool,
    /// The name of that file on the cluster.
    pub file: Option<String>,
    /// Whether further files follow it, whose names are not known.
    pub is_combined: bool,
    /// A local copy of the whole file, to read in place of standard input.
    pub copy: Option<PathBuf>,
}

/// Hears of a run while it goes on. Any thread may call it.
pub trait Observer: Send + Sync {
    /// Reading starts. The size of all files is known unless one of them is a pipe.
    fn input_opened(&self, _stored_bytes: Option<u64>) {}
    /// So many more bytes of the files have been read.
    fn input_read(&self, _stored_bytes: u64) {}
    /// Reading is over.
    fn input_ended(&self) {}
    /// One of the first records that were skipped, with its place and its fault.
    fn record_skipped(&self, example: &str) {
        self.note(example);
    }
    /// Something that the user should know.
    fn note(&self, _message: &str) {}
}

struct Silent;

impl Observer for Silent {}

/// What a run has done.
#[derive(Debug, Default)]
pub struct Counters {
    /// Good records that were read, whether or not a filter kept them.
    pub records: Counter,
    /// Those that no filter dropped.
    pub kept: Counter,
    /// Bad records that were skipped.
    pub bad_records: Counter,
    /// Records that had no match in a look-up.
    pub unmatched: Counter,
    /// Lines or rows that were written.
    pub written: Counter,
    /// The times that tables were emptied.
    pub flushes: Counter,
}

/// A number that any thread can add to.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// Counts so many more.
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Ordering::Relaxed);
    }

    /// The count so far.
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
