//! What every source gives a job.

use std::ops::Range;
use std::path::PathBuf;

use pathroll_common::context::Context;
use pathroll_common::decimal::Decimal;
use pathroll_common::error::Result;
use pathroll_common::parallel::Spool;
use pathroll_common::plan::Scan;
use pathroll_common::simd::Padded;
use pathroll_common::time::Time;

use super::columns::Columns;
use super::needs::Needs;
use crate::value::Fault;

/// What a job asks of a source.
#[derive(Clone)]
pub struct Request<'a> {
    /// The files and folders that the user named. None means standard input.
    pub inputs: &'a [PathBuf],
    /// What the user said of them.
    pub scan: &'a Scan,
    /// The columns that the job reads.
    pub needs: Needs,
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
    fn header_line(&self) -> Option<&[u8]>;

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

/// A few hundred records. Each method reads one column of the `wanted` ones, which ascend.
pub trait Batch {
    /// The values as text.
    fn texts(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault>;

    /// The values as paths. A source may know that some text is none.
    fn paths(&self, column: usize, wanted: &[usize]) -> Result<Vec<Padded<'_>>, Fault>;

    /// Appends the values as numbers. `None` is a missing value.
    fn numbers(
        &self,
        column: usize,
        wanted: &[usize],
        out: &mut Vec<Option<Decimal>>,
    ) -> Result<(), Fault>;

    /// The values as times. `None` is a missing value.
    fn times(&self, column: usize, wanted: &[usize]) -> Result<Vec<Option<Time>>, Fault>;

    /// Writes a record once for each of some nodes, with that node as its path. The last node is
    /// `deepest`, and the others are parts of it.
    fn write_copies(
        &self,
        record: usize,
        deepest: &[u8],
        nodes: &mut dyn Iterator<Item = &[u8]>,
        out: &mut Spool,
    ) -> Result<()>;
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
