//! What every source gives a job.

use std::ops::Range;
use std::path::PathBuf;

use bstr::ByteSlice;
use pathroll_common::context::Context;
use pathroll_common::error::Result;
use pathroll_common::plan::{Reading, Scan};
use pathroll_evaluator::batch::Batch;
use pathroll_evaluator::columns::Columns;
use pathroll_evaluator::needs::{FolderColumn, Needs};
use pathroll_evaluator::value::{Fault, ValueKind};

/// What a job asks of a source.
#[derive(Clone)]
pub struct Request<'a> {
    /// The files to read, of which one may stand for standard input.
    pub files: Vec<PathBuf>,
    /// What the user asks of their records.
    pub scan: &'a Scan,
    /// How to read them: as the scan says, and as any manifest does.
    pub reading: Reading,
    /// The columns that the job reads from the files.
    pub needs: Needs,
    /// Those that it reads from the names of their folders, unless the files have them.
    pub folders: Vec<FolderColumn>,
    /// The surroundings of the run.
    pub context: &'a Context,
}

/// An open input, which any number of threads read chunk by chunk.
pub trait Source: Sync {
    /// What its records hold.
    fn columns(&self) -> &Columns;

    /// The files that it reads.
    fn files(&self) -> &[PathBuf];

    /// Whether it is so small that starting threads would be most of the work.
    fn is_small(&self) -> bool;

    /// How it is read, and why.
    fn describe(&self) -> Description;

    /// The line that names the columns, as it is written.
    fn header_line(&self) -> Option<&[u8]> {
        None
    }

    /// An empty chunk for one thread.
    fn chunk(&self) -> Box<dyn Chunk + '_>;

    /// Ends the input for all threads.
    fn abandon(&self);

    /// To be called once all chunks are read. Returns the earliest fault in the records.
    fn finish(&self) -> Result<()>;
}

/// Takes some records of a batch, column by column. If it returns a fault of the records, it must
/// have taken none of them: it then gets smaller parts, until the bad ones are found.
pub type Take<'t> = &'t mut dyn FnMut(&dyn Batch, Range<usize>) -> Result<(), Fault>;

/// The share of the input that a thread holds at one time.
pub trait Chunk: Send {
    /// Replaces its records with the next ones, and says whether there are any.
    fn refill(&mut self) -> bool;

    /// Gives its records to `take`, in order. Faults in the records wait for [`Source::finish`].
    fn read(&self, take: Take) -> Result<()>;
}

/// How an input is read, for people.
#[derive(Debug, Default)]
pub struct Description {
    /// A few words, such as `comma-separated text with a header`.
    pub summary: String,
    /// Each choice that was made.
    pub findings: Vec<Finding>,
    /// The fields of the first records.
    pub records: Vec<Vec<Vec<u8>>>,
    /// For each column, what those records hold in it: `numbers`, `times`, `paths` or `text`.
    pub contents: Vec<&'static str>,
}

impl Description {
    /// Describes an input of so many columns, whose paths have this separator.
    pub fn new(
        summary: String,
        findings: Vec<Finding>,
        records: Vec<Vec<Vec<u8>>>,
        columns: usize,
        separator: &[u8],
    ) -> Self {
        let content = |column: usize| {
            let cells =
                || records.iter().map(|cells| cells.get(column).map_or(&[][..], Vec::as_slice));
            match ValueKind::of_column(cells()) {
                ValueKind::Missing => "nothing",
                ValueKind::Numbers => "numbers",
                ValueKind::Times => "times",
                ValueKind::Text if cells().any(|cell| cell.contains_str(separator)) => "paths",
                ValueKind::Text => "text",
            }
        };
        Self { summary, findings, contents: (0..columns).map(content).collect(), records }
    }
}

/// One choice about how to read an input.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What it is about, such as `delimiter`.
    pub subject: &'static str,
    /// What was chosen.
    pub choice: String,
    /// Why.
    pub reason: &'static str,
}
